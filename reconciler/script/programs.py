"""The shell programs that run inside jobs. They are stored by content, so an upgrade never changes a queued job's."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from reconciler.model.layout import Layout

Program = Literal[
    "batch",
    "wrapper",
    "steps",
    "task",
    "expose",
    "container",
    "inside",
    "watchdog",
    "watched_task",
    "saves",
    "starting_over",
    "pack_batch",
    "pack",
]

OF_EVERY_JOB: tuple[Program, ...] = ("batch", "wrapper")

_BATCH_SCRIPTS: dict[Program, Program] = {"batch": "wrapper", "pack_batch": "pack"}
"""Each is `batch.sh`, which finds this program."""


@cache
def text(program: Program) -> bytes:
    """The program as one file, with each of its parts once."""
    if program in _BATCH_SCRIPTS:
        return "".join(_lines("batch.sh", set())).replace("@WRAPPER@", _name(_BATCH_SCRIPTS[program])).encode()
    return "".join(_lines(f"{program}.sh", set())).encode()


def _lines(name: str, included: set[str]) -> Iterator[str]:
    included.add(name)
    for line in (Path(__file__).parent / name).read_text().splitlines(keepends=True):
        if not (part := re.fullmatch(r"source (\w+\.sh)\n", line)):
            yield line
        elif part[1] not in included:
            yield from _lines(part[1], included)


@cache
def path(program: Program, layout: Layout) -> str:
    return f"{layout.root}/bin/{_name(program)}"


def _name(program: Program) -> str:
    return f"{program}-{hashlib.sha256(text(program)).hexdigest()[:12]}.sh"
