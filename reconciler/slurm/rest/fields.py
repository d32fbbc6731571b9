"""sbatch's options as fields of a job description, in one table. slurmrestd ignores `#SBATCH` lines.

Each row gives an option's fields in v0.0.38, and in later versions. None means that there are none.
A conversion raises ValueError for a value that its fields cannot hold.
"""

import re
from collections.abc import Callable, Mapping

from reconciler.slurm.nodes import hosts
from reconciler.slurm.rest.dialect import Dialect, Json
from reconciler.slurm.units import parse_duration, parse_memory, parse_minutes

Convert = Callable[[str], Json]

_MAIL = {
    **{name: [name] for name in ("BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT", "ARRAY_TASKS")},
    **{f"TIME_LIMIT_{share}": [f"TIME={share}%"] for share in (50, 80, 90)},
    "TIME_LIMIT": ["TIME=100%"],
    "INVALID_DEPEND": ["INVALID_DEPENDENCY"],
    "ALL": ["BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT", "INVALID_DEPENDENCY"],
    "NONE": [],
}
_HINTS: dict[str, Json] = {
    "nomultithread": {"threads_per_core": 1},
    "compute_bound": {"threads_per_core": 1},
    "multithread": {},
}
"""What a hint means for the allocation. srun reads the rest from a variable."""
_GRES_FLAGS = {"enforce-binding": "GRES_BINDING_ENFORCED", "disable-binding": "GRES_BINDING_DISABLED"}


def whole(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,10}", text):
        raise ValueError("it is not a whole number")
    return int(text)


def _to(field: str, convert: Callable[[str], object] = str, flag: str = "") -> Convert:
    return lambda value: {field: convert(value), **({"flags": [flag]} if flag else {})}


def _fixed(**fields: object) -> Convert:
    return lambda _: dict(fields)


def _one_of(choices: Mapping[str, Json]) -> Convert:
    def convert(value: str) -> Json:
        if value.lower() not in choices:
            raise ValueError(f"only these values can be: {', '.join(filter(None, choices))}")
        return choices[value.lower()]

    return convert


def _number(value: int | None) -> Json:
    return {"set": value is not None, "infinite": value is None, "number": value or 0}


def _minutes(text: str) -> Json:
    return _number(parse_minutes(text))


def _memory(field: str) -> tuple[Convert, Convert]:
    return _to(field, parse_memory), _to(field, lambda text: _number(parse_memory(text)), "EXACT_MEMORY_REQUESTED")


def _nodes(text: str) -> Json:
    if found := re.fullmatch(r"([0-9]+)(?:-([0-9]+))?", text):
        return {"minimum_nodes": int(found[1]), "maximum_nodes": int(found[2] or found[1])}
    return {"nodes": text}


def _signal(text: str) -> Json:
    if not (found := re.fullmatch(r"(?:([BR]{1,2}):)?(?:SIG)?(\w+)(?:@([0-9]{1,5}))?", text.upper())):
        raise ValueError("it is not a signal such as B:USR1@120")
    flags = [{"B": "BATCH_JOB", "R": "RESERVATION_JOB"}[letter] for letter in found[1] or ""]
    delay = _number(int(found[3] or 60))
    return {"kill_warning_flags": flags, "kill_warning_signal": found[2], "kill_warning_delay": delay}


def _mail_types(text: str) -> list[str]:
    if unknown := set(text.split(",")) - _MAIL.keys():
        raise ValueError(f"{min(unknown)} is not a type of mail")
    return [flag for name in text.split(",") for flag in _MAIL[name]]


def _switches(text: str) -> Json:
    count, _, wait = text.partition("@")
    patience = {"wait_for_switch": parse_duration(wait) or 0} if wait else {}
    return {"required_switches": _number(whole(count)), **patience}


def _gres(field: str, kind: str = "") -> Convert:
    def convert(value: str) -> Json:
        requests = [] if value.lower() == "none" else value.split(",")
        return {field: ",".join(f"gres/{kind}{each.removeprefix(kind)}" for each in requests)}

    return convert


def _both(field: str, convert: Callable[[str], object] = str) -> tuple[Convert, Convert]:
    return _to(field, convert), _to(field, convert)


_NOTHING = _fixed(), _fixed()

_FIELDS: dict[str, tuple[Convert | None, Convert | None]] = {
    "account": _both("account"),
    "acctg-freq": _both("account_gather_frequency"),
    "array": _both("array"),
    "batch": _both("batch_features"),
    "bb": _both("burst_buffer"),
    "begin": _both("begin_time"),
    "chdir": _both("current_working_directory"),
    "comment": _both("comment"),
    "constraint": _both("constraints"),
    "contiguous": (None, _fixed(contiguous=True)),
    "core-spec": _both("core_specification", whole),
    "cores-per-socket": _both("cores_per_socket", whole),
    "cpus-per-gpu": (_to("cpus_per_gpu", whole), _gres("cpus_per_tres", "gpu:")),
    "cpus-per-task": (_to("cpus_per_task", whole), _to("cpus_per_task", whole, "EXACT_CPU_COUNT_REQUESTED")),
    "deadline": _both("deadline"),
    "dependency": _both("dependency"),
    "distribution": _both("distribution"),
    "error": _both("standard_error"),
    "exclude": (_to("exclude_nodes"), _to("excluded_nodes", lambda text: hosts(text) or [""])),
    "exclusive": (
        _to("exclusive", lambda text: text or "exclusive"),
        _one_of({"": {"shared": ["none"]}, **{each: {"shared": [each]} for each in ("user", "mcs", "topo")}}),
    ),
    "export": _NOTHING,
    "extra": (None, _to("extra")),
    "get-user-env": _NOTHING,
    "gpu-bind": (_to("gpu_binding"), _gres("tres_bind", "gpu:")),
    "gpu-freq": (_to("gpu_frequency"), _to("tres_freq", "gpu:{}".format)),
    "gpus": (_to("gpus"), _gres("tres_per_job", "gpu:")),
    "gpus-per-node": (_to("gpus_per_node"), _gres("tres_per_node", "gpu:")),
    "gpus-per-socket": (_to("gpus_per_socket"), _gres("tres_per_socket", "gpu:")),
    "gpus-per-task": (_to("gpus_per_task"), _gres("tres_per_task", "gpu:")),
    "gres": (_to("gres"), _gres("tres_per_node")),
    "gres-flags": (_to("gres_flags"), _one_of({name: {"flags": [flag]} for name, flag in _GRES_FLAGS.items()})),
    "hint": (_one_of(_HINTS), _one_of(_HINTS)),
    "hold": (_fixed(hold=True), _fixed(hold=True)),
    "ignore-pbs": _NOTHING,
    "input": _both("standard_input"),
    "job-name": _both("name"),
    "kill-on-invalid-dep": (_fixed(kill_on_invalid_dependency=False), _fixed(flags=["NO_KILL_INVALID_DEPENDENCY"])),
    "licenses": _both("licenses"),
    "mail-type": (_to("mail_type"), _to("mail_type", _mail_types)),
    "mail-user": _both("mail_user"),
    "mcs-label": _both("mcs_label"),
    "mem": _memory("memory_per_node"),
    "mem-per-cpu": _memory("memory_per_cpu"),
    "mem-per-gpu": (
        _to("memory_per_gpu", parse_memory),
        _to("memory_per_tres", lambda text: f"gres/gpu:{parse_memory(text)}"),
    ),
    "mincpus": _both("minimum_cpus_per_node", whole),
    "network": (None, _to("network")),
    "nice": _both("nice", whole),
    "no-kill": (_one_of({"": {"no_kill": "set"}, "off": {}}), _one_of({"": {"kill_on_node_fail": False}, "off": {}})),
    "no-requeue": (_fixed(no_requeue=True), _fixed(requeue=False)),
    "nodelist": (_to("nodelist"), _to("required_nodes", hosts)),
    "nodes": (_to("nodes"), _nodes),
    "ntasks": (_to("tasks", whole), _to("tasks", whole, "EXACT_TASK_COUNT_REQUESTED")),
    "ntasks-per-core": _both("tasks_per_core", whole),
    "ntasks-per-gpu": (_to("ntasks_per_gpu", whole), _to("ntasks_per_tres", whole)),
    "ntasks-per-node": _both("tasks_per_node", whole),
    "ntasks-per-socket": _both("tasks_per_socket", whole),
    "open-mode": (_to("open_mode"), _one_of({mode: {"open_mode": [mode.upper()]} for mode in ("append", "truncate")})),
    "output": _both("standard_output"),
    "overcommit": (None, _fixed(overcommit=True)),
    "oversubscribe": (_fixed(exclusive="oversubscribe"), _fixed(shared=["oversubscribe"])),
    "partition": _both("partition"),
    "prefer": _both("prefer"),
    "qos": _both("qos"),
    "reboot": (None, _fixed(reboot=True)),
    "requeue": (_fixed(requeue=True), _fixed(requeue=True)),
    "reservation": _both("reservation"),
    "signal": (_to("signal"), _signal),
    "sockets-per-node": _both("sockets_per_node", whole),
    "spread-job": (_fixed(spread_job=True), _fixed(flags=["SPREAD_JOB"])),
    "switches": (None, _switches),
    "threads-per-core": _both("threads_per_core", whole),
    "time": (_to("time_limit"), _to("time_limit", _minutes)),
    "time-min": (_to("time_minimum"), _to("time_minimum", _minutes)),
    "tmp": _both("temporary_disk_per_node", parse_memory),
    "tres-bind": (None, _to("tres_bind")),
    "use-min-nodes": (_fixed(minimum_nodes=True), _fixed(flags=["PREFER_MINIMUM_NODE_COUNT"])),
    "verbose": _NOTHING,
    "wait-all-nodes": (_to("wait_all_nodes", whole), _to("wait_all_nodes", lambda text: bool(whole(text)))),
    "wckey": _both("wckey"),
}

_ABSENT = {"cores-per-socket": range(41, 45)}
"""Fields that some of the later versions lack. They would queue the job all the same, with a warning."""


def fields(name: str, value: str, dialect: Dialect) -> Json:
    """Raises ValueError, with the reason, if the option cannot be translated."""
    old, new = _FIELDS.get(name, (None, None))
    convert = old if dialect.parses_options else new
    if convert is None or dialect.version in _ABSENT.get(name, ()):
        raise ValueError(f"the API {dialect} has no field for it")
    # Up to v0.0.40 this field is read and dropped. The variable that sbatch would set still tells srun.
    return {} if name == "distribution" and dialect.version <= 40 else convert(value)
