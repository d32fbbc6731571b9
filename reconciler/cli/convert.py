"""convert: from an sbatch script to a manifest."""

from pathlib import Path
from typing import Annotated

import typer

from reconciler.cli import options
from reconciler.cli.output import say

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
    from reconciler.commands.convert import convert_file, save

    here: Path = context.obj.folder
    converted = convert_file(here, script, args or (), workdir, keep_script)
    if out:
        save(converted, here, out)
    else:
        print(converted.manifest, end="", flush=True)
    for note in converted.notes:
        say(note, "warning")
    say(f"If this job is running already, `reconciler adopt {converted.name} SLURM_ID` takes it over.", "note")
