"""Something that has happened to a job, as a watch logs it and a webhook is told."""

from typing import Literal, NamedTuple

from reconciler.model.attempt import Attempt

Kind = Literal["succeeded", "failed", "preempted", "requeued", "cancelled", "unknown"]


class Event(NamedTuple):
    kind: Kind
    cluster: str
    attempt: Attempt
    reason: str
    restart: int = 0
    """How often the attempt had started, if this is about a requeue. 0 for its end."""
    will_retry: bool = False
