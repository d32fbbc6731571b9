"""A log as it is shown: on a terminal, or among the logs of other jobs."""

import codecs
import re

from reconciler.views import escape

_COLOUR = r"\x1b\[[0-9;:]{0,60}m"
_HARMLESS = re.compile(rf"({_COLOUR}|[\r\n]+)")
_UNFINISHED = re.compile(r"\x1b(\[[0-9;:]{0,60})?\Z")
_LONGEST_LINE = 1 << 20


class LogText:
    """Keeps colours and carriage returns, and nothing else that a terminal would obey.

    It takes the log in pieces, which may end inside a character or a colour.
    """

    def __init__(self, colour: bool = True) -> None:
        self._colour = colour
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="backslashreplace")
        self._held = ""
        self._coloured = False

    def feed(self, data: bytes) -> str:
        text = self._held + self._decoder.decode(data)
        cut = found.start() if (found := _UNFINISHED.search(text)) else len(text)
        self._held = text[cut:]
        text = text[:cut] if self._colour else re.sub(_COLOUR, "", text[:cut])
        shown = "".join(part if n % 2 else escape.line(part) for n, part in enumerate(_HARMLESS.split(text)))
        self._coloured |= "\x1b" in shown
        return shown

    def end(self) -> str:
        return escape.line(self._held + self._decoder.decode(b"", final=True)) + "\x1b[0m" * self._coloured


class NamedLines:
    """Gives whole lines, each with the job's name. A progress bar is left as it ended, or it would wipe the name."""

    def __init__(self, name: str) -> None:
        self._prefix = f"{name}: ".encode()
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        *lines, rest = (self._held + data).split(b"\n")
        self._held = rest[rest.rstrip(b"\r").rfind(b"\r") + 1 :]
        return b"".join(map(self._named, lines)) + (self.end() if len(self._held) > _LONGEST_LINE else b"")

    def end(self) -> bytes:
        line, self._held = self._held, b""
        return self._named(line) if line else b""

    def _named(self, line: bytes) -> bytes:
        return self._prefix + line.rstrip(b"\r").rpartition(b"\r")[2] + b"\n"
