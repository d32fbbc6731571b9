"""Goes on printing logs, from attempt to attempt, until their members have ended."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import zip_longest

from reconciler.commands.job_history import JobHistory
from reconciler.commands.logs.choice import Choice
from reconciler.commands.logs.reader import Log, Reader
from reconciler.errors import Temporary
from reconciler.model.attempt import Attempt, Ticket

_READ_EVERY = 0.5
_READS_A_SECOND = 20
"""At most, as each costs the login node a few processes."""
_LOOK_EVERY = 15
"""Seconds at most. A look asks the controller, which all users share; a read only touches files."""


class Follower:
    def __init__(self, reader: Reader, choices: Sequence[Choice]) -> None:
        self._reader, self._choices = reader, choices
        self._first = {each.key: _first_number(each) for each in choices}
        self._finished: set[Ticket] = set()

    def follow(self, afresh: Callable[[Collection[Choice]], Iterable[Choice]]) -> None:
        """Each read comes after a look, so the read after the look that shows the end gets the last byte."""
        pause, is_fresh = 1.0, True
        while True:
            try:
                choices = self._choices if is_fresh else list(afresh(self._choices))
                growing = self._catch_up(choices)
                self._choices = [each for each in choices if not self._is_over(each)]
                if not self._choices:
                    return
                if not growing:
                    self._reader.tell(_waiting([each.history for each in self._choices]))
                self._read_on(growing, pause)
            except Temporary as trouble:
                self._reader.tell(f"Still following, though: {trouble.cause}")
                time.sleep(pause)
            pause, is_fresh = min(pause * 1.2, _LOOK_EVERY), False

    def _catch_up(self, choices: Sequence[Choice]) -> list[Log]:
        """Reads each member's attempts in order, and gives the logs that may still grow."""
        growing = []
        for turn in zip_longest(*map(self._unfinished, choices)):
            growing += self._read([each for each in turn if each])
        builds = [self._reader.build_log(history) for history, number in choices if history.build_log and not number]
        self._reader.read(builds)
        return growing + builds

    def _unfinished(self, choice: Choice) -> list[tuple[Choice, Attempt]]:
        history = choice.history
        begun = (each for each in self._attempts(choice) if each.slurm_id and history.has_begun(each))
        return [(choice, each) for each in begun if history.live_row(each) or each.ticket not in self._finished]

    def _read(self, turn: Sequence[tuple[Choice, Attempt]]) -> list[Log]:
        for choice, attempt in turn:
            if attempt.number > max(self._first[choice.key], 1):
                name = choice.history.name
                self._reader.tell(f"Attempt {attempt.number} of {name}, Slurm job {attempt.slurm_ref}: {attempt.why}")
        attempts = [(choice.history, attempt) for choice, attempt in turn]
        logs = self._reader.logs_of(attempts)
        over = {n: attempt.ticket for n, (history, attempt) in enumerate(attempts) if not history.live_row(attempt)}
        ended = {log for n in over for log in logs[n]}
        for log in self._reader.read((log for own in logs for log in own), ended):
            if log in ended:
                self._reader.tell(f"The log {log.path} is not there.")
        self._finished.update(over.values())
        return [log for own in logs for log in own if log not in ended]

    def _read_on(self, logs: Sequence[Log], seconds: float) -> None:
        step = max(_READ_EVERY, len(logs) / _READS_A_SECOND)
        for _ in range(max(round(seconds / step), 1)):
            time.sleep(step)
            self._reader.read(logs)

    def _attempts(self, choice: Choice) -> list[Attempt]:
        first, attempts = self._first[choice.key], choice.history.attempts
        return [each for each in attempts if each.number == first or (each.number > first and not choice.number)]

    def _is_over(self, choice: Choice) -> bool:
        if choice.number:
            return not any(map(choice.history.live_row, self._attempts(choice)))
        return choice.history.is_over


def _first_number(choice: Choice) -> int:
    return choice.number or (choice.history.attempt().number if choice.history.attempts else 0)


def _waiting(histories: Sequence[JobHistory]) -> str:
    states = {each.status.state if each.status else "queued" for each in histories}
    if len(histories) > 1:
        return f"None of them runs. Waiting for {'one to start' if 'queued' in states else 'a pass to submit them'}."
    state = states.pop()
    return (
        f"{histories[0].name} is {state}. Waiting for {'it to start' if state == 'queued' else 'a pass to submit it'}."
    )
