"""Makes any text one word of bash, on one line."""

import re
import shlex
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w@%+=:,./-]+", re.ASCII).fullmatch
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), 0x7F)} | {10: "\\n", ord("\\"): "\\\\", ord("'"): "\\'"}


def word(text: str) -> str:
    if _PLAIN(text):  # Nearly all are, and a large matrix has them by the hundred thousand.
        return text
    return f"$'{text.translate(_ESCAPES)}'" if _CONTROL.search(text) else shlex.quote(text)


def words(texts: Iterable[str]) -> str:
    each = list(texts)
    return " ".join(each if all(each) and _PLAIN("".join(each)) else map(word, each))
