"""Slurm's patterns for the names of logs, such as `%x-%j.out`."""

import re

from reconciler.model.ledger import Attempt
from reconciler.model.observation import Restart

_NO_ARRAY = "4294967294"


def expand(pattern: str, attempt: Attempt, user: str, start: Restart) -> str:
    """The file that the pattern named when the attempt started."""
    raw_id = start.raw_id or attempt.slurm_id
    values = {
        "%": "%",
        "A": attempt.slurm_id,
        "a": _NO_ARRAY if attempt.slot is None else str(attempt.slot),
        "b": str((attempt.slot or 0) % 10),
        "j": raw_id,
        "J": raw_id,
        "N": start.host,
        "n": "0",
        "s": "batch",
        "t": "0",
        "u": user,
        "x": attempt.adopted or attempt.options.get("job-name", attempt.manifest),
    }

    def value(found: re.Match[str]) -> str:
        text = values.get(found[2], found[0])
        return text.zfill(min(int(found[1] or 0), 10)) if text.isdecimal() else text

    return re.sub(r"%([0-9]{0,2})(.)", value, pattern)


def needs_record(pattern: str, attempt: Attempt) -> bool:
    return bool(re.search(r"%[0-9]*N" if attempt.slot is None else r"%[0-9]*[NjJ]", pattern))
