"""The bash that builds an environment of `packages`, looks at one, and makes one active in a job."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal

from reconciler.model.layout import Layout
from reconciler.script.quoting import words

Program = Literal["activate", "build", "manage"]

_PARTS = {
    "activate": ("builds", "activate"),
    "build": ("pip_config", "pins", "uv", "conda", "build"),
    "manage": ("builds", "manage"),
}


@cache
def text(program: Program) -> bytes:
    parts = (Path(__file__).with_name(f"{part}.sh").read_bytes() for part in _PARTS[program])
    return b"#!/bin/bash\n" + b"\n".join(parts)


@cache
def path(program: Program, layout: Layout) -> str:
    """By content, so that an upgrade never changes what a queued job will run."""
    return f"{layout.root}/bin/{program}-{hashlib.sha256(text(program)).hexdigest()[:12]}.sh"


def activation(name: str, layout: Layout) -> str:
    """The line that makes an environment active, or else fails the job."""
    return f'__activation=$({words(in_a_job("activation", name, layout))}); eval "$__activation"'


def in_a_job(verb: Literal["check", "activation"], name: str, layout: Layout) -> list[str]:
    """With -p, bash reads no BASH_ENV, which might print."""
    return ["bash", "-p", path("activate", layout), verb, layout.environment_folder(name)]
