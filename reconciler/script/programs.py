"""The shell programs that run inside jobs. They are stored by content, so an upgrade never changes a queued job's."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Literal

from reconciler.model.layout import Layout

Program = Literal["wrapper", "task", "expose", "container", "inside"]


@cache
def text(program: Program) -> bytes:
    """The program as one file: Slurm runs a copy of it, far from anything that it could source."""
    return _inlined(f"{program}.sh")


def _inlined(name: str) -> bytes:
    source = (Path(__file__).parent / name).read_bytes()
    return re.sub(rb"(?m)^source (\w+\.sh)$", lambda found: _inlined(found[1].decode()), source)


@cache
def path(program: Program, layout: Layout) -> str:
    return f"{layout.root}/bin/{program}-{hashlib.sha256(text(program)).hexdigest()[:12]}.sh"
