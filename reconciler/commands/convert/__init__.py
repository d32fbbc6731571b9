"""convert: from an sbatch script to a manifest that queues the same job. It needs no project and no cluster."""

import os
from collections.abc import Sequence
from pathlib import Path

from reconciler.commands.convert.conversion import Conversion, convert
from reconciler.errors import Permanent
from reconciler.manifests.limits import SCRIPT_BYTES
from reconciler.manifests.options import OPTION_OF
from reconciler.manifests.text import decode, tidy_script
from reconciler.workspace.project import find_root


def convert_file(here: Path, script: Path, args: Sequence[str], workdir: str, keep_script: bool) -> Conversion:
    """`script` is as the user gave it, in the folder `here`."""
    try:
        root = find_root(here)
    except Permanent:
        root = here.resolve()
    path, text = os.path.relpath((here / script).resolve(), root), _text(here / script)
    keys = {option: key for key, option in OPTION_OF.items()}
    converted = convert(path, tidy_script(text), keys, args, workdir, keep_script)
    if converted.refers and path.startswith("../"):
        raise Permanent(f"The manifest must name {script}, which lies outside {root}.", "Copy it there first.")
    if "\ufffd" in text:
        damaged = f"{script} seems damaged: look for the replacement character U+FFFD in it."
        return converted._replace(notes=[damaged, *converted.notes])
    return converted


def save(converted: Conversion, here: Path, out: Path) -> None:
    if os.path.lexists(here / out):
        raise Permanent(f"{out} is there already, and was left as it is.", "Name a new file.")
    (here / out).parent.mkdir(parents=True, exist_ok=True)
    (here / out).write_text(converted.manifest, encoding="utf-8")


def _text(script: Path) -> str:
    with script.open("rb") as file:
        content = file.read(SCRIPT_BYTES + 1)
    if len(content) > SCRIPT_BYTES:
        raise Permanent(f"{script} is not a batch script: it is larger than sbatch takes.")
    text = decode(content, "replace")
    if "\0" in text:
        raise Permanent(f"{script} is not a batch script: it is binary.")
    return text
