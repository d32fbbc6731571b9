"""Bytes to text, as editors on any system save them."""

import codecs
import re

from reconciler.manifests.faults import Faults, Place

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)


def encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    if content[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if content[0:3:2] == b"\0\0" else "utf-8"


def decode(file: str, content: bytes, faults: Faults, encoding: str = "") -> str | None:
    """Text with Unix line ends and no byte order mark, or None after reporting why there is none."""
    encoding = encoding or encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        before = content[: error.start].decode(encoding, errors="replace")
        message = f"The byte 0x{content[error.start]:02x} is not valid {encoding.upper()}."
        faults.error(place_of(file, before, len(before)), message, "Save the file as UTF-8.")
        return None
    text = text.lstrip("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return None if has_conflict(file, text, faults) else text


def has_conflict(file: str, text: str, faults: Faults) -> bool:
    if marker := _CONFLICT.search(text):
        faults.error(place_of(file, text, marker.start()), "This is a merge-conflict marker.", "Finish the merge.")
    return marker is not None


def place_of(file: str, text: str, offset: int) -> Place:
    return Place(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
