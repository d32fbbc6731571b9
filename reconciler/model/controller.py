"""The controller: a small Slurm job that queues its successor, fetches a branch and makes one pass."""

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Self

from reconciler.model.job import Options
from reconciler.model.layout import Layout

LONGEST_PASS = 6 * 3600
"""Seconds, for a job with no time limit."""


class _Stored:
    """Kept as JSON on the cluster, where another release may read it. So every field has a default."""

    def encode(self) -> bytes:
        return json.dumps({"format": 1, **asdict(self)}).encode()  # type: ignore[call-overload]

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        """None for a file that is missing or cut short."""
        try:
            stored = json.loads(data)
        except ValueError:
            return None
        return cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Installation(_Stored):
    cluster: str = ""
    repo: str = ""
    """Without credentials, which only the private clone has."""
    ref: str = ""
    folder: str = ""
    """Of the project, inside the repository."""
    namespace: str = ""
    """What `--project` was given."""
    every: int = 600
    """Seconds from the start of one pass to the start of the next."""
    scrontab: bool = False
    options: Options = field(default_factory=dict)
    """What its job asks of Slurm."""
    installed: int = 0
    time_limit: int = LONGEST_PASS
    """Of its job, in seconds."""


@dataclass(frozen=True)
class LastPass(_Stored):
    ended: int = 0
    commit: str = ""
    """The one that it applied or tended."""
    tended: bool = False
    """Whether that was the last good commit, in place of the branch's newest."""
    trouble: str = ""


@dataclass(frozen=True, slots=True)
class Traces:
    """What a controller has left on the cluster."""

    installation: Installation
    last: LastPass | None
    started: int
    """When its job last began, or 0."""
    exit_code: int | None
    """Of the pass that began then. None while that runs, or if its job was ended."""


def folder_of(layout: Layout) -> str:
    """Also the working directory of its jobs, by which they are known."""
    return f"{layout.root}/controller"


def job_name(layout: Layout) -> str:
    return ".".join(["reconciler-controller", *layout.root.split("/")[-2:]])
