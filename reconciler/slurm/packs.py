"""What Slurm is asked for a pack, and for each of its lanes, given the options of one point."""

import re
from functools import lru_cache
from math import ceil

from reconciler.model.job import Options
from reconciler.slurm.submit import THROTTLE
from reconciler.slurm.units import format_duration, format_memory, parse_duration, parse_memory

_SLACK = 60
"""Seconds that a pack has beyond its points' own, for all that happens between them."""

_SIZES = ("mem", "tmp")
_COUNTS = ("gpus", "gpus-per-node", "gres", "licenses", "mincpus")
_GPUS = ("gpus", "gpus-per-node", "gpus-per-task", "gres")
_OF_A_LANE = ("cpus-per-task", "cpus-per-gpu", "mem", "mem-per-cpu", "mem-per-gpu", *_GPUS)
_OF_THREADS = ("hint", "threads-per-core", "ntasks-per-core", "extra-node-info", "cpus-per-gpu")
_OF_A_POINT = ("signal", "time-min")
_STEP_STARTERS = re.compile(r"\b(srun|mpirun|mpiexec)\b")


@lru_cache(maxsize=16)
def starts_steps(code: str) -> bool:
    """Thousands of points may share one script."""
    return bool(_STEP_STARTERS.search(code) and _STEP_STARTERS.search(re.sub(r"(?m)^\s*#.*", "", code)))


def seconds_of(options: Options) -> int | None:
    return parse_duration(options.get("time", "unlimited"))


def pack_seconds(options: Options, size: int, lanes: int) -> int | None:
    seconds, rounds = seconds_of(options), ceil(size / lanes)
    return seconds * rounds + _SLACK if seconds and rounds > 1 else seconds


def rounds_within(limit: int, options: Options) -> int | None:
    """How many points one lane has time for. None if they have no `time`."""
    seconds = seconds_of(options)
    return max((limit - _SLACK) // seconds, 1) if seconds else None


def allocation(options: Options, size: int, lanes: int) -> dict[str, str]:
    asked = {name: value for name, value in options.items() if name not in _OF_A_POINT}
    if seconds := pack_seconds(options, size, lanes):
        asked["time"] = format_duration(seconds)
    if lanes == 1:
        return asked
    asked |= {name: format_memory(parse_memory(options[name]) * lanes) for name in _SIZES if name in options}
    asked |= {name: _times(options[name], lanes) for name in _COUNTS if name in options}
    if THROTTLE in options:
        asked[THROTTLE] = str(int(options[THROTTLE]) // lanes)
    asked.pop("ntasks-per-node", None)
    if _would_share_a_core(options):
        asked["ntasks-per-core"] = "1"
    return asked | {"nodes": "1", "ntasks": str(lanes)}


def lane(options: Options) -> Options:
    """srun's options. A step that is given no memory of its own would take all of the job's from the others."""
    own = {name: options[name] for name in _OF_A_LANE if name in options}
    if not any(name.startswith("mem") for name in own):
        own["mem"] = "0"
    return {"exact": "", "nodes": "1", "ntasks": "1", "mpi": "none", "export": "ALL", "job-name": "lane", **own}


def variables(options: Options) -> Options:
    """What a point in a lane is told in place of the pack's totals. A step of its own would wait for ever for room."""
    told = {"SLURM_IMMEDIATE": "1", "SLURM_JOB_CPUS_PER_NODE": options.get("cpus-per-task", "1")}
    if "mem" in options:
        told["SLURM_MEM_PER_NODE"] = str(parse_memory(options["mem"]))
    names = (name for name in ("gpus", "gpus-per-node") if name in options)
    return told | {f"SLURM_{name.upper().replace('-', '_')}": options[name] for name in names}


def _would_share_a_core(options: Options) -> bool:
    """A step takes whole cores, so of two lanes with a thread each of one core, the second would wait."""
    return options.get("cpus-per-task", "1")[-1] in "13579" and not any(name in options for name in _OF_THREADS)


def _times(requests: str, factor: int) -> str:
    """Of a list such as `2`, `h100:2` or `gpu,scratch:10G`."""

    def one(request: str) -> str:
        if counted := re.fullmatch(r"(.*[:*])?([0-9]+)([kKmMgGtTpP]?)", request):
            return f"{counted[1] or ''}{int(counted[2]) * factor}{counted[3]}"
        return request if request == "none" else f"{request}:{factor}"

    return ",".join(map(one, requests.split(",")))
