"""What `reconciler.yaml` declares, and the project that it and the manifests make together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reconciler.errors import Diagnostic
from reconciler.model.job import Job, Options

Transport = Literal["ssh", "openssh", "local", "rest"]
LedgerKind = Literal["cluster", "git"]


@dataclass(frozen=True, slots=True)
class ClusterConfig:
    """How to reach one cluster, as the file says it. The environment's overrides are the transport's business."""

    name: str
    transport: Transport = "local"
    hosts: tuple[str, ...] = ()
    user: str = ""
    port: int | None = None
    identity_file: str = ""
    known_hosts: str = ""
    ssh_config: str = ""
    url: str = ""
    token_env: str = "SLURM_JWT"
    api_version: str = ""
    ca_file: str = ""
    login_setup: str = ""
    root: str = "~/.reconciler"
    work_root: str = ""
    """Empty means `root`."""
    owner: str = ""
    """The Unix user whose jobs these are. Empty means whoever connects."""
    controller: Options = field(default_factory=dict)
    """What a controller's job would ask of Slurm."""
    has_controller: bool = False
    """Whether the file names one, and so says that CI cannot log in."""


@dataclass(frozen=True, slots=True)
class Limits:
    max_active: int | None = None
    max_cancel: int = 20
    max_rerun: int | None = None
    submit_rate: float | None = None
    """Submissions per second, at most."""


@dataclass(frozen=True, slots=True)
class Config:
    project: str
    clusters: Mapping[str, ClusterConfig]
    limits: Limits = Limits()
    policy: str = ""
    ledger: LedgerKind = "cluster"
    branch: str = ""
    is_namespace: bool = False
    """Whether `project` is a name that `--project` gave, in place of the file's."""


@dataclass(frozen=True, slots=True)
class Checkout:
    """Where the files came from. Outside git, or before the first commit, `commit` is empty."""

    commit: str = ""
    clean: bool = False
    branch: str = ""


@dataclass(frozen=True, slots=True)
class Project:
    """A valid project. Every job comes after the jobs that it needs."""

    config: Config
    jobs: tuple[Job, ...]
    checkout: Checkout = Checkout()
    warnings: tuple[Diagnostic, ...] = ()
    unreviewed: bool = False
    """Its manifests may be a pull request's."""
    faults: tuple[Diagnostic, ...] = ()
    """If there are any, `jobs` lacks those that they touch, and the project may only be looked at."""
