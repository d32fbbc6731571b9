"""Prints a member's log, and can go on printing, from attempt to attempt, until the member has ended."""

import time
from collections.abc import Callable
from typing import Literal, Protocol

from reconciler.commands.job_history import JobHistory
from reconciler.errors import Permanent, Temporary
from reconciler.model.ledger import Attempt, Ticket

Sink = Callable[[bytes], None]

_READ_EVERY = 0.5
_LOOK_EVERY = 15
"""Seconds at most. A look asks the controller, which all users share; a read only touches a file."""
_OVERLAP = 256


class LogFiles(Protocol):
    def read(self, path: str, offset: int, before: bytes, sink: Sink) -> Literal["read", "absent", "rewritten"]: ...

    def start_of_last(self, path: str, lines: int) -> int: ...


class Reader:
    """Hands on each byte of each log once. `lines` starts the first log so many lines before its end."""

    def __init__(
        self,
        files: LogFiles,
        path_of: Callable[[JobHistory, Attempt], str],
        sink: Sink,
        tell: Callable[[str], None],
        lines: int | None,
        is_stderr: bool,
    ) -> None:
        self._files, self._path_of, self._sink, self._tell, self._lines = files, path_of, sink, tell, lines
        self._is_stderr = is_stderr
        self._places: dict[str, tuple[int, bytes]] = {}
        self._told: set[str] = set()

    def show(self, history: JobHistory, number: int | None) -> None:
        if not number and self._read_build_log(history):
            return
        attempt = history.attempt(number)
        if not attempt.slurm_id:
            raise Permanent(f"{history.name} was adopted as succeeded, so it has no log.")
        if not history.has_begun(attempt):
            earlier = [each for each in history.attempts if each.slurm_id and history.has_begun(each)]
            if number or not earlier:
                fix = "`logs -f` waits for it." if history.live_row(attempt) else ""
                raise Permanent(f"Attempt {attempt.number} of {history.name} has not started, so it has no log.", fix)
            self._tell(f"Attempt {attempt.number} has not started. This is attempt {earlier[-1].number}.")
            attempt = earlier[-1]
        if not self._read(path := self._path_of(history, attempt)) and not self._was_empty(attempt):
            raise Permanent(f"The log {path} is not there.", "It was deleted, or Slurm could not make it.")
        if attempt.outcome == "failed" and attempt.stderr not in ("", attempt.stdout) and not self._is_stderr:
            self._tell(f"Attempt {attempt.number} failed. --stderr shows its other log.")

    def follow(self, history: JobHistory, look: Callable[[], JobHistory], number: int | None) -> None:
        """Each read comes after a look, so the read after the look that shows the end gets the last byte."""
        first = history.attempt(number).number if number or history.attempts else 0
        finished: set[Ticket] = set()
        pause, fresh = 1.0, True
        while True:
            try:
                history = history if fresh else look()
                wanted = [e for e in history.attempts if e.number == first or (e.number > first and not number)]
                growing = self._catch_up(history, [each for each in wanted if each.slurm_id], finished)
                growing += [] if number else self._read_build_log(history)
                if not any(map(history.live_row, wanted)) if number else history.is_over:
                    return
                if not growing:
                    self._tell_once(_waiting(history))
                for _ in range(round(pause / _READ_EVERY)):
                    time.sleep(_READ_EVERY)
                    for path in growing:
                        self._read(path)
            except Temporary as trouble:
                self._tell_once(f"Still following, though: {trouble.cause}")
                time.sleep(pause)
            pause, fresh = min(pause * 1.2, _LOOK_EVERY), False

    def _catch_up(self, history: JobHistory, attempts: list[Attempt], finished: set[Ticket]) -> list[str]:
        """Reads the logs in order, and gives those that may still grow."""
        growing = []
        for attempt in attempts:
            alive = history.live_row(attempt)
            if history.has_begun(attempt) and (alive or attempt.ticket not in finished):
                if attempt is not attempts[0]:
                    self._tell_once(f"Attempt {attempt.number}, Slurm job {attempt.slurm_ref}: {attempt.why}")
                there = self._read(path := self._path_of(history, attempt))
                if alive:
                    growing.append(path)
                else:
                    finished.add(attempt.ticket)
                    if not there and not self._was_empty(attempt):
                        self._tell_once(f"The log {path} is not there.")
        return growing

    def _was_empty(self, attempt: Attempt) -> bool:
        """Whether this log is one that the wrapper removes if the work succeeds and has left it empty."""
        is_ours = attempt.stderr.endswith(f"/{attempt.token}.%a.err")
        return self._is_stderr and is_ours and attempt.outcome in ("succeeded", "")

    def _read_build_log(self, history: JobHistory) -> list[str]:
        """Gives its path, if there is one."""
        if not history.build_log:
            return []
        self._tell_once(f"{history.name} is held back by the build of its packages. This is {history.build_log}.")
        self._read(history.build_log)
        return [history.build_log]

    def _read(self, path: str) -> bool:
        if self._lines is not None:
            self._places[path], self._lines = (self._files.start_of_last(path, self._lines), b""), None

        def take(data: bytes) -> None:
            offset, before = self._places.get(path, (0, b""))
            self._places[path] = offset + len(data), (before + data)[-_OVERLAP:]
            self._sink(data)

        # A restart may truncate the log and outgrow our place between two reads, so its size alone would not tell.
        while (result := self._files.read(path, *self._places.get(path, (0, b"")), take)) == "rewritten":
            self._tell("The log was started anew.")
            del self._places[path]
        return result == "read"

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._tell(message)


def _waiting(history: JobHistory) -> str:
    state = history.status.state if history.status else "queued"
    return f"{history.name} is {state}. Waiting for {'it to start' if state == 'queued' else 'a pass to submit it'}."
