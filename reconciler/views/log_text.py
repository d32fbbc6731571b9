"""A log as a terminal may see it: with its colours and carriage returns, and nothing else that it would obey."""

import codecs
import re

from reconciler.views import escape

_COLOUR = r"\x1b\[[0-9;:]{0,60}m"
_HARMLESS = re.compile(rf"({_COLOUR}|[\r\n]+)")
_UNFINISHED = re.compile(r"\x1b(\[[0-9;:]{0,60})?\Z")


class LogText:
    """Takes the log in pieces, which may end inside a character or a colour."""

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
