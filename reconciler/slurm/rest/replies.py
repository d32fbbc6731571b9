"""What every reply of slurmrestd has: errors, which may come with status 200, and numbers in several shapes."""

import json
import re
from typing import Any, NamedTuple

from reconciler.model.submission import Receipt
from reconciler.slurm import submit
from reconciler.slurm.rest.dialect import Json

_TRY_AGAIN = 11
_AUTHENTICATION = 1007
_OVER_A_LIMIT = 2050
_NOTHING_FOUND = 9003
_NO_VALUE = (0xFFFFFFFE, 0xFFFFFFFF)


class Reply(NamedTuple):
    status: int
    body: Json
    """Empty unless it was slurmrestd's own JSON."""
    errors: tuple[str, ...]
    codes: frozenset[int]

    @property
    def complaint(self) -> str:
        return "; ".join(self.errors)

    @property
    def unauthorised(self) -> bool:
        return self.status in (401, 403, 511) or _AUTHENTICATION in self.codes


def read(status: int, text: str) -> Reply:
    try:
        body = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict) or "meta" not in body:
        return Reply(status, {}, (f"HTTP {status}: {' '.join(text.split())[:200] or 'an empty reply'}",), frozenset())
    # v0.0.38 reports an empty search, and a successful update of an array, as errors. The latter has no text.
    entries = [each for each in _entries(body, "errors") if each.get("error") and _code(each) != _NOTHING_FOUND]
    errors = tuple(dict.fromkeys(map(_words, entries))) or ((f"HTTP {status}",) if status != 200 else ())
    return Reply(status, body, errors, frozenset(map(_code, entries)))


def release(reply: Reply) -> tuple[int, int] | None:
    meta = reply.body.get("meta") or {}
    found = re.match(r"([0-9]+)\.([0-9]+)", str((meta.get("slurm") or meta.get("Slurm") or {}).get("release")))
    return (int(found[1]), int(found[2])) if found else None


def receipt(reply: Reply) -> Receipt:
    """An id means that the job is queued, whatever stands beside it: v0.0.38 lists a hold among its errors.

    `limit` is a guess: unlike sbatch, the reply does not say whether the limit is on the queue or on the job's size.
    """
    warnings = [each for each in _entries(reply.body, "warnings") if str(each.get("source")).startswith("#/")]
    notes = [reply.body.get("job_submit_user_msg"), *(each.get("description") for each in warnings)]
    said = "; ".join(str(note).strip() for note in notes if note)
    if slurm_id := number(reply.body.get("job_id")):
        return Receipt("accepted", str(slurm_id), message=said)
    message = "; ".join(filter(None, (said, reply.complaint)))
    if reply.unauthorised:
        return Receipt("unsent", message=f"the token was refused: {message}")
    if not reply.body:
        return Receipt("refused" if reply.status in (400, 413) else "unknown", message=message)
    if _TRY_AGAIN in reply.codes or "MaxJobCount" in message:
        return Receipt("limit", message=submit.NO_ROOM, is_guess=True)
    if not message or re.search(submit.NO_ANSWER, message):
        return Receipt("unknown", message=message or "slurmrestd gave no job id")
    if _OVER_A_LIMIT in reply.codes:
        return Receipt("limit", message=message, is_guess=True)
    return Receipt("refused", message=message)


def number(field: Any) -> int | None:
    """Of `7`, or of `{set, infinite, number}`. None stands for both unset and infinite."""
    if isinstance(field, dict):
        field = field.get("number") if field.get("set") and not field.get("infinite") else None
    return field if isinstance(field, int) and field >= 0 and field not in _NO_VALUE else None


def _entries(body: Json, key: str) -> list[Json]:
    return [each if isinstance(each, dict) else {"error": each} for each in body.get(key) or ()]


def _code(entry: Json) -> int:
    return int(entry.get("error_number") or entry.get("error_code") or 0)


def _words(entry: Json) -> str:
    return ": ".join(dict.fromkeys(str(entry[key]) for key in ("description", "error") if entry.get(key)))
