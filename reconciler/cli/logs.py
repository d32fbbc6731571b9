"""logs: what jobs printed."""

from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import Clusters, Index, Labels, Number, States
from reconciler.cli.output import say_gaps
from reconciler.errors import Permanent, causes
from reconciler.views.faults import as_entries

if TYPE_CHECKING:
    from reconciler.commands.logs.reader import Stream

app = typer.Typer()


@app.command(
    epilog=options.example("logs -f train", "logs 4711_3", "logs sweep --state failed --stderr -n 10"),
    rich_help_panel="Seeing",
)
def logs(
    context: typer.Context,
    jobs: options.JobsOrIds = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on, across attempts, until the job ends.")] = False,
    attempt: Number = None,
    index: Index = None,
    stdout: Annotated[bool, typer.Option("--stdout", help="Only stdout.")] = False,
    stderr: Annotated[bool, typer.Option("--stderr", help="Only stderr, on stdout.")] = False,
    tail: Annotated[int | None, typer.Option("--tail", "-n", metavar="N", min=0, help="Only the last N lines.")] = None,
    label: Labels = None,
    cluster: Clusters = None,
    state: States = None,
) -> None:
    """Print a job's stdout and stderr, or those of several, each line with its job's name."""
    from reconciler.cli.log_output import LogOutput
    from reconciler.commands.logs.choice import afresh, choose
    from reconciler.commands.logs.follow import Follower
    from reconciler.commands.logs.reader import Reader
    from reconciler.commands.logs.show import show
    from reconciler.commands.lookup import Known

    if not (jobs or label or cluster or state):
        raise Permanent("Whose logs?", "Name a job, a sweep or a Slurm id, or select some, as by --state failed.")
    workspace = options.workspace(context)
    selection = options.selection(jobs, label, cluster, states=state)
    known = Known(workspace, archived=attempt is not None)
    choices = choose(workspace, known, selection, index, attempt)
    streams: list[Stream] = ["stdout", "stderr"] if stdout == stderr else ["stdout" if stdout else "stderr"]
    with closing(LogOutput(with_names=len(choices) > 1, apart=not (stdout or stderr))) as output:
        (history, number), *others = choices
        if not others and (label or state or number != attempt):
            output.tell(f"This is attempt {number} of {history.name}." if number else f"This is {history.name}.")
        if number != attempt and len({each.history.cluster for each in choices}) > 1:
            output.tell("These jobs are on several clusters, each with ids of its own. --cluster picks one.")
        reader = Reader(workspace, streams, tail, output)
        if follow:
            with suppress(KeyboardInterrupt):
                Follower(reader, choices).follow(partial(afresh, workspace))
        else:
            show(reader, choices)
    if others or label or state:  # More may match where nobody could look.
        unread = {name: error for name, error in known.failures.items() if selection.holds_cluster(name)}
        raise typer.Exit(say_gaps(causes(unread), as_entries(workspace.project.faults) if label else ()))
