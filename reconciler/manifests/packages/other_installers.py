"""Warns of commands that would change an environment under other jobs, or leave it for another."""

import re
from functools import lru_cache

from reconciler.manifests.layers import Origin
from reconciler.model.job import Work

_COMMAND = r"(?:^|[;&|(]|\bthen\b|\bdo\b)\s*"
_INSTALLS = (
    r"(?:uv |python3? -m )?pip3? (?:un)?install|uv (?:sync|add|remove|pip sync)|(?:conda|(?:micro)?mamba) install"
)
_LEAVES = r"(?:conda|(?:micro)?mamba|source) activate|(?:source|\.) \S*bin/activate"
_FOUND = re.compile(rf"{_COMMAND}(?:(?P<installs>{_INSTALLS})\b(?!.* (?:--target|-t)\b)|(?P<leaves>{_LEAVES})\b)")


def warn_of_other_installers(work: Work, origin: Origin) -> None:
    script = work.script.content.decode(errors="replace") if work.script else ""
    for key, commands in (("setup", work.setup), ("run", work.run), ("script", script)):
        if not (found := _first_in(commands)):
            continue
        if found["leaves"]:
            message = f"`{found['leaves']}` leaves the environment of `packages`, which is active already."
            origin.faults.warn(origin.place(key), message, "Remove it, or set `packages: null`.")
        else:
            message = f"`{found['installs']}` may change the environment of `packages`, which other jobs share."
            origin.faults.warn(origin.place(key), message, "Remove it, and list the packages in their file.")
        return


@lru_cache(maxsize=16)
def _first_in(commands: str) -> re.Match[str] | None:
    lines = (line for line in commands.splitlines() if not line.lstrip().startswith("#"))
    return next(filter(None, map(_FOUND.search, lines)), None)
