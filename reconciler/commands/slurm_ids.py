"""From a Slurm id, as a person types it, to the attempts that had it."""

import re
from collections.abc import Sequence

from reconciler.engine.ports import SiteReader
from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt
from reconciler.model.layout import Layout

_SLURM_ID = re.compile(r"([0-9]+(?:_[0-9]+)?)(?:\+[0-9]+)?")
"""`12`, an array's task `12_3`, or a part of a heterogeneous job, `12+1`, which stands for the whole."""


def parse_id(text: str) -> str:
    """The id, or nothing if the text is not one."""
    return found[1] if (found := _SLURM_ID.fullmatch(text)) else ""


def attempts_with(slurm_id: str, site: SiteReader, layout: Layout, attempts: Sequence[Attempt]) -> list[Attempt]:
    """A task of an array also has a plain id of its own, its `$SLURM_JOB_ID`, which only its record knows."""
    found = [attempt for attempt in attempts if slurm_id in (attempt.slurm_id, attempt.slurm_ref)]
    tasks = {each.ticket: each for each in attempts if each.slot is not None and each.slurm_id and not each.adopted}
    if found or not tasks or not slurm_id.isdecimal():
        return found
    records = site.storage.records(layout, tasks)
    return [tasks[ticket] for ticket, record in records.items() if any(r.raw_id == slurm_id for r in record.restarts)]


def no_such_id(text: str) -> Permanent:
    return Permanent(
        f"This project has no attempt with the Slurm id {text}.",
        "It may be another project's, or have been submitted by hand. `reconciler history` lists ours.",
    )
