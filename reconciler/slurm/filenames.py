"""Slurm's patterns for the names of logs, such as `%x-%j.out`."""

import posixpath
import re
from functools import lru_cache

from reconciler.model.attempt import Attempt
from reconciler.model.observation import Restart

_NO_ARRAY = 4294967294
_FIELD = re.compile(r"%([0-9]{0,2})(.)")


def literal(path: str) -> str:
    """The pattern that stands for just this text."""
    return path.replace("%", "%%")


@lru_cache(maxsize=256)
def normalise(pattern: str, as_own_job: bool) -> str:
    """A pattern of the same meaning, which keeps it under any folder. `as_own_job` keeps it in an array, too."""
    if pattern.lower() == "none":
        return "/dev/null"
    if "\\" in pattern:  # A backslash is dropped, and switches every field off.
        return literal(re.sub(r"\\(\\?)", r"\1", pattern))

    def alone(found: re.Match[str]) -> str:
        own = {"A": f"%{found[1]}j", "a": str(_NO_ARRAY), "b": _padded(str(_NO_ARRAY % 10), found[1])}
        return own.get(found[2], found[0])

    return _FIELD.sub(alone, pattern) if as_own_job else pattern


def in_pack(pattern: str, index: int | None) -> str:
    """There `%a` stands for the slot, which also tells apart the points that share a job's id."""

    def own(found: re.Match[str]) -> str:
        if found[2] in "ab" and index is not None:
            return _padded(str(index if found[2] == "a" else index % 10), found[1])
        return f"{found[0]}.%a" if found[2] in "jJ" else found[0]

    return _FIELD.sub(own, pattern)


def expand(pattern: str, attempt: Attempt, user: str, start: Restart) -> str:
    """The file that the pattern named when the attempt started."""
    raw_id = start.raw_id or attempt.slurm_id
    index = _NO_ARRAY if attempt.slot is None else attempt.slot
    numbers = {
        "A": attempt.slurm_id,
        "a": str(index),
        "b": str(index % 10),
        "j": raw_id,
        "J": raw_id,
        "n": "0",
        "t": "0",
    }
    name = attempt.adopted or attempt.options.get("job-name", attempt.manifest)
    texts = {"%": "%", "N": start.host, "s": "batch", "u": user, "x": name}

    def value(found: re.Match[str]) -> str:
        return _padded(numbers[found[2]], found[1]) if found[2] in numbers else texts.get(found[2], found[0])

    return _FIELD.sub(value, normalise(pattern, as_own_job=False))


def needs_record(pattern: str, attempt: Attempt) -> bool:
    return _has_field(pattern, "N" if attempt.slot is None else "NjJ")


@lru_cache(maxsize=256)
def folder_awaits_start(pattern: str) -> bool:
    """Whether the file's folder is named after something that is not known before the job is submitted."""
    return "%" in pattern and _has_field(posixpath.dirname(pattern), "AjJN")


def _has_field(pattern: str, letters: str) -> bool:
    return any(found[2] in letters for found in _FIELD.finditer(pattern))


def _padded(number: str, width: str) -> str:
    return number.zfill(min(int(width or 0), 10))
