"""What a manifest declares, once defaults, the matrix and the policy have been applied."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from json.encoder import encode_basestring_ascii as _quoted
from typing import Literal, NamedTuple

from reconciler.model.packages import Packages
from reconciler.model.schedule import Schedule
from reconciler.model.tuples import NOTHING, quick_to_copy

Options = Mapping[str, str]
"""Long options without their dashes, with normalised values: `{"time": "12:00:00"}`. A flag's value is empty."""

Cause = Literal[
    "preempted", "node_fail", "timeout", "oom", "failed", "cancelled", "stalled", "transient", "bad_node", "displaced"
]
Runtime = Literal["apptainer", "singularity", "pyxis", "podman"]
OnChange = Literal["replace", "wait", "keep"]
OnMissing = Literal["block", "remake", "ignore"]
Meaning = Literal["retry", "fail", "ok", "oom"]

DEFAULT_RETRIES: Mapping[Cause, int | None] = {
    "preempted": 20,
    "node_fail": 3,
    "timeout": 0,
    "oom": 0,
    "failed": 0,
    "cancelled": 0,
    "stalled": 3,
    "transient": 20,
    "bad_node": 5,
    "displaced": None,
}

GROWS: Mapping[str, tuple[str, ...]] = {"oom": ("mem", "mem-per-cpu", "mem-per-gpu"), "timeout": ("time",)}
"""The options that `grow` may raise after each cause."""


@dataclass(frozen=True, slots=True)
class Script:
    """An sbatch file of the repository, whole, with Unix line ends."""

    path: str
    content: bytes


@dataclass(frozen=True, slots=True)
class Container:
    image: str
    runtime: Runtime = "apptainer"
    mounts: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    workdir: str = ""


@dataclass(frozen=True, slots=True)
class Component:
    """One part of a heterogeneous job. Its values are complete: what it inherits is already merged in."""

    run: str
    options: Options = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    container: Container | None = None
    srun: Options | None = None


@dataclass(frozen=True, slots=True)
class Need:
    """One entry of `needs`, resolved to the jobs that it stands for."""

    manifest: str
    jobs: tuple[str, ...]
    by_index: bool = False
    """Whether each index of this array waits only for the same index of theirs."""
    allow_failed: bool = False
    picked: bool = False
    """Whether `jobs` were picked out of their manifest, by `each` or by name, rather than being all of it."""
    only: bool = False
    """Whether it waits for every end, and then takes just the successes."""
    alias: str = ""
    """Its `as`."""
    role: str = ""
    """Its `as`, if another need could trade names with it unnoticed. It is then part of the version."""

    def __hash__(self) -> int:
        """Cheap, since thousands of points may each look up one need of thousands of jobs."""
        return hash((self.jobs[0], len(self.jobs)))

    def variable(self, output: str) -> str:
        """What follows `RECONCILER_INPUT_` and `RECONCILER_LIST_`."""
        return variable_name(f"{self.alias or self.manifest}_{output}")

    def is_one(self, first: "Job") -> bool:
        """Whether it stands for one member by the way that it is written. `first` is the first of its jobs."""
        return len(self.jobs) == 1 and (self.by_index or not first.indices) and (self.picked or not first.point)


@quick_to_copy
class Work(NamedTuple):
    """What a job does. Exactly one of `run`, `script` and `components` is set, with one exception.

    A script with `hetjob` lines also has `components`, which hold each part's options and no `run`.
    """

    run: str = ""
    script: Script | None = None
    args: tuple[str, ...] = ()
    components: tuple[Component, ...] = ()
    modules: tuple[str, ...] = ()
    setup: str = ""
    env: Mapping[str, str] = NOTHING
    workdir: str = ""
    outputs: Mapping[str, str] = NOTHING
    container: Container | None = None
    srun: Options | None = None
    """Step options, when the work starts once per task."""
    revision: str = ""

    @property
    def code(self) -> str:
        """As much as is known here of what it runs."""
        return self.script.content.decode(errors="replace") if self.script else self.run


@dataclass(frozen=True, slots=True)
class Pack:
    points: int
    parallel: int = 1

    def __str__(self) -> str:
        return f"{self.points}/{self.parallel}"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    signal: str = "USR1"
    before: int = 120
    """Seconds before the time limit."""
    path: str = ""
    """Where the program saves, if that is to be checked."""


@dataclass(frozen=True, slots=True)
class Watchdog:
    silence: int
    first: int
    """Seconds that the first output may take."""
    progress: str = ""
    """What a line must match to count as output."""
    file: str = ""
    """What is read in place of the logs."""


@dataclass(frozen=True, slots=True)
class Handling:
    """How a job is looked after. Editing these never runs anything by itself."""

    retries: Mapping[Cause, int | None] = field(default_factory=lambda: DEFAULT_RETRIES)
    """Every cause, with None for `unlimited`."""
    watchdog: Watchdog | None = None
    pack: Pack | None = None
    max_parallel: int = 0
    service: bool = False
    schedule: Schedule | None = None
    on_change: OnChange = "replace"
    track_files: bool = False
    copy_files: bool = True
    frozen: bool = False
    protect: bool = False
    renamed_from: str = ""
    """The manifest's former name."""
    description: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    metrics: str = ""
    """The path of the JSON file that it leaves, from its work folder."""
    on_missing: OnMissing = "block"
    publish: Mapping[str, str] = field(default_factory=dict)
    """For an output, the path or URL that is kept equal to it."""
    publish_from: Literal["cluster", "runner"] = "cluster"
    grow: Mapping[str, int] = field(default_factory=dict)
    """The caps, by option, in MiB or seconds."""
    exit_codes: Mapping[int, Meaning] = field(default_factory=dict)
    node_check: str = ""
    checked: bool = False
    """Whether it has a `watchdog` or a `node_check`, for each of which the wrapper has an exit code."""


@dataclass(frozen=True, slots=True)
class File:
    path: str
    """Relative to the project's root, with forward slashes."""
    sha256: str
    size: int
    executable: bool = False


@dataclass(frozen=True, slots=True)
class FileSet:
    """What `files` matched. The digest covers paths, contents and modes, and is empty when nothing is shipped."""

    digest: str = ""
    files: tuple[File, ...] = ()


@quick_to_copy
class Job(NamedTuple):
    """A manifest, or one point of its matrix. A tuple, since a project may have many thousands."""

    name: str
    manifest: str
    cluster: str
    work: Work
    fingerprint: str
    """A digest of the work's meaning. Ledgers hold it, so its recipe may never change."""
    fields: Mapping[str, str] = NOTHING
    """The manifest's work keys as flat text (`env.LR`), for showing what changed. Its points share one mapping."""
    options: Options = NOTHING
    """Everything that sbatch is told, except `array` and `chdir`. A checkpoint appears here as `signal`."""
    checkpoint: Checkpoint | None = None
    needs: tuple[Need, ...] = ()
    files: FileSet = FileSet()
    """With `packages`, its digest covers those too: the planner treats an edit of either alike."""
    packages: Packages | None = None
    handling: Handling = Handling()
    point: Mapping[str, str] = NOTHING
    ordinal: int = 0
    """The point's place in its matrix."""
    indices: tuple[int, ...] = ()
    """An array's indices, ascending; empty for any other job."""
    throttle: int = 0
    """The `%N` of an array; 0 for none."""
    stride: int = 1
    """The `:N` of an array, which its tasks are told."""
    path: str = ""
    line: int = 1
    policy_edits: Mapping[str, tuple[str | None, str | None]] = NOTHING
    """What the policy changed, before and after: `time`, `env.SITE`, `components.1.mem`."""
    policy_messages: tuple[str, ...] = ()
    policy: str = ""
    """A digest of the policy that the job has passed through."""
    before_policy: "Job | None" = None
    """The job as its manifest declares it, if the policy changed it."""
    inputs: Mapping[str, str] = NOTHING
    """Paths on the cluster, by name. They are no part of the fingerprint: see `planner.editions`."""
    stamps: Mapping[str, str] = NOTHING
    """What a pass found of each input."""
    row: Mapping[str, str] = NOTHING
    """Where a `key` names the point: its keys, and all the other columns that it could read."""
    meaning: str = ""
    """With a `row`, the text of the work that the fingerprint was made from."""
    reads: tuple[str, ...] = ()
    """The other columns that are part of its work."""
    former_point: Mapping[str, str] = NOTHING
    """The whole row that the fingerprint was made from, if it is kept from before there was a `key`."""
    series: str = ""
    """If it has a schedule or needs a job that recurs, a name that all which recur with it share."""
    scheduled: int = 0
    """The occurrence of its run, which the planner fills in."""

    @property
    def tasks(self) -> Sequence[int | None]:
        """What tells its members apart: an array's indices, or else None alone."""
        return self.indices or (None,)

    @property
    def requeues_itself(self) -> bool:
        return bool(self.checkpoint or self.handling.watchdog)


canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def fingerprint(meaning: str, point: Mapping[str, str]) -> str:
    """Ledgers hold these, so the recipe may never change. See `manifests.fingerprint`."""
    return hashlib.sha256((meaning + _canonical_point(point) if point else meaning).encode()).hexdigest()[:16]


def _canonical_point(point: Mapping[str, str]) -> str:
    """As `canonical`, which takes longer to set out than to write a point."""
    return "{" + ",".join([f"{_quoted(key)}:{_quoted(point[key])}" for key in sorted(point)]) + "}"


@lru_cache(maxsize=4096)
def variable_name(text: str) -> str:
    """How a job, output or matrix key is spelled inside the name of an environment variable."""
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in text).upper()
