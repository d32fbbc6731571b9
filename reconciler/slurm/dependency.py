"""Slurm's `--dependency`, as we write it and as squeue shows it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_TERM = re.compile(r"(after[a-z]*):([0-9]{1,10})(?:_([0-9]{1,7}|\*))?(?:\+[0-9]+)?(?:\((\w+)\))?")


class Term(NamedTuple):
    kind: str
    slurm_id: str
    slot: int | None = None
    """None for a plain job, or for a whole array."""


def write(terms: Iterable[Term]) -> str:
    by_kind: dict[str, list[str]] = {}
    for kind, slurm_id, slot in terms:
        by_kind.setdefault(kind, []).append(slurm_id if slot is None else f"{slurm_id}_{slot}")
    return ",".join(":".join([kind, *jobs]) for kind, jobs in by_kind.items())


def read(shown: str) -> dict[Term, bool]:
    """Each term that is still in force, and whether it has failed."""
    return {
        Term(kind, slurm_id, int(slot) if slot.isdigit() else None): state == "failed"
        for kind, slurm_id, slot, state in _TERM.findall(shown)
    }
