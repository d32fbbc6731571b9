"""Commands for the controller, which makes passes on the cluster with nobody logged in."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli import options
from reconciler.cli.options import AsFormat, Clusters, Format
from reconciler.cli.output import say, show, show_json
from reconciler.errors import Permanent
from reconciler.slurm.units import parse_duration
from reconciler.views.amounts import duration
from reconciler.views.controller import controller_lines
from reconciler.views.lines import Line

if TYPE_CHECKING:
    from reconciler.commands.controller.install import Installed

app = typer.Typer(
    help="Have Slurm itself make the passes, where nothing can log in unattended.",
    epilog=options.example("controller install --repo git@github.com:lab/vision.git --ref main --every 10m"),
    no_args_is_help=True,
)

Cluster = Annotated[str, typer.Option("--cluster", metavar="NAME", help="Which, if the project has several.")]

_LONGEST = 7 * 24 * 3600


@app.command(epilog=options.example("controller install --repo git@github.com:lab/vision.git --ref main --every 10m"))
def install(
    context: typer.Context,
    repo: Annotated[str, typer.Option(metavar="URL", help="Or a path on the cluster. By default, origin.")] = "",
    ref: Annotated[str, typer.Option(metavar="BRANCH", help="The branch to follow, if not the default one.")] = "",
    every: Annotated[str, typer.Option(metavar="TIME", help="From one pass to the next.")] = "10m",
    command: Annotated[str, typer.Option(metavar="PATH", help="A reconciler on the cluster, not a new copy.")] = "",
    scrontab: Annotated[bool, typer.Option("--scrontab", help="Recur by scrontab, not by a chain of jobs.")] = False,
    cluster: Cluster = "",
) -> None:
    """Start the controller, or upgrade it. It takes the jobs' secrets and RECONCILER_WEBHOOK_URL from here."""
    from reconciler.commands.controller.install import Order, install, the_cluster

    order, workspace = Order(repo, ref, _interval(every), command, scrontab), options.workspace(context)
    installed = install(workspace, the_cluster(workspace, cluster), order, lambda step: say(step, "note"))
    show(_account(installed, workspace.config.ledger == "git"))


@app.command(epilog=options.example("controller status --format json"))
def status(context: typer.Context, cluster: Clusters = None, form: AsFormat = Format.text) -> None:
    """Show when the controller last ran, at which commit, and whether it is late, failing or dead."""
    from reconciler.commands.controller.install import the_cluster
    from reconciler.commands.controller.status import look_at

    workspace = options.workspace(context)
    found = {name: look_at(workspace, the_cluster(workspace, name)) for name in cluster or workspace.config.clusters}
    if form is Format.json:
        show_json({"version": 1, "controllers": list(filter(None, found.values()))})
        return
    for name, each in found.items():
        if each:
            by = " by scrontab" if each["scrontab"] else ""
            follows = f"  It follows {each['ref']} of {each['repo']}, every {duration(each['every'])}{by}."
            show([*controller_lines(each), Line(follows + (f" Job {each['slurm_id']}." if each["slurm_id"] else ""))])
        else:
            show([Line(f"No controller is installed on {name}.")])


@app.command(epilog=options.example("controller logs -n 20"))
def logs(
    context: typer.Context,
    lines: Annotated[int, typer.Option("-n", metavar="N", min=0, help="How many of the last lines.")] = 200,
    cluster: Cluster = "",
) -> None:
    """Show what its latest passes did."""
    from reconciler.commands.controller.install import own_controller, the_cluster

    workspace = options.workspace(context)
    controller, _ = own_controller(workspace, name := the_cluster(workspace, cluster))
    if not controller.traces():
        raise Permanent(f"No controller is installed on {name}.", "`reconciler controller install` starts one.")
    show(map(Line, controller.log(lines).splitlines()))


@app.command(epilog=options.example("controller remove"))
def remove(context: typer.Context, cluster: Cluster = "") -> None:
    """End the controller, and delete its key, secrets and log. The project's jobs go on."""
    from reconciler.commands.controller.install import remove, the_cluster

    workspace = options.workspace(context)
    if remove(workspace, name := the_cluster(workspace, cluster)):
        say(f"The controller on {name} is removed. If the repository has its deploy key, delete that too.")
    else:
        say(f"No controller is installed on {name}.")


@app.command("pass", hidden=True, epilog=options.example("controller pass FOLDER"))
def one_pass(folder: Path) -> None:
    """What the controller's job runs."""
    from reconciler.cli.controller_log import ControllerLog
    from reconciler.commands.controller.one_pass import Turn

    Turn(folder, ControllerLog()).take()


def _interval(text: str) -> int:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise Permanent(f"--every: {error}.") from None
    if not seconds or seconds > _LONGEST:
        raise Permanent(f"--every {text} is no interval for passes.", "Write from 1s to 7d, such as 10m.")
    return seconds


def _account(installed: "Installed", writes: bool) -> Iterator[Line]:
    each, done = installed.installation, "upgraded" if installed.was_there else "installed"
    follows = f"It follows {each.ref} of {each.repo}, every {duration(each.every)}."
    yield Line(f"The controller on {each.cluster} is {done}. {follows}", "added")
    if installed.secrets:
        yield Line(f"It was given {', '.join(installed.secrets)}.")
    if installed.unset_secrets:
        kept = "It keeps any value that it had." if installed.was_there else "Jobs that need them wait."
        yield Line(f"Not set here: {', '.join(installed.unset_secrets)}. {kept}", "warning")
    if installed.host_keys:
        yield Line(f"It trusts the remote's host key {', '.join(installed.host_keys)}. Check that with the service.")
    if installed.unreachable:
        yield Line(f"It cannot fetch yet, and tries again with each pass: {installed.unreachable}", "warning")
    if installed.deploy_key:
        access = "with write access, for the ledger" if writes else "which may be read-only"
        yield Line(f"Give the repository this deploy key, {access}:")
        yield Line(installed.deploy_key)
