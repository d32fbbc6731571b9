"""convert: from an sbatch script to a manifest."""

import os
from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import say
from reconciler.errors import Permanent

app = typer.Typer()


@app.command(
    epilog=options.example("convert train.sbatch --workdir /scratch/me/run --out jobs/train.yaml"),
    rich_help_panel="Getting started",
)
def convert(
    context: typer.Context,
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="What you give to sbatch.")],
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARG...]", help="The script's arguments.")] = None,
    workdir: Annotated[str, typer.Option(metavar="DIR", help="Where on the cluster you run sbatch.")] = "",
    keep_script: Annotated[bool, typer.Option("--keep-script", help="Name the file; do not copy its text.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write this new file, not to stdout.")] = None,
) -> None:
    """Turn an sbatch script into a manifest that queues the same job. It needs no project and no cluster."""
    from reconciler.manifests.options import OPTION_OF
    from reconciler.views import conversion
    from reconciler.workspace.project import find_root

    here: Path = context.obj.folder
    try:
        root = find_root(here)
    except Permanent:
        root = here.resolve()
    path = os.path.relpath((here / script).resolve(), root)
    keys = {option: key for key, option in OPTION_OF.items()}
    converted = conversion.convert(path, _text(here / script), keys, args or (), workdir, keep_script)
    if converted.refers and path.startswith("../"):
        raise Permanent(f"The manifest must name {script}, which lies outside {root}.", "Copy it there first.")
    if out and os.path.lexists(here / out):
        raise Permanent(f"{out} is there already, and was left as it is.", "Name a new file.")
    if out:
        (here / out).parent.mkdir(parents=True, exist_ok=True)
        (here / out).write_text(converted.manifest, encoding="utf-8")
    else:
        print(converted.manifest, end="", flush=True)
    for note in converted.notes:
        say(note, "warning")
    say(f"If this job is running already, `reconciler adopt {converted.name} SLURM_ID` takes it over.", "note")


def _text(script: Path) -> str:
    from reconciler.manifests.limits import SCRIPT_BYTES
    from reconciler.manifests.text import decode, tidy_script

    with script.open("rb") as file:
        content = file.read(SCRIPT_BYTES + 1)
    if len(content) > SCRIPT_BYTES:
        raise Permanent(f"{script} is not a batch script: it is larger than sbatch takes.")
    text = decode(content, "replace")
    if "\0" in text:
        raise Permanent(f"{script} is not a batch script: it is binary.")
    if "\ufffd" in text:
        say(f"{script} seems damaged: look for the replacement character U+FFFD in it.", "warning")
    return tidy_script(text)
