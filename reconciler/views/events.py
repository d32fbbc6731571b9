"""Events as messages: a line for people, and the same as fields for programs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from reconciler.model.attempt import member_name
from reconciler.model.event import Event, Kind
from reconciler.views.grouping import grouped

_ALONE = 5
_NAMED = 20


class Message(NamedTuple):
    kind: Kind
    text: str
    details: dict[str, object]


def messages(events: Iterable[Event]) -> Iterator[Message]:
    """Each event alone, except that many members of one manifest with the same fate go together."""
    groups = grouped(events, lambda event: (event.cluster, event.attempt.manifest, event.kind, event.will_retry))
    for group in groups.values():
        yield from [_of_many(group)] if len(group) > _ALONE else map(_of_one, group)


def _of_one(event: Event) -> Message:
    kind, attempt, reason, job = event.kind, event.attempt, event.reason, member_name(event.attempt.member)
    words = reason if reason.startswith(kind) else f"{kind}: {reason}"
    text = f"{job} {words} (job {attempt.slurm_ref} on {event.cluster}, attempt {attempt.number})"
    details = {"slurm_id": attempt.slurm_ref, "attempt": attempt.number, "reason": reason}
    return _message(event, job, text, details)


def _of_many(events: list[Event]) -> Message:
    first, members = events[0], [member_name(each.attempt.member) for each in events[:_NAMED]]
    text = f"{len(events):,} jobs of {first.attempt.manifest} {first.kind} (on {first.cluster})"
    return _message(first, first.attempt.manifest, text, {"count": len(events), "members": members})


def _message(event: Event, job: str, text: str, details: dict[str, object]) -> Message:
    if event.kind in ("failed", "preempted") and not event.restart:
        text += "; will be retried" if event.will_retry else "; will not be retried"
    return Message(event.kind, text, {"job": job, "cluster": event.cluster, **details, "will_retry": event.will_retry})
