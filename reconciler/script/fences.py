"""Which earlier attempts a job must rule out before it starts its work. See `claims.sh`."""

from collections.abc import Sequence

from reconciler.model.attempt import Attempt, ticket_text


def fences_of(attempt: Attempt, history: Sequence[Attempt]) -> tuple[list[str], list[str]]:
    """The earlier attempts that could still start work, and those of them whose success would be ours."""
    earlier = [each for each in history if each.token != attempt.token and not each.adopted]
    last_sent = max((position for position, each in enumerate(earlier) if each.slurm_id), default=0)
    risky = [each for position, each in enumerate(earlier) if position >= last_sent or each.is_open]
    risky = [each for each in risky if each.outcome != "succeeded"]
    same = [each for each in risky if (each.version, each.files) == (attempt.version, attempt.files)]
    if attempt.writes:  # Another version may have overwritten what they left.
        last_other = max((each.number for each in earlier if each.version != attempt.version), default=0)
        same = [each for each in same if each.number > last_other]
    return [ticket_text(each.ticket) for each in risky], list(map(_to_inherit, same))


def _to_inherit(attempt: Attempt) -> str:
    """Someone may have requeued one that we saw end badly, or a twin may have claimed it since.

    Only after these two ends can a record of success be false, and only if it is that of the job which we saw.
    """
    is_doubted = attempt.runs and attempt.outcome in ("oom", "preempted")
    return ticket_text(attempt.ticket) + (f":{attempt.slurm_id}" if is_doubted else "")
