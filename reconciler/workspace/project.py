"""From a folder to a valid project."""

import gc
import hashlib
import os
import posixpath
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reconciler.errors import Invalid, Permanent, Temporary
from reconciler.manifests.config import FILE, Settings, read_settings
from reconciler.manifests.faults import Faults
from reconciler.manifests.source import Source, Unreadable
from reconciler.model.job import File, Job
from reconciler.model.project import Checkout, Config, Project
from reconciler.source.commit import Commit
from reconciler.source.folder import Folder
from reconciler.source.repository import Repository
from reconciler.workspace.trust import under_policy, warn_of_ignored_edits, with_files_located

_KEPT_BYTES = 64 << 20
_EARLIER_COMMITS = 20


@dataclass(frozen=True, slots=True)
class Loaded:
    project: Project
    _source: Source
    _settings: Settings
    _repository: Repository | None
    _kept: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, file: File) -> Iterator[bytes]:
        """The content that was planned with, in pieces. Raises Temporary before it ends if the file has changed."""
        if file.sha256 in self._kept:
            yield self._kept[file.sha256]
            return
        digest, size, entry = hashlib.sha256(), 0, self._source.find(file.path)
        with suppress(Unreadable):
            for piece in self._source.pieces(entry) if entry and entry.kind == "file" else ():
                digest.update(piece)
                if (size := size + len(piece)) > file.size:
                    break
                yield piece
        if digest.hexdigest() != file.sha256:
            raise Temporary(f"{file.path} changed after the project was read.", "Run the command again.")

    def origins(self, job: Job) -> dict[str, str]:
        """Where each of the job's values is written."""
        from reconciler.manifests.origins import origins_of

        return origins_of(job, self._source, self._settings)

    def descends_from(self, commit: str) -> bool:
        """Whether the project's commit is `commit` or comes after it. A shallow clone is deepened to tell."""
        return self._repository is not None and self._repository.descends(self.project.checkout.commit, commit)

    def earlier(self, since: str) -> Iterator[Project]:
        """The project at the last few commits that changed it after `since`, without its policy."""
        if self._repository and (head := self.project.checkout.commit):
            for commit in self._repository.changes(head, since, _EARLIER_COMMITS):
                with suppress(Invalid):
                    yield load_project(self._repository.git.folder, at=commit, policy=False).project

    def kept(self) -> "Loaded":
        """With its smaller files in memory, so that its jobs can be submitted after the folder has moved on."""
        sets = {job.files.digest: job.files.files for job in self.project.jobs}
        contents, room = {}, _KEPT_BYTES
        for file in sorted({file for files in sets.values() for file in files}, key=lambda file: file.size):
            if (room := room - file.size) >= 0:
                contents[file.sha256] = b"".join(self.read(file))
        return replace(self, _kept=contents)


def find_root(start: Path) -> Path:
    start = start.resolve()
    if not start.is_dir():
        raise Permanent(f"{start} is not a folder.", f"Give -C the folder that holds {FILE}.")
    for folder in (start, *start.parents):
        if os.path.lexists(folder / FILE):
            return folder
        for near_miss in ("reconciler.yml", "Reconciler.yaml", "reconciler.yaml.txt"):
            if os.path.lexists(folder / near_miss):
                raise Permanent(f"{folder} has {near_miss}, but no {FILE}.", f"Rename it to {FILE}.")
    raise Permanent(f"There is no {FILE} in {start} or above it.", "Start a project with `reconciler init`, or use -C.")


def load_config(root: Path, *, name: str = "", config_from: str = "") -> Config:
    """`reconciler.yaml` alone. Raises Invalid."""
    faults = Faults()
    root = root.resolve()
    source, _ = _open(root, Repository.around(root), config_from)
    config = with_files_located(_settings(source, faults, name), source, root, faults, guarded=bool(config_from))
    if faults.fatal:
        raise Invalid(faults.found)
    return config


def load_project(
    root: Path,
    *,
    name: str = "",
    config_from: str = "",
    at: str = "",
    policy: bool = True,
    unreviewed: bool = False,
    without: Container[str] = (),
    faults: Faults | None = None,
) -> Loaded:
    """Raises Invalid, with every diagnostic.

    `at` is a commit to read instead of the working tree, and `config_from` one to take `reconciler.yaml` and the policy
    from. Without `policy`, no code of the repository runs. An `unreviewed` working tree, as `config_from` implies, may
    name only files that git tracks. `without` and `faults` are for `load_readable`.
    """
    from reconciler.manifests.project import check_untrusted, read_jobs  # The logins need not wait for this import.

    faults = faults or Faults()
    root = root.resolve()
    repository = Repository.around(root)
    source, commit = _open(root, repository, at, unreviewed or bool(config_from))
    trusted = _open(root, repository, config_from)[0] if config_from else source
    settings = _settings(trusted, faults, name)
    config = with_files_located(settings, trusted, root, faults, guarded=bool(config_from))
    checkout = _checkout(repository, commit, config.branch)
    with _collector_paused():
        jobs = read_jobs(source, settings, faults, without)
    if config_from:
        check_untrusted(jobs, faults)
        warn_of_ignored_edits(source, trusted, settings, faults)
    if policy and config.policy:
        broken = {fault.file for fault in faults.found if fault.severity == "error"}
        is_config_sound = broken.isdisjoint((FILE, *settings.profiles))
        sound = [job for job in jobs if is_config_sound and job.path not in broken]
        jobs = tuple(under_policy(sound, settings, trusted, root, faults))
    if faults.fatal:
        raise Invalid(faults.found)
    # Git is asked twice: files read during a checkout could belong to neither commit, and some would look removed.
    if checkout.commit and not commit and repository and repository.resolve("HEAD") != checkout.commit:
        raise Temporary("The checkout moved to another commit while it was being read.", "Run the command again.")
    if checkout.clean and isinstance(source, Folder) and source.has_untracked(_modules_beside(config.policy, source)):
        checkout = replace(checkout, clean=False)
    return Loaded(
        Project(config, jobs, checkout, tuple(sorted(faults.found)), unreviewed or bool(config_from)),
        source,
        settings,
        repository,
    )


def _settings(source: Source, faults: Faults, name: str) -> Settings:
    """`branch` and `owner` protect the project's own namespace, and no other."""
    settings = read_settings(source, faults, name)
    if name and settings.document and name != settings.document.values.get("project"):
        clusters = {key: replace(cluster, owner="") for key, cluster in settings.config.clusters.items()}
        return replace(settings, config=replace(settings.config, branch="", clusters=clusters, is_namespace=True))
    return settings


def _modules_beside(policy: str, source: Source) -> list[str]:
    """Python reads these for the policy, unseen by the source."""
    folder = source.find(posixpath.dirname(posixpath.normpath(policy))) if policy else None
    entries = source.entries(folder) if folder and folder.kind == "folder" else []
    return [entry.location for entry in entries if entry.name.endswith(".py") and not source.ignores(entry)]


def _open(root: Path, repository: Repository | None, ref: str, unreviewed: bool = False) -> tuple[Source, str]:
    if not ref:
        return Folder(root, repository.git if repository else None, unreviewed=unreviewed), ""
    if repository is None:
        raise Permanent(f"{ref!r} cannot be read, as {root} is not in a git repository.")
    commit = repository.resolve(ref)
    return Commit(repository.git, commit), commit


def _checkout(repository: Repository | None, commit: str, branch: str) -> Checkout:
    if repository is None:
        return Checkout()
    return Checkout(commit, True, repository.branch_at(commit, branch)) if commit else repository.checkout(branch)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects that all stay alive, which the cycle collector would scan again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
