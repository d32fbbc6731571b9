"""The bash that does a job's work: what prepares the host, and what then starts the user's commands."""

import hashlib
from collections.abc import Iterator
from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.job import Container, Job, Options, Script
from reconciler.model.layout import Layout
from reconciler.script import packages, programs, shell
from reconciler.script.container import containers_of, enter, expose, pyxis_options, pyxis_registry
from reconciler.script.programs import Program
from reconciler.script.quoting import word, words
from reconciler.slurm.options import arguments
from reconciler.slurm.packs import starts_steps

Kind = Literal["script", "run", "steps", "container"]
"""What the wrapper's child turns into, which decides how signals are passed to it."""

_LOAD_MODULE = "type module &>/dev/null || { set +e; source /etc/profile &>/dev/null; set -e; }"

_TASK_CPUS = "[[ ! ${SLURM_CPUS_PER_TASK-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK"
"""Slurm 22.05 and 23.02 do not hand `--cpus-per-task` down to srun."""

_TASK_COUNTS = ("ntasks", "tasks-per", "gpus-per-task")
_ONCE: Options = {"nodes": "1", "ntasks": "1"}


class _Part(NamedTuple):
    kind: Literal["run", "script"]
    command: list[str]
    container: Container | None
    step: Options
    """srun's options, if srun starts it."""


def kind_of(job: Job) -> Kind:
    work = job.work
    if work.srun is not None or (work.components and any(part.run for part in work.components)):
        return "steps"
    if work.container:
        return "steps" if work.container.runtime == "pyxis" else "container"
    return "script" if work.script else "run"


def is_stepless(job: Job) -> bool:
    """Whether it starts no Slurm step, as far as its code shows."""
    return kind_of(job) != "steps" and not starts_steps(f"{job.work.setup}\n{job.work.code}")


def prepare(job: Job, attempt: Attempt, layout: Layout) -> str:
    work = job.work
    lines = []
    if work.modules:
        lines += [_LOAD_MODULE, f"module load {words(work.modules)}"]
    if attempt.packages:
        lines.append(packages.activation(attempt.packages, layout))
    if containers_of(job):
        lines.append(f"source {word(programs.path('expose', layout))}")
    if work.setup:
        lines.append(work.setup.rstrip("\n"))
    return "\n".join(lines)


def launch(job: Job, layout: Layout) -> str:
    kind = kind_of(job)
    if kind == "run":
        return f"{shell.guard(job.work.run, _signal(job), as_task=False)}\n{job.work.run}"
    parts = list(_parts(job, layout))
    lines = expose(job, layout) if containers_of(job) else []
    if kind == "steps":
        return "\n".join([*lines, *_steps(job, parts, layout)])
    command = _task(job, parts[0], 0, layout) if kind == "container" else parts[0].command
    return "\n".join([*lines, f"exec {words(command)}"])


def bare_launch(job: Job, layout: Layout) -> str:
    """`launch` as one would write it by hand, with nothing that looks after signals. A container needs ours."""
    if containers_of(job) or kind_of(job) == "script":
        return launch(job, layout)
    if kind_of(job) == "run":
        return job.work.run
    steps = (f"{_step_options(part)} {words(_whole(part.command))}" for part in _parts(job, layout, bare=True))
    return "\n".join([*[_TASK_CPUS] * (not job.work.components), "exec srun " + " : ".join(steps)])


def relay(job: Job) -> Literal["", "steps", "child"]:
    """Through whom the wrapper has the checkpoint signal delivered, unless it does that itself."""
    kind = kind_of(job)
    if not job.checkpoint or kind in ("run", "script"):
        return ""
    return "child" if kind == "container" or _has_bell(job) else "steps"


def programs_of(job: Job) -> Iterator[Program]:
    """What `prepare` and `launch` call."""
    if kind_of(job) == "steps":
        yield from ("steps", "task")
    if containers_of(job):
        yield from ("expose", "container", "inside")


def script_path(script: Script, layout: Layout) -> str:
    return layout.blob(hashlib.sha256(script.content).hexdigest(), executable=True)


def _steps(job: Job, parts: list[_Part], layout: Layout) -> Iterator[str]:
    steps = [f"{_step_options(part)} {words(_whole(_task(job, part, n, layout)))}" for n, part in enumerate(parts)]
    registry = ""
    if pyxis := _pyxis(job):  # It takes each option once, for all the components.
        steps[0] = f"{pyxis_options(pyxis, layout)} {steps[0]}"
        if registry := pyxis_registry(pyxis, layout):
            yield f"pyxis_log_in {word(registry)}"
    if not job.work.components:
        yield _TASK_CPUS
    settings = [programs.path("steps", layout), str(len(parts) if _has_bell(job) else 0), "retry" * bool(registry)]
    yield f"exec bash -p {words(settings)} " + " : ".join(steps)


def _parts(job: Job, layout: Layout, bare: bool = False) -> Iterator[_Part]:
    work = job.work
    step = _ONCE if work.srun is None else _counted(work.srun, {**job.options, **_first_component(job)})
    if work.script:
        command = [*_interpreter(work.script), script_path(work.script, layout), *work.args]
        yield _Part("script", command, work.container, step)
    elif work.run:
        yield _Part("run", _bash(job, work.run, bare), work.container, step)
    for group, part in enumerate(each for each in work.components if each.run):
        unset = (f"--unset={name}" for name in work.env if name not in part.env)
        own = (f"{name}={value}" for name, value in part.env.items() if work.env.get(name) != value)
        options = {"het-group": str(group), **(_ONCE if part.srun is None else _counted(part.srun, part.options))}
        if cpus := part.options.get("cpus-per-task"):
            options.setdefault("cpus-per-task", cpus)
        yield _Part("run", ["env", *unset, *own, *_bash(job, part.run, bare)], part.container, options)


def _first_component(job: Job) -> Options:
    return job.work.components[0].options if job.work.components else {}


def _counted(step: Options, allocation: Options) -> Options:
    """Slurm's default is one task a node. Once srun is told the CPUs of a task, it starts as many as fit instead."""
    names = [*step, *allocation]
    if "cpus-per-task" not in allocation or "cpus-per-task" in step or any(n.startswith(_TASK_COUNTS) for n in names):
        return step
    return {**step, "ntasks-per-node": "1"}


def _step_options(part: _Part) -> str:
    return words(arguments({"kill-on-bad-exit": "1", "export": "ALL", **part.step}))


def _task(job: Job, part: _Part, position: int, layout: Layout) -> list[str]:
    if part.container:
        return [*enter(part.container, position, part.kind, _signal(job), layout), *part.command]
    return ["bash", "-p", programs.path("task", layout), part.kind, _signal(job), *part.command]


def _signal(job: Job) -> str:
    return job.checkpoint.signal if job.checkpoint else ""


def _pyxis(job: Job) -> Container | None:
    return next((container for container in containers_of(job) if container.runtime == "pyxis"), None)


def _has_bell(job: Job) -> bool:
    """Whether srun's input is free to carry signals. See bell.sh."""
    steps = [job.work.srun, *(part.srun for part in job.work.components)]
    return not any("input" in options for options in (job.options, *filter(None, steps)))


def _whole(command: list[str]) -> list[str]:
    """srun would take a lone colon among the arguments for the start of another component."""
    return ["bash", "-c", f"exec {words(command)}"] if ":" in command else command


def _bash(job: Job, run: str, bare: bool) -> list[str]:
    before = "" if bare else f"{shell.EXPLAIN_FAILURES}\n{shell.guard(run, _signal(job), as_task=True)}\n"
    return ["bash", "-eo", "pipefail", "-c", before + run, job.manifest]


def _interpreter(script: Script) -> list[str]:
    """What the kernel would make of the shebang. Naming it lets the script lie on a file system mounted noexec."""
    shebang = script.content.partition(b"\n")[0].removeprefix(b"#!")
    return shebang.decode(errors="surrogateescape").strip().split(maxsplit=1)
