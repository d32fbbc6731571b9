"""Durations and sizes, in Slurm's spellings and the everyday ones. Anything else raises ValueError."""

import math
import re
from fractions import Fraction

_NUMBER = r"[0-9]{1,15}(?:\.[0-9]{1,15})?"
_CLOCK = re.compile(r"(?:([0-9]{1,9})-)?([0-9]{1,9})(?::([0-9]{1,9}))?(?::([0-9]{1,9}))?")
_SPAN = re.compile(rf"({_NUMBER}) ?(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?) ?")
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_SIZE = re.compile(rf"({_NUMBER}) ?(?:([kmgtp])i?b?)?")
_KIBIBYTES = {"k": 1, "m": 1 << 10, "g": 1 << 20, "t": 1 << 30, "p": 1 << 40}


def parse_duration(text: str) -> int | None:
    """Seconds, or None for unlimited. As in Slurm, `90` is minutes, `1:30` is 90 s and `2-12` is 60 h."""
    lowered = text.strip().lower()
    if lowered in ("unlimited", "infinite", "-1"):
        return None
    if clock := _CLOCK.fullmatch(lowered):
        days, first, second, third = (int(part or 0) for part in clock.groups())
        if clock[1] or clock[4]:
            return days * 86_400 + first * 3_600 + second * 60 + third
        return first * 60 + second
    if lowered and not _SPAN.sub("", lowered):
        return math.ceil(sum(_exactly(number) * _SECONDS[unit[0]] for number, unit in _SPAN.findall(lowered)))
    raise ValueError(f"{text!r} is not a duration such as 12:00:00, 2-00:00:00, 90m or 2h30m")


def parse_minutes(text: str) -> int | None:
    """Of a time limit, which Slurm rounds up to whole minutes. None for unlimited."""
    seconds = parse_duration(text)
    return None if seconds is None else (seconds + 59) // 60


def format_duration(seconds: int | None) -> str:
    if seconds is None:
        return "UNLIMITED"
    days, rest = divmod(seconds, 86_400)
    clock = f"{rest // 3_600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    return f"{days}-{clock}" if days else clock


def parse_memory(text: str) -> int:
    """MiB, rounded up. As in Slurm, a bare number is MiB and `GB` means GiB."""
    if not (size := _SIZE.fullmatch(text.strip().lower())):
        raise ValueError(f"{text!r} is not a size such as 500M, 64G or 1.5T")
    return math.ceil(Fraction(size[1]) * _KIBIBYTES[size[2] or "m"] / 1024)


def format_memory(mebibytes: int) -> str:
    """In the largest unit that keeps the number whole, since sbatch takes no fractions."""
    if not mebibytes:
        return "0"
    unit = next(unit for unit in "tgm" if mebibytes * 1024 % _KIBIBYTES[unit] == 0)
    return f"{mebibytes * 1024 // _KIBIBYTES[unit]}{unit.upper()}"


def parse_amount(option: str, text: str) -> int:
    """Of `time` in seconds, rounded up to Slurm's minutes, or of a memory option in MiB. 0 is all that there is."""
    return (parse_minutes(text) or 0) * 60 if option == "time" else parse_memory(text)


def format_amount(option: str, amount: int) -> str:
    return format_duration(amount) if option == "time" else format_memory(amount)


def _exactly(number: str) -> int | Fraction:
    """A fraction is many times slower, and few durations have one."""
    return Fraction(number) if "." in number else int(number)
