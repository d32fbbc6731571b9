"""The bash that does a job's work: what prepares the host, and what then starts the user's commands."""

import hashlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reconciler.model.job import Container, Job, Options, Script
from reconciler.model.layout import Layout
from reconciler.script import programs
from reconciler.script.container import Pyxis, containers_of, enter, expose
from reconciler.script.programs import Program
from reconciler.script.quoting import word, words
from reconciler.slurm.options import arguments

_LOAD_MODULE = "type module &>/dev/null || { set +e; source /etc/profile &>/dev/null; set -e; }"

_TASK_CPUS = "[[ ! ${SLURM_CPUS_PER_TASK-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"
"""Slurm 22.05 and 23.02 do not hand `--cpus-per-task` down to srun."""

_ONCE: Options = {"nodes": "1", "ntasks": "1"}


class _Part(NamedTuple):
    command: list[str]
    container: Container | None
    step: Options | None
    """srun's options, if srun starts it."""


def prepare(job: Job, layout: Layout) -> str:
    work = job.work
    lines = []
    if work.modules:
        lines += [_LOAD_MODULE, f"module load {words(work.modules)}"]
    if containers_of(job):
        lines.append(f"source {word(programs.path('expose', layout))}")
    if work.setup:
        lines.append(work.setup.rstrip("\n"))
    return "\n".join(lines)


def launch(job: Job, layout: Layout) -> str:
    if job.work.run and not job.work.container and job.work.srun is None:
        return _guarded(job, job.work.run)
    parts = list(_parts(job, layout))
    lines = expose(job, layout) if containers_of(job) else []
    if parts[0].step is None:
        return "\n".join([*lines, f"exec {words(_task(job, parts[0], 0, layout))}"])

    if not job.work.components:
        lines.append(_TASK_CPUS)
    steps: list[str] = []
    removals: list[str] = []
    for position, part in enumerate(parts):
        options = words(arguments({"kill-on-bad-exit": "1", "export": "ALL", **(part.step or {})}))
        if part.container and part.container.runtime == "pyxis":
            pyxis = Pyxis(part.container, position, options, layout)
            lines, removals, options = lines + pyxis.pull, removals + pyxis.removal, f"{options} {pyxis.options}"
        steps.append(f"{options} {words(_whole(_task(job, part, position, layout)))}")
    srun = "srun " + " : ".join(steps)
    if removals:
        return "\n".join([*lines, f"trap {word('; '.join(removals))} EXIT", _guarded(job, srun)])
    return "\n".join([*lines, f"exec {srun}"])


def relay(job: Job) -> Literal["", "steps", "child"]:
    """Where the wrapper finds the task.sh that delivers the checkpoint signal, unless it does that itself."""
    work, containers = job.work, containers_of(job)
    if not job.checkpoint:
        return ""
    in_steps = work.srun is not None or any(part.run for part in work.components)
    return "steps" if in_steps or any(map(_needs_step, containers)) else "child" if containers else ""


def programs_of(job: Job) -> Iterator[Program]:
    """What `prepare` and `launch` call."""
    if relay(job):
        yield "task"
    if containers_of(job):
        yield from ("expose", "container", "inside")


def script_path(script: Script, layout: Layout) -> str:
    return layout.blob(hashlib.sha256(script.content).hexdigest())


def _parts(job: Job, layout: Layout) -> Iterator[_Part]:
    work = job.work
    if work.script or work.run:
        script = work.script
        command = [*_interpreter(script), script_path(script, layout), *work.args] if script else _bash(job, work.run)
        once = _ONCE if work.container and _needs_step(work.container) else None
        yield _Part(command, work.container, once if work.srun is None else work.srun)
        return
    for group, part in enumerate(work.components):
        unset = (f"--unset={name}" for name in work.env if name not in part.env)
        own = (f"{name}={value}" for name, value in part.env.items() if work.env.get(name) != value)
        step = {"het-group": str(group), **(_ONCE if part.srun is None else part.srun)}
        if cpus := part.options.get("cpus-per-task"):
            step.setdefault("cpus-per-task", cpus)
        yield _Part(["env", *unset, *own, *_bash(job, part.run)], part.container, step)


def _task(job: Job, part: _Part, position: int, layout: Layout) -> list[str]:
    signal = job.checkpoint.signal if job.checkpoint else ""
    if part.container:
        return [*enter(part.container, position, signal, layout), *part.command]
    if signal and part.step is not None:
        return ["bash", programs.path("task", layout), signal, *part.command]
    return part.command


def _needs_step(container: Container) -> bool:
    return container.runtime == "pyxis"


def _whole(command: list[str]) -> list[str]:
    """srun would take a lone colon among the arguments for the start of another component."""
    return ["bash", "-c", f"exec {words(command)}"] if ":" in command else command


def _guarded(job: Job, run: str) -> str:
    """A trap makes the shell wait for the program in hand, which may be saving its state, and then go no further."""
    signals = {"TERM", job.checkpoint.signal} if job.checkpoint else {"TERM"}
    return f"trap 'exit 143' {words(sorted(signals))}\n{run}"


def _bash(job: Job, run: str) -> list[str]:
    return ["bash", "-eo", "pipefail", "-c", _guarded(job, run), job.manifest]


def _interpreter(script: Script) -> list[str]:
    """What the kernel would make of the shebang. Naming it lets the script lie on a file system mounted noexec."""
    shebang = script.content.partition(b"\n")[0].removeprefix(b"#!")
    return shebang.decode(errors="surrogateescape").strip().split(maxsplit=1)
