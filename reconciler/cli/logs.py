"""logs: what a job printed."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Index, Job, Number
from reconciler.cli.output import say
from reconciler.views.log_text import LogText

app = typer.Typer()


@app.command(epilog=options.example("logs -f train", "logs align --index 3 --stderr"), rich_help_panel="Seeing")
def logs(
    context: typer.Context,
    name: Job,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on, across attempts, until the job ends.")] = False,
    attempt: Number = None,
    index: Index = None,
    stderr: Annotated[bool, typer.Option("--stderr", help="Show stderr instead of stdout.")] = False,
    tail: Annotated[int | None, typer.Option("--tail", "-n", metavar="N", min=0, help="Only the last N lines.")] = None,
) -> None:
    """Print a job's log."""
    from reconciler.commands import access, lookup

    workspace = options.workspace(context)
    history = lookup.history(workspace, name, index, archived=attempt is not None)
    with _stdout() as sink:
        reader = access.log_reader(workspace, history.cluster, stderr, tail, sink, lambda note: say(note, "note"))
        if not follow:
            reader.show(history, attempt)
            return
        with suppress(KeyboardInterrupt):
            reader.follow(history, lambda: lookup.history(workspace, *history.member), attempt)


@contextmanager
def _stdout() -> Iterator[Callable[[bytes], None]]:
    """A pipe or a file gets the bytes as they are."""
    text = LogText(colour=not os.environ.get("NO_COLOR")) if sys.stdout.isatty() else None

    def write(data: bytes) -> None:
        if text:
            sys.stdout.write(text.feed(data))
        else:
            sys.stdout.buffer.write(data)
        sys.stdout.flush()

    try:
        yield write
    finally:
        if text:
            print(text.end(), end="", flush=True)
