"""The bodies of submissions and updates. Here we do what sbatch does besides parsing: derive counts and variables."""

from collections.abc import Iterator, Sequence

from reconciler.model.job import Options
from reconciler.slurm.nodes import hosts
from reconciler.slurm.rest.dialect import Dialect, Json
from reconciler.slurm.rest.fields import fields
from reconciler.slurm.submit import THROTTLE
from reconciler.slurm.units import parse_memory

_PATH = "/usr/local/bin:/usr/bin:/bin"
_UNSET = 0xFFFE

_FOR_STEPS = {
    **{
        name: f"SLURM_{name.upper().replace('-', '_')}"
        for name in (
            *("cpus-per-gpu", "distribution", "gpu-bind", "gpu-freq", "gpus", "gpus-per-node", "gpus-per-socket"),
            *("gpus-per-task", "hint", "ntasks-per-core", "ntasks-per-gpu", "ntasks-per-node", "ntasks-per-socket"),
            *("threads-per-core", "cpus-per-task", "ntasks"),
        )
    },
    "export": "SLURM_EXPORT_ENV",
    "job-name": "SLURM_JOB_NAME",
}
"""The variables by which sbatch hands its options down to srun."""


def submission(parts: Sequence[Options], script: str, dialect: Dialect) -> Json:
    """`parts` are the complete options of each part of the job. Nothing of our own environment goes with it."""
    variables = {"PATH": _PATH}
    for group, options in enumerate(parts):
        variables |= _environment(options, dialect, f"_HET_GROUP_{group}" if len(parts) > 1 else "")
    environment = variables if dialect.parses_options else [f"{name}={value}" for name, value in variables.items()]
    jobs = [_describe(options, dialect) | {"environment": environment} for options in parts]
    body: Json = {"jobs": jobs} if len(jobs) > 1 else {"job": jobs[0]}
    (body if dialect.version < 40 else jobs[0])["script"] = script
    return body


def update(options: Options, dialect: Dialect) -> Json:
    """The controller reads an update's `array` as the throttle."""
    body = _translate({"array" if name == THROTTLE else name: value for name, value in options.items()}, dialect)
    return {field: value for field, value in body.items() if field != "flags"}


def faults(options: Options, dialect: Dialect) -> Iterator[str]:
    for name, value in options.items():
        try:
            fields(name, value, dialect)
        except ValueError as error:
            yield f"--{name} cannot be sent over REST: {error}"


def _translate(options: Options, dialect: Dialect) -> Json:
    job: Json = {}
    for name, value in options.items():
        for field, part in fields(name, value, dialect).items():
            if "tres" in field and isinstance(part, str) and dialect.release < (23, 11):
                part = part.replace("gres/", "" if field == "tres_bind" else "gres:")
            # Several options add to one list of flags or of resources.
            if isinstance(job.get(field), list):
                part = job[field] + part
            elif field.startswith("tres_per"):
                part = ",".join(filter(None, (job.get(field), part)))
            job[field] = part
    return job


def _describe(options: Options, dialect: Dialect) -> Json:
    job = _translate(_with_implied(options, dialect), dialect)
    if dialect.parses_options:
        return job
    nodes, per_task = job.get("minimum_nodes") or _named_nodes(options), job.get("cpus_per_task", 1)
    fixed = job.get("maximum_nodes", nodes) == nodes
    tasks = job.get("tasks") or nodes * (job.get("tasks_per_node", 1) if fixed else 1)
    job["minimum_cpus"] = nodes if "overcommit" in options else tasks * per_task
    if "mincpus" not in options and "overcommit" not in options:
        job["minimum_cpus_per_node"] = per_task * job.get("tasks_per_node", 1)
    if dialect.version >= 42:
        job["oom_kill_step"] = _UNSET  # Left out, it would be 0, which overrides the site's choice.
    if tres := _tres_per_task(options, dialect):
        job["tres_per_task"] = tres
    return job


def _tres_per_task(options: Options, dialect: Dialect) -> str:
    """Since 23.11, sbatch also states a task's CPUs and GPUs in this form."""
    cpus = [f"cpu:{options['cpus-per-task']}"] if "cpus-per-task" in options else []
    gpus = [f"gres/gpu:{each.removeprefix('gpu:')}" for each in options.get("gpus-per-task", "").split(",") if each]
    return ",".join("=".join(each.rsplit(":", 1)) for each in cpus + gpus) if dialect.release >= (23, 11) else ""


def _with_implied(options: Options, dialect: Dialect) -> Options:
    implied = {}
    if "gpus-per-task" in options and "tres-bind" not in options and not dialect.parses_options:
        implied["gpu-bind"] = f"per_task:{_count(options['gpus-per-task'])}"
    if "gpus" in options and "ntasks-per-gpu" in options:
        implied["ntasks"] = str(_count(options["gpus"]) * int(options["ntasks-per-gpu"]))
    nodes = options.get("nodes") or (str(_named_nodes(options)) if dialect.release < (23, 2) else "")
    if "ntasks-per-node" in options and nodes.isdecimal():
        implied["ntasks"] = str(int(nodes) * int(options["ntasks-per-node"]))
    return {**implied, **options}


def _named_nodes(options: Options) -> int:
    return len(hosts(options["nodelist"])) if "nodelist" in options else 1


def _count(gpus: str) -> int:
    return sum(int(request.rpartition(":")[2]) for request in gpus.split(","))


def _environment(options: Options, dialect: Dialect, suffix: str) -> dict[str, str]:
    options = _with_implied(options, dialect)
    variables = {variable: options[name] for name, variable in _FOR_STEPS.items() if name in options}
    if "mem-per-gpu" in options:
        variables["SLURM_MEM_PER_GPU"] = str(parse_memory(options["mem-per-gpu"]))
    if tres := _tres_per_task(options, dialect):
        variables["SLURM_TRES_PER_TASK"] = tres
    if "overcommit" in options:
        variables["SLURM_OVERCOMMIT"] = "1"
    if "open-mode" in options:
        variables["SLURM_OPEN_MODE"] = options["open-mode"][:1]
    exported = dict(each.split("=", 1) for each in options.get("export", "").split(",") if "=" in each)
    return exported | {name + suffix: value for name, value in variables.items()}
