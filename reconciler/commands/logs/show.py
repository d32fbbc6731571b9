"""Prints logs as they are now."""

from collections.abc import Sequence

from reconciler.commands.logs.choice import Choice
from reconciler.commands.logs.reader import Reader
from reconciler.errors import Permanent
from reconciler.model.attempt import Attempt


def show(reader: Reader, choices: Sequence[Choice]) -> None:
    """Of several members, those that have no log are only counted, as long as some have one."""
    builds = [reader.build_log(history) for history, number in choices if history.build_log and not number]
    attempts, lacks = [], []
    for choice in (each for each in choices if each.number or not each.history.build_log):
        try:
            attempts.append((choice.history, _attempt(choice)))
        except Permanent as lack:
            lacks.append(lack)
    if not (attempts or builds):
        raise (
            lacks[0] if len(lacks) == 1 else Permanent(f"None of these {len(lacks):,} jobs has a log.", lacks[0].cause)
        )

    logs = builds + [log for own in reader.logs_of(attempts) for log in own]
    absent = reader.read(logs, ended=set(logs))
    if len(choices) == 1 and absent and all(log in absent or log.may_be_absent for log in logs):
        raise Permanent(f"The log {absent[0].path} is not there.", "It was deleted, or Slurm could not make it.")

    earlier = [(history, each) for history, each in attempts if not history.has_begun(history.attempt())]
    unasked = {history.name for history, number in choices if not number}
    _tell_first(
        reader,
        [
            f"The next attempt of {history.name} has not started, so this was attempt {each.number}."
            for history, each in earlier
            if history.name in unasked
        ],
    )
    _tell_first(reader, [f"The log {log.path} is not there." for log in absent])
    _tell_first(reader, [lack.cause for lack in lacks])


def _attempt(choice: Choice) -> Attempt:
    """One that has a log: the last that started, unless another is asked for."""
    history, attempt = choice.history, choice.history.attempt(choice.number)
    if not attempt.slurm_id:
        raise Permanent(f"{history.name} was adopted as succeeded, so it has no log.")
    if history.has_begun(attempt):
        return attempt
    earlier = [each for each in history.attempts if each.slurm_id and history.has_begun(each)]
    if choice.number or not earlier:
        fix = "`logs -f` waits for it." if history.live_row(attempt) else ""
        raise Permanent(f"Attempt {attempt.number} of {history.name} has not started, so it has no log.", fix)
    return earlier[-1]


def _tell_first(reader: Reader, notes: Sequence[str]) -> None:
    if notes:
        reader.tell(notes[0] + f" Likewise {len(notes) - 1:,} more." * (len(notes) > 1))
