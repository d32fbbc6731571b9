"""The settings that tell `pack.sh` how the attempts of one token are shared out among packs and lanes."""

import re

from reconciler.model.attempt import Attempt
from reconciler.model.layout import Layout
from reconciler.script import programs
from reconciler.script.programs import Program
from reconciler.slurm import packs
from reconciler.slurm.options import arguments

PROGRAMS: tuple[Program, ...] = ("pack_batch", "pack", "steps")


def settings(attempt: Attempt, recipes: str, slots: int, layout: Layout) -> dict[str, str | list[str]]:
    """`slots` counts all the attempts of the token, also those that `recipes` lacks: their pack must not succeed."""
    options = attempt.options
    return {
        "recipes": recipes,
        **{program: programs.path(program, layout) for program in ("pack", "steps")},
        "slots": str(slots),
        "size": str(attempt.pack_size),
        "lanes": str(attempt.lanes),
        "seconds": str(packs.seconds_of(options) or ""),
        "pack_seconds": str(packs.pack_seconds(options, attempt.pack_size, attempt.lanes) or ""),
        "warning": _warning(options.get("signal", "")),
        "share": arguments(packs.lane(options)),
        "told_share": [f"{name}={value}" for name, value in packs.variables(options).items()],
    }


def _warning(signal: str) -> str:
    """sbatch's `--signal` as NAME@SECONDS."""
    found = re.fullmatch(r"B:(?:SIG)?(\w+)(?:@([0-9]+))?", signal.upper())
    return f"{found[1]}@{int(found[2] or 60)}" if found else ""
