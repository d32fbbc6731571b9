"""Makes any text one word of bash, on one line."""

import re
import shlex
from collections.abc import Iterable

_PLAIN = re.compile(r"[A-Za-z0-9_@%+=:,./-]+").fullmatch
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


def word(text: str) -> str:
    if _PLAIN(text):  # Nearly all are, and a large matrix has them by the hundred thousand.
        return text
    if not _CONTROL.search(text):
        return shlex.quote(text)
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    return f"$'{_CONTROL.sub(_by_its_code, escaped)}'"


def words(texts: Iterable[str]) -> str:
    each = list(texts)
    return " ".join(each if all(each) and _PLAIN("".join(each)) else map(word, each))


def _by_its_code(found: re.Match[str]) -> str:
    return f"\\x{ord(found[0]):02x}"
