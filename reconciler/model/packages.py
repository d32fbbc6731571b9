"""What `packages` declares, and how the environment that is built from it stands on a cluster."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

_PLACEMENT = ("partition", "constraint", "0/partition", "0/constraint")
_FOR_INSTALLERS = re.compile(r"(UV|PIP|CONDA|MAMBA|SSL_CERT)_\w+|(?i:(HTTPS?|ALL|NO)_PROXY)|NETRC|CONDARC|MODULEPATH")
_NO_SAY_IN_CONTENT = re.compile(
    r"(?i)CACHE|PKGS_DIRS|LINK_MODE|TIMEOUT|RETRIES|CONCURRENT|USERNAME|PASSWORD|PROXY|CERT"
)

TIME_LIMIT = 3600
"""Seconds for a build, unless the manifest says otherwise."""


@dataclass(frozen=True, slots=True)
class Packages:
    path: str
    """Of the file that the manifest names."""
    digest: str
    """Of all that decides what is installed."""
    sources: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """All that a build reads, by its path in the folder of sources."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """By package, for showing what an edit changed."""
    named: frozenset[str] = frozenset()
    """The variables that its lines name, as `${TOKEN}`."""
    in_a_job: bool = False
    time_limit: int = TIME_LIMIT

    def name_for(self, options: Mapping[str, str]) -> str:
        """Of their environment. One that is built in a job is for that kind of node, whose platform may be its own."""
        if not self.in_a_job:
            return self.digest
        placement = "\n".join(options.get(name, "") for name in _PLACEMENT)
        return f"{self.digest}-{hashlib.sha256(placement.encode()).hexdigest()[:8]}"


LOOK_AGAIN = 5
"""Seconds, while a build is on its way."""


class Build(NamedTuple):
    """The newest build of one environment. `killed` is one that ended by a signal, or vanished."""

    state: Literal["absent", "building", "ready", "failed", "killed"] = "absent"
    number: int = 0
    tries: int = 0
    """How many builds in a row, this one included, were made without one that was ready."""
    since: int = 0
    """When it began or, if it has failed, ended."""
    settings: str = ""
    """A digest of the variables and set-up that it ran with."""
    log: str = ""
    """The end of it."""


class Environment(NamedTuple):
    """One that a plan has to do with."""

    name: str
    path: str
    """Of the file that it is built from, where a manifest still has that content."""
    jobs: tuple[str, ...]
    built_for: str
    """The job whose variables and resources a build gets."""
    state: Literal["to build", "building", "ready", "failed", "not needed"]
    build: Build
    log: str
    """The path of that build's log."""
    changes: tuple[tuple[str, str | None, str | None], ...]
    """Each package that differs from those that these jobs last had, before and after."""
    settings: str
    options: Mapping[str, str]
    """The resources of that job."""
    time_limit: int

    @property
    def is_coming(self) -> bool:
        return self.state in ("to build", "building")


def digest_of(name: str) -> str:
    return name.partition("-")[0]


def is_built_in_a_job(name: str) -> bool:
    return "-" in name


def for_installers(variables: Mapping[str, str], packages: Packages | None) -> dict[str, str]:
    """Those of a job's variables that a build is given too."""
    named = packages.named if packages else ()
    return {name: value for name, value in variables.items() if name in named or _FOR_INSTALLERS.fullmatch(name)}


def choosing_content(variables: Mapping[str, str], packages: Packages) -> list[str]:
    """Those of them that may change what is installed, as `UV_TORCH_BACKEND=cpu` does."""
    given = sorted(for_installers(variables, packages).items())
    return [f"{name}={value}" for name, value in given if not _NO_SAY_IN_CONTENT.search(name)]
