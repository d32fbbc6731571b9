"""sbatch's long options: their names, which take a value, how equal values are spelled, and which we refuse.

Options that are not listed pass through, since sites add their own by plugin.
"""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from reconciler.model.job import Options
from reconciler.slurm import ranges
from reconciler.slurm.units import format_duration, format_memory, parse_memory, parse_minutes


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FLAGS = _names("""
    consolidate-segments contiguous external help hold ignore-pbs no-requeue overcommit oversubscribe parsable quiet
    reboot requeue spread-job spread-segments stepmgr test-only usage use-min-nodes verbose version wait
""")
OPTIONAL_VALUE = _names("exclusive get-user-env immediate nice no-kill oom-kill-step propagate")
WITH_VALUE = _names("""
    account acctg-freq array autocomplete batch bb bbf begin chdir cluster-constraint clusters comment constraint
    container container-id context core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot
    dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq gpus
    gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep licenses
    mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile nodelist nodes ntasks
    ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition power prefer priority
    profile qos reservation resv-ports segment signal sockets-per-node switches thread-spec threads-per-core time
    time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap
""")
KNOWN = FLAGS | OPTIONAL_VALUE | WITH_VALUE
_ALIASES = {"cluster": "clusters", "tasks-per-node": "ntasks-per-node"}

SHORT = dict(
    pair.split("=")
    for pair in _names("""
        A=account a=array B=extra-node-info b=begin C=constraint c=cpus-per-task D=chdir d=dependency e=error F=nodefile
        G=gpus H=hold h=help I=immediate i=input J=job-name k=no-kill L=licenses M=clusters m=distribution N=nodes
        n=ntasks O=overcommit o=output p=partition Q=quiet q=qos S=core-spec s=oversubscribe t=time V=version v=verbose
        W=wait w=nodelist x=exclude
    """)
)

JOB_WIDE = _names("""
    account acctg-freq begin clusters comment deadline delay-boot dependency error export get-user-env hold input
    job-name mail-type mail-user mcs-label nice no-kill no-requeue open-mode output priority profile propagate qos
    reboot requeue reservation signal time time-min wckey
""")
"""What holds for a heterogeneous job as a whole, rather than for one of its parts."""

RIVALS = (("mem", "mem-per-cpu", "mem-per-gpu"), ("requeue", "no-requeue"))
"""Options of which a job has at most one."""

REFUSED = {
    **dict.fromkeys(("autocomplete", "help", "test-only", "usage", "version"), "sbatch would submit nothing"),
    **dict.fromkeys(("parsable", "quiet"), "the job's id is read from sbatch's reply"),
    **dict.fromkeys(("uid", "gid"), "jobs belong to the user who submits them"),
    "export-file": "it would replace the job's environment; `env` and `secrets` add to it",
    "external": "such a job runs no script",
    "immediate": "the job must be able to wait in the queue",
    "kill-on-invalid-dep": "a job must outlive the resubmission of one that it needs",
    "wait": "sbatch would not return until the job ends; `reconcile --wait` waits",
    "wrap": "the work is given by `run` or `script`",
}
"""Options that would break a promise, and why."""

_REFUSED_IN_STEPS = _names("clusters gid help het-group jobid kill-on-bad-exit test-only uid usage version")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


@lru_cache(maxsize=1024)
def full_name(name: str) -> str:
    """The option that sbatch takes `name` for. Raises ValueError if there could be several."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not the name of an option")
    if name in KNOWN or name in _ALIASES:
        return _ALIASES.get(name, name)
    matches = sorted({_ALIASES.get(known, known) for known in (*KNOWN, *_ALIASES) if known.startswith(name)})
    if len(matches) > 1:
        raise ValueError(f"--{name} could mean {' or '.join('--' + match for match in matches)}")
    return matches[0] if matches else name


def refused_in_step(name: str) -> bool:
    """Whether srun would take `name` for an option that skips the work, moves it or hides a failed task."""
    return any(refused.startswith(name) for refused in _REFUSED_IN_STEPS)


def seen_by_work(options: Options) -> tuple[str, str]:
    """The two options that give the work values, rather than resources."""
    assignments = sorted(each for each in options.get("export", "").split(",") if "=" in each)
    return ",".join(assignments), options.get("input", "")


def reads_a_file(name: str, value: str) -> bool:
    """Whether sbatch itself would open a file on the login node for this option."""
    return name in ("bbf", "nodefile") or (name in ("nodelist", "exclude") and "/" in value)


@lru_cache(maxsize=4096)
def normalise(name: str, value: str) -> str:
    """The one spelling of `value`, which sbatch accepts. Raises ValueError if it has none."""
    if _UNPRINTABLE.search(value):
        raise ValueError(f"{value!r} holds a line break, a control character or bytes that are not UTF-8")
    if name in FLAGS and value:
        raise ValueError(f"it takes no value, and was given {value!r}")
    return _SPELLINGS[name](value.strip()) if name in _SPELLINGS else value


def overlay(lower: Options, upper: Mapping[str, str | None]) -> dict[str, str]:
    """`upper` laid over `lower`. None unsets an option, and setting one unsets its rivals."""
    merged: dict[str, str | None] = dict(lower)
    for rivals in RIVALS:
        if any(upper.get(name) is not None for name in rivals):
            merged.update(dict.fromkeys(rivals))
    merged.update(upper)
    return {name: value for name, value in sorted(merged.items()) if value is not None}


def arguments(options: Options) -> list[str]:
    """One word per option, so that no value can be taken for another option."""
    return [f"--{name}={value}" if value or name in WITH_VALUE else f"--{name}" for name, value in options.items()]


def _time_limit(text: str) -> str:
    minutes = parse_minutes(text)
    return format_duration(minutes * 60 if minutes else None)  # To Slurm, 0 is no limit.


def _size(text: str) -> str:
    return format_memory(parse_memory(text))


def _count(text: str) -> str:
    if not re.fullmatch(r"\+?[0-9]{1,9}[kK]?", text) or not (count := int(text.rstrip("kK"))):
        raise ValueError(f"{text!r} is not a whole number above 0")
    return str(count * 1024 if text[-1] in "kK" else count)


def _nodes(text: str) -> str:
    if re.fullmatch(r"[0-9]+(,[0-9]+)+|[0-9]+-[0-9]+:[0-9]+", text):  # Lists of sizes, since Slurm 23.02.
        return text
    least, dash, most = text.partition("-")
    least, most = _count(least), _count(most if dash else least)
    if int(least) > int(most):
        raise ValueError(f"the range {text!r} must ascend")
    return least if least == most else f"{least}-{most}"


def _nice(text: str) -> str:
    if not re.fullmatch(r"([-+]?[0-9]{1,10})?", text):
        raise ValueError(f"{text!r} is not a whole number")
    return str(int(text or 100))


def _gpus(text: str) -> str:
    requests = []
    for request in _commas(text).split(","):
        if number := re.fullmatch(r":?([0-9]{1,9})", request):
            requests.append(str(int(number[1])))
        elif typed := re.fullmatch(r"((?:gpu:)?(?=[0-9.]*[A-Za-z])\w[\w.+-]*)(?::([0-9]{1,9}))?", request, re.ASCII):
            requests.append(f"{typed[1]}:{int(typed[2] or 1)}")
        else:
            raise ValueError(f"{text!r} is not a number of GPUs, or a type and a number such as h100:2")
    return ",".join(requests)


def _commas(text: str) -> str:
    return ",".join(part.strip() for part in text.split(","))


def _mail_types(text: str) -> str:
    return ",".join(sorted(set(_commas(text).upper().split(","))))


def _array(text: str) -> str:
    indices, percent, throttle = _commas(text).removeprefix("[").removesuffix("]").partition("%")
    if percent and not re.fullmatch(r"[0-9]{1,9}", throttle):
        raise ValueError(f"the % in {text!r} must be followed by how many may run at once")
    listed = ranges.compress(ranges.expand_within_limit(indices))
    return f"{listed}%{int(throttle)}" if percent and int(throttle) else listed


def _dependency(text: str) -> str:
    if "?" in text:
        raise ValueError("`?` (any of) cannot be combined with the dependencies that keep attempts in order")
    return text


_SPELLINGS: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("time", "time-min"), _time_limit),
    **dict.fromkeys(("mem", "mem-per-cpu", "mem-per-gpu", "tmp"), _size),
    **dict.fromkeys(("cpus-per-gpu", "cpus-per-task", "ntasks", "ntasks-per-gpu", "ntasks-per-node"), _count),
    **dict.fromkeys(("gpus", "gpus-per-node", "gpus-per-socket", "gpus-per-task"), _gpus),
    **dict.fromkeys(("exclude", "gres", "licenses", "nodelist", "partition", "reservation"), _commas),
    "array": _array,
    "dependency": _dependency,
    "mail-type": _mail_types,
    "nice": _nice,
    "nodes": _nodes,
}
