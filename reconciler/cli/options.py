"""The arguments and options that several commands share."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.errors import Permanent, ReconcilerError
from reconciler.model.request import Selection, states_named
from reconciler.slurm import ranges

if TYPE_CHECKING:
    from reconciler.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Globals:
    """The options before the command."""

    folder: Path
    project: str
    config_from: str


class ExitWith(Exception):
    """Ends the command with exactly this code, which `typer.Exit` does not do for 2."""

    def __init__(self, code: int) -> None:
        self.code = code


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


def workspace(context: typer.Context) -> "Workspace":
    """The project that the command is about. Its connections end with the command."""
    from reconciler.workspace.workspace import Workspace

    given: Globals = context.obj
    return context.with_resource(Workspace(given.folder, given.project, given.config_from))


def logging_in(context: typer.Context) -> "Workspace":
    """As `workspace`, with the logins under way. Call it before importing the command, which they can overlap with."""
    opened = workspace(context)
    opened.start_logins(may_fork=True)
    return opened


def job_names(context: typer.Context, incomplete: str) -> list[str]:
    """For the shell's completion, which must not run the policy, connect or complain."""
    from reconciler.workspace.project import find_root, load_project

    try:
        jobs = load_project(find_root(Path(context.find_root().params.get("folder") or ".")), policy=False).project.jobs
    except (ReconcilerError, OSError):
        return []
    return sorted({name for job in jobs for name in (job.manifest, job.name) if name.startswith(incomplete)})


def selection(
    jobs: list[str] | None,
    labels: list[str] | None,
    clusters: list[str] | None,
    with_needs: bool = False,
    states: list[str] | None = None,
) -> Selection:
    for label in labels or ():
        if "=" not in label:
            raise Permanent(f"--label {label} has no value.", "Write it as KEY=VALUE.")
    pairs = dict(label.split("=", 1) for label in labels or ())
    named = states_named(states or ())
    return Selection(tuple(jobs or ()), pairs, tuple(clusters or ()), with_needs=with_needs, states=named)


def indices(text: str) -> frozenset[int]:
    try:
        return frozenset(ranges.expand_within_limit(text) if text else ())
    except ValueError as error:
        raise Permanent(f"--index {text}: {error}.") from None


def example(*commands: str) -> str:
    """An epilog for `--help`."""
    return "\n\n".join(f"Example: reconciler {command}" for command in commands)


Job = Annotated[str, typer.Argument(metavar="JOB", help="A job's name.", autocompletion=job_names)]
Jobs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[JOB]...", help="Names, globs or KEY=VALUE of a matrix.", autocompletion=job_names),
]
JobsOrIds = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[JOB | SLURM_ID]...",
        help="Names, globs, KEY=VALUE of a matrix, or Slurm ids.",
        autocompletion=job_names,
    ),
]
Index = Annotated[int | None, typer.Option("--index", metavar="N", min=0, help="This index of an array.")]
Indices = Annotated[str, typer.Option("--index", metavar="RANGE", help="Only these indices of an array, as 0-9,12.")]
Number = Annotated[int | None, typer.Option("--attempt", metavar="N", min=1, help="This attempt, from 1.")]
Labels = Annotated[
    list[str] | None, typer.Option("--label", "-l", metavar="KEY=VALUE", help="Only jobs with this label.")
]
Clusters = Annotated[list[str] | None, typer.Option("--cluster", metavar="NAME", help="Only jobs of this cluster.")]
States = Annotated[
    list[str] | None,
    typer.Option("--state", metavar="STATE", help="Only jobs in this state, such as failed, or outdated."),
]
WithNeeds = Annotated[bool, typer.Option("--with-needs", help="Also all that the selected jobs need, near or far.")]
Unfold = Annotated[bool, typer.Option("--unfold", help="Show each point of a matrix on its own.")]
AsFormat = Annotated[Format, typer.Option("--format", help="JSON goes alone to stdout.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
AllowMassCancel = Annotated[
    bool, typer.Option("--allow-mass-cancel", help="Go ahead though many running jobs, or all jobs, would be ended.")
]
AllowMassRerun = Annotated[
    bool, typer.Option("--allow-mass-rerun", help="Go ahead though more than limits.max_rerun finished jobs run again.")
]
AllowRollback = Annotated[
    bool, typer.Option("--allow-rollback", help="Go ahead though this commit does not descend from the last applied.")
]
NewLedger = Annotated[
    bool, typer.Option("--new-ledger", help="Start afresh though the ledger is missing. Every job runs again.")
]
