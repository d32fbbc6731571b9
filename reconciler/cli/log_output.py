"""Where `logs` writes. A pipe or a file gets the bytes as they are, and a terminal only what is harmless."""

import os
import sys
from typing import TextIO

from reconciler.cli.output import say
from reconciler.commands.logs.reader import Log
from reconciler.views.log_text import LogText, NamedLines


class LogOutput:
    """With `apart`, what jobs wrote to stderr goes to stderr."""

    def __init__(self, with_names: bool, apart: bool) -> None:
        self._with_names, self._apart = with_names, apart
        self._lines: dict[Log, NamedLines] = {}
        self._texts: dict[Log, LogText] = {}
        self._in_mid_line: Log | None = None
        """The log whose unfinished line is the last thing that a person sees, or that one file has."""

    def write(self, log: Log, data: bytes) -> None:
        if self._with_names:
            data = self._lines.setdefault(log, NamedLines(log.name)).feed(data)
        self._put(log, data)

    def end(self, log: Log) -> None:
        if lines := self._lines.pop(log, None):
            self._put(log, lines.end())
        if text := self._texts.pop(log, None):
            print(text.end(), end="", file=self._file(log), flush=True)

    def tell(self, note: str) -> None:
        if self._in_mid_line and self._file(self._in_mid_line).isatty():
            self._finish_line()
        say(note, "note")

    def close(self) -> None:
        for log in [*self._lines, *self._texts]:
            self.end(log)

    def _put(self, log: Log, data: bytes) -> None:
        if not data:
            return
        file, last = self._file(log), self._in_mid_line
        if last and last.stream != log.stream and (self._file(last) is file or self._file(last).isatty()):
            self._finish_line()
        if file.isatty():
            file.write(self._texts.setdefault(log, LogText(colour=not os.environ.get("NO_COLOR"))).feed(data))
        else:
            file.buffer.write(data)
        file.flush()
        self._in_mid_line = None if data.endswith(b"\n") else log

    def _finish_line(self) -> None:
        if self._in_mid_line:
            print(file=self._file(self._in_mid_line), flush=True)
            self._in_mid_line = None

    def _file(self, log: Log) -> TextIO:
        return sys.stderr if self._apart and log.stream == "stderr" else sys.stdout
