"""Reads `pack`, and refuses it where a point could not be a job of its own inside one."""

from collections.abc import Iterator

from reconciler.manifests.document import Values
from reconciler.manifests.layers import Origin
from reconciler.model.job import Job, Pack
from reconciler.slurm import packs
from reconciler.slurm.submit import acts_on_itself

_MOST = 100_000
_OF_SEVERAL_TASKS = ("nodes", "ntasks", "ntasks-per-node")
_NOT_SHARED_OUT = ("exclusive", "overcommit", "gpus-per-socket", "ntasks-per-gpu", "tres-per-task")


def read_pack(values: Values, origin: Origin) -> Pack | None:
    written = values.get("pack")
    if written is None:
        return None
    keys = written if isinstance(written, dict) else {"points": written}
    if "points" not in keys:
        origin.error(("pack",), "`pack` lacks `points`.", "Write how many points share one allocation.")
        return None
    pack = Pack(int(keys["points"]), int(keys.get("parallel", 1)))
    if pack.points > _MOST:
        origin.error(("pack",), f"A pack holds at most {_MOST:,} points.", "Write fewer.")
    elif pack.parallel > pack.points:
        message = f"`pack.parallel` is {pack.parallel}, but a pack has only {pack.points} points."
        origin.error(("pack", "parallel"), message, "Lower it, or raise `points`.")
    return pack if pack.points > 1 else None


def check(job: Job, origin: Origin) -> None:
    for cause, fix in _faults(job):
        origin.error(("pack",), f"`pack` {cause}.", f"{fix}.")
    for cause in _faults_side_by_side(job) if job.handling.pack and job.handling.pack.parallel > 1 else ():
        fix = "Leave `parallel` out: points that run one after another each have the whole allocation."
        origin.error(("pack", "parallel"), f"`pack.parallel` gives each point one task on one node, and {cause}.", fix)


def _faults(job: Job) -> Iterator[tuple[str, str]]:
    options, remove = job.options, "Remove one of the two"
    if not (job.point or job.indices):
        yield "needs a `matrix` or an `array`, whose points it gathers", "Add one, or remove `pack`"
    if job.work.components:
        yield "cannot hold a heterogeneous job", remove
    if job.handling.service:
        yield "cannot hold a service, which would keep the other points from their turn", remove
    if acts_on_itself(job.work.code):
        yield (
            "cannot hold work that calls scancel, or scontrol to change a job: that would reach its whole pack",
            remove,
        )
    if any(kind in options.get("dependency", "") for kind in ("singleton", "aftercorr")):
        yield "cannot keep a dependency of the kind `singleton` or `aftercorr`", "Use `max_parallel`, or `needs`"
    if "signal" in options and not options["signal"].upper().startswith("B:"):
        yield "cannot send `--signal` to the steps of one point", "Use `checkpoint`, or the form `B:USR1@60`"
    elif "signal" in options and not packs.seconds_of(options):
        yield "needs `time`, to signal each point ahead of its own limit", "Add `time`"


def _faults_side_by_side(job: Job) -> Iterator[str]:
    options, work = job.options, job.work
    yield from (f"it has --{name}={options[name]}" for name in _OF_SEVERAL_TASKS if options.get(name, "1") != "1")
    yield from (f"--{name} cannot be shared out" for name in _NOT_SHARED_OUT if name in options)
    if options.get("mem") == "0":
        yield "`mem: 0` asks for all of a node's memory"
    if work.srun is not None or (work.container and work.container.runtime == "pyxis") or packs.starts_steps(work.code):
        yield "its work starts steps of its own, as srun, mpirun and Pyxis do"
