"""`reconciler sandbox`: a private Slurm on this machine."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.errors import Permanent

if TYPE_CHECKING:
    from reconciler.sandbox import Sandbox

app = typer.Typer(help="Run a private, real Slurm on this machine, to try manifests on.", no_args_is_help=True)

Folder = Annotated[
    Path | None,
    typer.Option(
        envvar="RECONCILER_SANDBOX",
        help="Where the sandbox keeps everything.",
        show_default="/tmp/reconciler-sandbox-UID",
    ),
]


@app.command(epilog="Example: reconciler sandbox up --accounting --set MinJobAge=10")
def up(
    folder: Folder = None,
    ssh: Annotated[bool, typer.Option(help="Start sshd, as a login node.")] = True,
    accounting: Annotated[bool, typer.Option("--accounting", help="Start slurmdbd and MariaDB, for sacct.")] = False,
    rest: Annotated[bool, typer.Option("--rest", help="Start slurmrestd, with JWT.")] = False,
    account: Annotated[str | None, typer.Option(help="As root: run jobs and logins as this Unix user.")] = None,
    shell: Annotated[str, typer.Option(help="The login shell over SSH.")] = "bash",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a line of slurm.conf.")
    ] = None,
) -> None:
    """Start the sandbox, and print how to use it."""
    from reconciler.sandbox import Sandbox

    sandbox = Sandbox.up(
        folder or _default_folder(),
        ssh=ssh,
        accounting=accounting,
        rest=rest,
        account=account,
        shell=shell,
        settings=dict(map(_setting, settings or ())),
    )
    typer.echo(_instructions(sandbox, ssh=ssh, rest=rest, elsewhere=folder is not None))


@app.command(epilog="Example: reconciler sandbox down")
def down(folder: Folder = None) -> None:
    """End the sandbox's jobs and daemons, and delete its folder, with all that jobs left there."""
    from reconciler.sandbox import Sandbox

    folder = folder or _default_folder()
    if not folder.exists():
        typer.echo(f"There is no sandbox in {folder}.", err=True)
        return
    Sandbox.attach(folder).down()
    typer.echo(f"The sandbox is down, and {folder} is deleted.", err=True)


@app.command(epilog="Example: reconciler sandbox preempt 12")
def preempt(
    slurm_id: Annotated[str, typer.Argument(metavar="SLURM_ID", help="A running job, or an array's task such as 7_2.")],
    folder: Folder = None,
) -> None:
    """Have Slurm preempt a running job, for one of a higher tier."""
    from reconciler.sandbox import Sandbox

    Sandbox.attach(folder or _default_folder()).preempt(slurm_id)
    typer.echo(f"Slurm preempted job {slurm_id}.", err=True)


def _default_folder() -> Path:
    # Not under TMPDIR, which differs between shells and can be too long for a socket's path.
    return Path(f"/tmp/reconciler-sandbox-{os.geteuid()}")


def _setting(line: str) -> tuple[str, str]:
    names_a_thing = line.lower().startswith(("nodename=", "partitionname="))
    key, _, value = line.partition(" " if names_a_thing else "=")
    if not key or not value:
        raise Permanent(f"--set {line!r} is no line of slurm.conf.", "Write it as KEY=VALUE, such as MinJobAge=10.")
    return key, value


def _instructions(sandbox: "Sandbox", *, ssh: bool, rest: bool, elsewhere: bool) -> str:
    """A shell script, so that it can be read or given to `eval`."""
    lines = ["# The sandbox is up. For sinfo, squeue and `transport: local`, run:"]
    lines += [f"export {name}={value}" for name, value in sandbox.env.items()]
    if elsewhere:
        lines.append(f"export RECONCILER_SANDBOX={sandbox.folder}")
    if rest:
        lines += [f"# slurmrestd is at {sandbox.rest_url}. For a token of {sandbox.user}'s, run:"]
        lines += [f"#   export $(scontrol token username={sandbox.user})"]
    if ssh:
        cluster = ["host: sandbox", f"ssh_config: {sandbox.ssh_config}"]
    else:
        cluster = ["transport: local", f"root: {sandbox.home}/.reconciler"]
    lines += [
        "#",
        "# In reconciler.yaml:",
        "#   clusters:",
        "#     main:",
        *(f"#       {line}" for line in cluster),
        "#",
    ]
    if ssh:
        lines.append(f"# Log in:        ssh -F {sandbox.ssh_config} sandbox")
    lines += ["# Preempt a job: reconciler sandbox preempt SLURM_ID", "# Remove it all: reconciler sandbox down"]
    return "\n".join(lines)
