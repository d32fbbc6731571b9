"""Shows how far work that lasts has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from reconciler.cli.output import say
from reconciler.views.amounts import size

if TYPE_CHECKING:
    from reconciler.engine.ports import Progress

_PAUSE = 2
"""Seconds between plain lines."""


@contextmanager
def progress(doing: str = "Submitting") -> Iterator["Progress"]:
    """A bar on a terminal, and elsewhere a plain line every few seconds."""
    tell = _now_and_then()
    bars: dict[str, int] = {}

    def lines(cluster: str, done: int, total: int) -> None:
        if done < total:
            tell(f"{doing} on {cluster}: {done:,} of {total:,}")

    if not sys.stderr.isatty():
        yield lines
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    display = Progress(*columns, console=Console(stderr=True), transient=True)
    with ExitStack() as shown:

        def bar(cluster: str, done: int, total: int) -> None:
            if not bars:
                shown.enter_context(display)  # Not sooner, as a login may have questions to ask.
            if cluster not in bars:
                bars[cluster] = display.add_task(f"{doing} on {cluster}")
            display.update(TaskID(bars[cluster]), completed=done, total=total)

        yield bar


@contextmanager
def transfer(total: int) -> Iterator[Callable[[int], None]]:
    """As `progress`, for a download of about `total` bytes. It is told how many more have come."""
    tell, done = _now_and_then(), 0

    def lines(more: int) -> None:
        nonlocal done
        done += more
        tell(f"Fetching: {size(done)} of {size(total)}")

    if not sys.stderr.isatty():
        yield lines
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    columns = "Fetching", BarColumn(), DownloadColumn(binary_units=True), TransferSpeedColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        yield partial(display.advance, display.add_task("", total=total))


def _now_and_then() -> Callable[[str], None]:
    """Says a message only if a pause has passed since the start, or since the last that it said."""
    last = time.monotonic()

    def tell(message: str) -> None:
        nonlocal last
        if time.monotonic() - last > _PAUSE:
            last = time.monotonic()
            say(message)

    return tell
