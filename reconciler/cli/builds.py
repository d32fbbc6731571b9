"""Shows builds of `packages` while a command waits for them."""

import math
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from reconciler.cli.output import say
from reconciler.cli.progress import progress
from reconciler.model.plan import Report
from reconciler.model.request import Request
from reconciler.views import escape
from reconciler.views.environments import progress_line

if TYPE_CHECKING:
    from reconciler.workspace.workspace import Workspace

_QUIET = 3
"""Seconds between two lines of progress, at least."""


def after_builds(workspace: "Workspace", request: Request, report: Report) -> Report:
    """On a terminal it waits to the end, and elsewhere only briefly, so that a long build holds up no schedule."""
    if not any(each.state == "to build" for plan in report.plans for each in plan.environments):
        return report
    from reconciler.commands.builds import GRACE, follow_builds

    is_watched = sys.stderr.isatty()
    if is_watched:
        say("Waiting for packages. After Ctrl-C they are still built, and the next pass submits their jobs.", "note")
    with progress() as on_progress:
        return follow_builds(workspace, request, report, math.inf if is_watched else GRACE, teller(), on_progress)


def show_builds(workspace: "Workspace", report: Report, tell: Callable[[str], None]) -> None:
    for each in (each for plan in report.plans for each in plan.environments if each.state == "building"):
        tell(escape.redact(progress_line(each.path, each.build.log), workspace.secrets().values()))


def teller() -> Callable[[str], None]:
    """Says each line of progress once."""
    told: set[str] = set()
    last = -math.inf

    def tell(line: str) -> None:
        nonlocal last
        if line not in told and time.monotonic() - last >= _QUIET:
            told.add(line)
            last = time.monotonic()
            say(line, "note")

    return tell
