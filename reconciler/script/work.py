"""The bash that does a job's work: what prepares the host, and what then starts the user's commands."""

import hashlib

from reconciler.model.job import Job, Options, Script
from reconciler.model.layout import Layout
from reconciler.script import programs
from reconciler.script.quoting import words
from reconciler.slurm.options import arguments

_LOAD_MODULE = "type module &>/dev/null || { set +e; source /etc/profile &>/dev/null; set -e; }"

_TASK_CPUS = "[[ ! ${SLURM_CPUS_PER_TASK-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"
"""Slurm 22.05 and 23.02 do not hand `--cpus-per-task` down to srun."""


def prepare(job: Job) -> str:
    work = job.work
    lines = []
    if work.modules:
        lines += [_LOAD_MODULE, f"module load {words(work.modules)}"]
    if work.setup:
        lines.append(work.setup.rstrip("\n"))
    return "\n".join(lines)


def launch(job: Job, layout: Layout) -> str:
    work = job.work
    if work.script:
        command = [*_interpreter(work.script), script_path(work.script, layout), *work.args]
    elif work.components:
        parts = (
            _step(f"--het-group={group}", options=part.srun)
            + _relayed(job, layout, ["env", *(f"{k}={v}" for k, v in part.env.items()), *_bash(job, part.run)])
            for group, part in enumerate(work.components)
        )
        return "exec srun " + " : ".join(map(words, parts))
    elif work.srun is None:
        return _guarded(job, work.run)
    else:
        command = _bash(job, work.run)
    if work.srun is None:
        return f"exec {words(command)}"
    return f"{_TASK_CPUS}\nexec srun {words(_step(options=work.srun) + _relayed(job, layout, command))}"


def script_path(script: Script, layout: Layout) -> str:
    return layout.blob(hashlib.sha256(script.content).hexdigest())


def _guarded(job: Job, run: str) -> str:
    """A trap makes the shell wait for the program in hand, which may be saving its state, and then go no further."""
    signals = {"TERM", job.checkpoint.signal} if job.checkpoint else {"TERM"}
    return f"trap 'exit 143' {words(sorted(signals))}\n{run}"


def _bash(job: Job, run: str) -> list[str]:
    return ["bash", "-eo", "pipefail", "-c", _guarded(job, run), job.manifest]


def _step(*first: str, options: Options | None) -> list[str]:
    """Without `srun` in the manifest, the work starts once."""
    own = {"nodes": "1", "ntasks": "1"} if options is None else options
    return [*first, *arguments({"kill-on-bad-exit": "1", "export": "ALL", **own})]


def _relayed(job: Job, layout: Layout, command: list[str]) -> list[str]:
    return ["bash", programs.path("task", layout), job.checkpoint.signal, *command] if job.checkpoint else command


def _interpreter(script: Script) -> list[str]:
    """What the kernel would make of the shebang. Naming it lets the script lie on a file system mounted noexec."""
    shebang = script.content.partition(b"\n")[0].removeprefix(b"#!")
    return shebang.decode(errors="surrogateescape").strip().split(maxsplit=1)
