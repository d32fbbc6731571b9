"""A table that fits a terminal of any width."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from reconciler.views import escape

_NARROWEST = 30


def fitted(headings: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]], width: int) -> RenderableType:
    """The second column takes the row's style, and the last wraps.

    Where that leaves the last no room it goes below its row, and where even the others do not fit, rows become lists.
    """
    texts = [[Text(escape.line(cell), style * (n == 1)) for n, cell in enumerate(cells)] for style, cells in rows]
    *fixed, last = (max([len(heading), *(row[n].cell_len for row in texts)]) for n, heading in enumerate(headings))
    taken = sum(fixed) + 2 * len(fixed)
    if taken - 2 > width:
        return _as_lists(headings, texts)
    if taken + min(last, _NARROWEST) > width:
        return _with_last_below([[Text(heading, "bold") for heading in headings[:-1]] + [Text()], *texts], fixed)
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for n, heading in enumerate(headings):
        grid.add_column(heading, overflow="fold", no_wrap=n < len(fixed))
    for row in texts:
        grid.add_row(*row)
    return grid


def _with_last_below(rows: Sequence[Sequence[Text]], widths: Sequence[int]) -> RenderableType:
    entries: list[RenderableType] = []
    for *cells, note in rows:
        for cell, width in zip(cells, widths, strict=True):
            cell.align("left", width)
        entries += [Text("  ").join(cells), *([Padding.indent(note, 2)] if note else [])]
    return Group(*entries)


def _as_lists(headings: Sequence[str], rows: Sequence[Sequence[Text]]) -> RenderableType:
    entries: list[RenderableType] = []
    for name, state, *middle, note in rows:
        labelled = (f"{label.lower()} {cell}" for label, cell in zip(headings[2:], middle, strict=False) if cell)
        entries.append(Text("  ").join([name, state]))
        entries += [Padding.indent(part, 2) for part in (Text(", ".join(labelled), "dim"), note) if part]
    return Group(*entries)
