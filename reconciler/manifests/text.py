"""Bytes to text, as editors on any system save them.

A job's name and fingerprint come from this text, so no encoding is ever guessed from how the letters look.
"""

import json
import re
from typing import Literal

from reconciler.manifests.faults import Faults, Place

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_SAVE = "Save the file as UTF-8."


def decode(content: bytes, damage: Literal["strict", "replace"] = "strict") -> str:
    """UTF-8, 16 or 32, with or without a byte order mark.

    A stray byte in UTF-8 is kept, so that it can be written again. `damage` says what becomes of one in UTF-16 or 32.
    """
    encoding = json.detect_encoding(content)
    return content.decode(encoding, "surrogateescape" if "utf-8" in encoding else damage).lstrip("\ufeff")


def read_text(file: str, content: bytes, faults: Faults) -> str | None:
    """The text, or None after reporting where it is damaged."""
    try:
        return decode(content)
    except UnicodeDecodeError as error:
        before = decode(content[: error.start], "replace")
        message = f"The byte 0x{content[error.start]:02x} is not valid {error.encoding.upper()}."
        faults.error(place_of(file, before, len(before)), message, _SAVE)
        return None


def tidy(file: str, text: str, faults: Faults) -> str | None:
    """`text` with Unix line ends, or None after reporting a stray byte or an unfinished merge."""
    if not text.isascii() and (stray := _STRAY_BYTE.search(text)):
        message = f"The byte 0x{ord(stray[0]) & 0xFF:02x} is not valid UTF-8."
        faults.error(place_of(file, text, stray.start()), message, _SAVE)
        return None
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return None if has_conflict(file, text, faults) else text


def tidy_script(text: str) -> str:
    """With Unix line ends. A carriage return within a line stays, as it may be meant."""
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def has_conflict(file: str, text: str, faults: Faults) -> bool:
    if marker := _CONFLICT.search(text):
        faults.error(place_of(file, text, marker.start()), "This is a merge-conflict marker.", "Finish the merge.")
    return marker is not None


def place_of(file: str, text: str, offset: int) -> Place:
    return Place(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
