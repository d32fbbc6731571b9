"""Reads a matrix's points from a TSV or CSV file, as spreadsheets save them. Cells stay text."""

import csv
import io
import re
from collections.abc import Collection

from reconciler.manifests import limits
from reconciler.manifests.faults import Faults, Place
from reconciler.manifests.text import read_text, tidy

Row = tuple[int, list[str]]
"""A line number and its cells."""
_Point = dict[str, str]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*(e[-+]?[0-9]+)?", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+(e[-+]?[0-9]+)?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!)")
_NO_VALUE = re.compile(r"[-–:]*|\([^\W\d]{1,6}\)|\[[^\W\d]{1,6}\]")
_UNICODE_LETTER = re.compile("[^\x00-\x7f\udc80-\udcff]")
_WINDOWS_LETTERS = dict(enumerate(bytes(range(0x80, 0x100)).decode("cp1252", "surrogateescape"), 0xDC80))
_LAYOUT = "The first row must name the columns, and each other row must be one point: remove titles, notes and totals."


class _Bad(Exception):
    """A line, a message and a fix."""


def read_rows(file: str, content: bytes, faults: Faults, keys: Collection[str] = ()) -> list[tuple[int, _Point]]:
    """Each row's line, and its cells by column. There are none only if a fault was reported.

    Given `keys`, the cells of other columns are left for whoever reads them to check.
    """
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        faults.error(Place(file), "This is a workbook, not text.", "Export the sheet as CSV or TSV.")
        return []
    if (text := read_text(file, content, faults)) is None:
        return []
    if (text := tidy(file, _with_windows_letters(file, text, faults), faults)) is None:
        return []
    try:
        delimiter, text = _delimiter(file, text.rstrip("\x1a"))
        return _points(file, _rows(text, delimiter), delimiter, faults, {key.casefold() for key in keys})
    except _Bad as bad:
        faults.error(Place(file, bad.args[0]), *bad.args[1:])
        return []


def _with_windows_letters(file: str, text: str, faults: Faults) -> str:
    """Excel's plain CSV is Windows-1252. Beside letters that are UTF-8, a stray byte is damage, and stays."""
    if text.isascii() or _UNICODE_LETTER.search(text):
        return text
    fix = "If its accented letters come out wrong, save it as UTF-8."
    faults.warn(Place(file), "The table is not UTF-8, so it is read as Windows-1252.", fix)
    return text.translate(_WINDOWS_LETTERS)


def _delimiter(file: str, text: str) -> tuple[str, str]:
    """The header shows it, whatever the extension says: half the world's spreadsheets write CSV with semicolons."""
    if hint := re.match(r'"?sep=([^\n"])"?[,;\t]*(?=\n)', text, re.IGNORECASE):
        return hint[1], text[hint.end() :]
    lines = re.sub(r'"[^"]*"', "", text[:100_000]).lstrip().split("\n")
    header = next((line for line in lines[:5] if re.search(r"[\t,;|]", line)), "")  # Past any title.
    usual = "," if file.lower().endswith(".csv") else "\t"
    if usual == "\t" and "\t" not in text and not re.search("[,;|]", lines[0]) and " " not in lines[0].strip():
        return usual, text  # One column, whose cells may hold anything.
    return "\t" if "\t" in header else max(usual + ",;|", key=header.count), text


def _rows(text: str, delimiter: str) -> list[Row]:
    # Spaces after a closing quote are padding, which the strict reader would refuse.
    text = re.sub(rf'(?m)((?:^|{re.escape(delimiter)}) *+"(?:[^"]|"")*+") *', r"\1", text) if '" ' in text else text
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip().strip("\u200b\ufeff") for cell in cells]):
                rows.append((line, cells))
            if len(rows) > limits.MEMBERS + 1:
                raise _Bad(line, f"The table passes the limit of {limits.MEMBERS:,} members.", limits.FEWER)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _Bad(
            line, f"This row cannot be read: {error}.", 'Close its quotes, and double a " inside them.'
        ) from None
    return rows


def _points(file: str, rows: list[Row], delimiter: str, faults: Faults, keys: set[str]) -> list[tuple[int, _Point]]:
    if len(rows) < 2:
        raise _Bad(1, "The table has no rows below its header.", "Add some, or remove the manifest to drop its jobs.")
    (first, header), *body = rows
    columns = {name: index for index, name in enumerate(header) if name}
    _check_header(first, header)
    needed = max(columns.values()) + 1
    points = []
    for line, cells in body:
        if len(cells) < needed:
            raise _Bad(line, f"This row has {len(cells)} cells, and the header on line {first} has {needed}.", _LAYOUT)
        point = {name: cells[index] for name, index in columns.items()}
        if sum(map(bool, cells)) > sum(map(bool, point.values())):
            message = f"This row has a value in a column that line {first} does not name."
            raise _Bad(line, message, f"{_LAYOUT} Quote a cell that holds {delimiter!r}.")
        if all(name == value for name, value in point.items()):
            raise _Bad(line, "This row repeats the header.", "Delete it.")
        _check_is_a_point(Place(file, line), point, faults)
        checked = {name: value for name, value in point.items() if name.casefold() in keys} if keys else point
        _check_cells(Place(file, line), checked, delimiter, faults)
        points.append((line, point))
    return points


def _check_header(line: int, header: list[str]) -> None:
    seen: set[str] = set()
    for name in filter(None, header):
        if name in seen:
            raise _Bad(line, f"Two columns are named `{name}`.", "Rename one.")
        if _CONTROL.search(name):
            raise _Bad(line, f"The column name {name!r} holds a line break or a control character.", "Remove it.")
        if _NUMBER.fullmatch(name) or (name.startswith(("# ", "```")) and not seen):
            raise _Bad(line, f"`{name}` does not look like a column's name.", _LAYOUT)
        seen.add(name)


def _check_is_a_point(place: Place, point: dict[str, str], faults: Faults) -> None:
    first, *rest = point.values()
    if rest and all(map(_NO_VALUE.fullmatch, point.values())):
        faults.error(place, "This row holds only dashes or units.", "Delete it.")
    elif first.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(first):
        faults.error(place, "This row starts with `#`, but a table has no comments.", "Delete the row or the `#`.")
    elif re.fullmatch(r"(grand |sub)?totals?:?", first, re.IGNORECASE) and rest and all(map(_is_sum, rest)):
        faults.error(place, f"`{first}` looks like a row of totals.", "Delete it, or name the point otherwise.")
    elif len(rest) > 1 and not any(rest):
        faults.warn(place, f"`{first}` looks like a note, and is read as a point.", _LAYOUT)


def _check_cells(place: Place, point: dict[str, str], delimiter: str, faults: Faults) -> None:
    for name, value in point.items():
        if fault := cell_fault(name, value):
            faults.error(place, *fault)
        elif delimiter == ";" and _DECIMAL_COMMA.fullmatch(value):
            fix = "Jobs get the text as it is: if it is a number, export with a decimal point."
            faults.warn(Place(place.file), f"`{name}` seems to have a decimal comma: {value}.", fix)


def cell_fault(name: str, value: str) -> tuple[str, str] | None:
    """A message and a fix."""
    if _CONTROL.search(value):
        return f"`{name}` holds a line break or a control character: {value!r}.", "Remove it."
    if _SPREADSHEET_ERROR.fullmatch(value):
        return f"`{name}` is the spreadsheet error {value}.", "Mend the formula, and export again."
    return None


def _is_sum(cell: str) -> bool:
    return not cell or _NUMBER.fullmatch(cell) is not None
