"""Printing. Results go to stdout, and progress and messages to stderr. All text is escaped on its way out."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

import typer

from reconciler.cli.options import Format
from reconciler.errors import Permanent, Temporary
from reconciler.views import escape
from reconciler.views.faults import Fault, fault_lines
from reconciler.views.lines import Line

if TYPE_CHECKING:
    from rich.console import RenderableType

    from reconciler.views.plan_document import PlanDocument

Rows = Sequence[tuple[str, Sequence[str]]]
"""Each is a style's name and its cells."""

STYLES = {
    "submit": "bold green",
    "resubmit": "bold cyan",
    "update": "bold yellow",
    "rerun": "yellow",
    "replace": "bold magenta",
    "cancel": "bold red",
    "added": "green",
    "removed": "red",
    "note": "dim",
    "warning": "yellow",
    "fault": "red",
    "summary": "bold",
    "running": "cyan",
    "succeeded": "green",
    "ok": "green",
    "retrying": "yellow",
    "waiting": "yellow",
    **dict.fromkeys(("failed", "cancelled", "rejected", "blocked", "unknown"), "red"),
}


def show(lines: Iterable[Line], file: TextIO | None = None) -> None:
    file = file or sys.stdout
    if not file.isatty() and not os.environ.get("FORCE_COLOR"):
        file.writelines(f"{escape.line(line.text)}\n" for line in lines)
        file.flush()
        return
    from rich.console import Console
    from rich.text import Text

    texts = [Text(escape.line(line.text), style=STYLES.get(line.kind, "")) for line in lines]
    if texts:
        Console(file=file, soft_wrap=True).print(Text("\n").join(texts))


def say(message: str, kind: str = "") -> None:
    show((Line(text, kind) for text in message.split("\n")), sys.stderr)


def say_gaps(unreachable: Mapping[str, str], faults: Sequence[Fault]) -> int:
    """Tells what a command that shows jobs could not read, and gives its exit code."""
    for name, trouble in unreachable.items():
        say(f"Cluster {name} is left out: {trouble}", "fault")
    show(fault_lines(faults), sys.stderr)
    return Permanent.exit_code if faults else Temporary.exit_code if unreachable else 0


def show_json(document: object) -> None:
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None), flush=True)


def show_plan(document: "PlanDocument", form: Format, applied: bool = False, unfold: bool = False) -> None:
    from reconciler.views.plan_markdown import plan_markdown
    from reconciler.views.plan_text import plan_text

    if form is Format.json:
        show_json(document)
    elif form is Format.markdown:
        print(plan_markdown(document, applied, unfold), end="", flush=True)
    else:
        show(plan_text(document, applied, unfold))


def show_rows(headings: Sequence[str], rows: Rows, form: Format, file: TextIO | None = None) -> None:
    if form is not Format.markdown:
        show_table(headings, rows, file)
        return
    print(escape.table(headings, (cells for _, cells in rows)), file=file, flush=True)


def show_table(headings: Sequence[str], rows: Rows, file: TextIO | None = None) -> None:
    """Only a terminal wraps the cells; a pipe gets one line for each row."""
    file = file or sys.stdout
    if file.isatty():
        from rich.console import Console

        console = Console(file=file)
        console.print(table(headings, rows, console.width))
        return
    cells = [list(headings), *([escape.line(cell) for cell in row] for _, row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in cells)
    show((Line(text.rstrip()) for text in padded), file)


def table(headings: Sequence[str], rows: Rows, width: int) -> "RenderableType":
    from reconciler.cli.terminal_table import fitted

    return fitted(headings, [(STYLES.get(kind, ""), cells) for kind, cells in rows], width)


def confirm(question: str) -> None:
    """Returns only on a yes. An answer may also be piped in."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not answer:
        print(file=sys.stderr)
        raise Permanent("Nobody is there to answer, so nothing was done.", "Pass --yes to go ahead without asking.")
    if answer.strip().lower() not in ("y", "yes"):
        say("Nothing was done.")
        raise typer.Exit(1)
