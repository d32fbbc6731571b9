"""The entry point: global options, the list of commands, and how errors become exit codes."""

import gc as collector
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from reconciler.cli.options import ExitWith, Globals, example
from reconciler.cli.output import say
from reconciler.errors import Invalid, ReconcilerError

_MODULES = {
    **dict.fromkeys(("plan", "apply"), "planning"),
    **{name: name for name in ("reconcile", "ci")},
    **dict.fromkeys(("validate", "render", "schema"), "offline"),
    **{name: name for name in ("status", "logs", "results", "history")},
    **dict.fromkeys(("shell", "fetch"), "access"),
    **{name: name for name in ("report", "usage", "nodes")},
    **dict.fromkeys(("retry", "cancel"), "orders"),
    **{name: name for name in ("gc", "init", "doctor", "convert", "adopt", "controller", "ledger", "sandbox")},
}
"""The module of each command, in the order of `--help`."""

_GROUPS: dict[str, dict[str, Any]] = {
    "controller": {"name": "controller", "rich_help_panel": "The loop"},
    "ledger": {"name": "ledger", "rich_help_panel": "Fixing"},
    "sandbox": {"name": "sandbox", "rich_help_panel": "Getting started", "epilog": example("sandbox up")},
}
_GLOBAL_OPTIONS = "-C", "--project", "--config-from"


def app_for(arguments: Sequence[str] = ()) -> typer.Typer:
    """With just the command that the arguments name, as the others would slow its start. Otherwise with all."""
    app = typer.Typer(
        help="GitOps for Slurm: keep a cluster's jobs equal to the manifests in a repository.",
        epilog=example("plan"),
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_globals)
    named = _MODULES.get(_command_in(arguments))
    for module in [named] if named else dict.fromkeys(_MODULES.values()):
        app.add_typer(import_module(f"reconciler.cli.{module}").app, **_GROUPS.get(module, {}))
    return app


def _command_in(arguments: Sequence[str]) -> str:
    """The first word after the global options and their values."""
    return next((word for word in arguments[::2] if word not in _GLOBAL_OPTIONS), "")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"reconciler {version('slurm-reconciler')}")
        raise typer.Exit


def _globals(
    context: typer.Context,
    folder: Annotated[Path, typer.Option("-C", metavar="DIR", help="Act as if started in DIR.")] = Path(),
    project: Annotated[str, typer.Option(metavar="NAME", help="Use a namespace of this name instead.")] = "",
    config_from: Annotated[
        str, typer.Option(metavar="REF", help="Take reconciler.yaml and the policy from this trusted commit.")
    ] = "",
    version: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Show it.")] = False,
) -> None:
    context.obj = Globals(folder, project, config_from)
    context.call_on_close(sys.stdout.flush)  # While a closed pipe can still be caught.


def main() -> None:
    # A pass builds a great many small objects and hardly a cycle, so frequent collections would only cost time.
    # The commands that go on for days collect between their passes.
    collector.set_threshold(10_000_000, 50)
    sys.setswitchinterval(0.001)  # A login in the background takes many short turns, and would wait 5 ms for each.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app_for(sys.argv[1:])(prog_name="reconciler")
    except SystemExit as leaving:
        if (option := getattr(leaving.__context__, "option_name", "")) in _GLOBAL_OPTIONS:
            say(f"{option} goes before the command: reconciler {option} VALUE COMMAND.")
        # Typer exits 2 on a mistake in usage, and to a script 2 means that changes are pending.
        sys.exit(1 if leaving.code == 2 else leaving.code)
    except ExitWith as leaving:
        sys.exit(leaving.code)
    except Invalid as error:
        say(f"{error}\nThe project is not valid, so nothing was done.", "fault")
        sys.exit(1)
    except ReconcilerError as error:
        say(f"Error: {error.cause}", "fault")
        if error.fix:
            say(error.fix)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains as it flushes.
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename or 'a file'}: {error.strerror or error}", "fault")
        sys.exit(1)
    finally:
        collector.freeze()  # Spares the last collection, of everything, as Python exits.
