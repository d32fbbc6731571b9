"""An output, and the place outside our folders that is kept equal to it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reconciler.model.attempt import Member

SCHEMES = "s3", "gs", "az"


class Publication(NamedTuple):
    member: Member
    output: str
    source: str
    target: str
    """An absolute path on the cluster, or a URL."""
    ticket: str
    """Of the attempt that made the output, and then the output's name."""
    is_ours: bool = False
    """Whether we have published there before, and so may replace a folder."""
    error: str = ""
    """Why the last copy failed."""
    done: bool = False

    @property
    def is_url(self) -> bool:
        return not self.target.startswith("/")


class Holding(NamedTuple):
    """What the cluster has on record about a target."""

    ticket: str = ""
    """Of the publication that it holds. Empty while that is in doubt."""
    is_ours: bool = False
    error: str = ""


class Inventory(NamedTuple):
    targets: Mapping[str, str]
    """All that was ever published to, each with the ticket of the attempt whose output it holds untouched, if any."""
    stages: Sequence[str]
    """Folders beside those, in which a copy began so long ago that it must have been killed."""
