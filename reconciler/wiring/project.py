"""From a folder to a valid project."""

import gc
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from reconciler.errors import Invalid, Permanent, Temporary
from reconciler.manifests.config import FILE, read_settings
from reconciler.manifests.faults import Faults
from reconciler.manifests.files import read_file
from reconciler.manifests.project import check_untrusted, read_jobs
from reconciler.manifests.source import Source, Unreadable
from reconciler.model.job import File
from reconciler.model.project import Checkout, Config, Project
from reconciler.source.commit import Commit
from reconciler.source.folder import Folder
from reconciler.source.repository import Repository
from reconciler.wiring.trust import under_policy, with_files_located


@dataclass(frozen=True, slots=True)
class Loaded:
    project: Project
    _source: Source
    _repository: Repository | None

    def read(self, file: File) -> bytes:
        """The content that was planned with. Raises Temporary if the file has changed since."""
        try:
            content = read_file(self._source, file.path, file.size)
            if hashlib.sha256(content).hexdigest() == file.sha256:
                return content
        except Unreadable:
            pass
        raise Temporary(f"{file.path} changed after the project was read.", "Run the command again.")

    def descends_from(self, commit: str) -> bool:
        """Whether the project's commit is `commit` or comes after it. A shallow clone is deepened to tell."""
        return self._repository is not None and self._repository.descends(self.project.checkout.commit, commit)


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
    config = with_files_located(read_settings(source, faults, name), source, root, faults, guarded=bool(config_from))
    if faults.fatal:
        raise Invalid(faults.found)
    return config


def load_project(root: Path, *, name: str = "", config_from: str = "", at: str = "", policy: bool = True) -> Loaded:
    """Raises Invalid, with every diagnostic.

    `at` is a commit to read instead of the working tree, and `config_from` one to take `reconciler.yaml` and the policy
    from. Without `policy`, no code of the repository runs.
    """
    faults = Faults()
    root = root.resolve()
    repository = Repository.around(root)
    source, commit = _open(root, repository, at)
    trusted = _open(root, repository, config_from)[0] if config_from else source
    settings = read_settings(trusted, faults, name)
    config = with_files_located(settings, trusted, root, faults, guarded=bool(config_from))
    checkout = _checkout(repository, commit, config.branch)
    with _collector_paused():
        jobs = read_jobs(source, settings, faults)
    if config_from:
        check_untrusted(jobs, faults)
    if policy and config.policy:
        broken = {fault.file for fault in faults.found if fault.severity == "error"}
        sound = [] if FILE in broken else [job for job in jobs if job.path not in broken]
        jobs = tuple(under_policy(sound, settings, trusted, root, faults))
    if faults.fatal:
        raise Invalid(faults.found)
    # Git is asked twice: files read during a checkout could belong to neither commit, and some would look removed.
    if checkout.commit and not commit and repository and repository.resolve("HEAD") != checkout.commit:
        raise Temporary("The checkout moved to another commit while it was being read.", "Run the command again.")
    return Loaded(Project(config, jobs, checkout, tuple(sorted(faults.found))), source, repository)


def _open(root: Path, repository: Repository | None, ref: str) -> tuple[Source, str]:
    if not ref:
        return Folder(root, repository.git if repository else None), ""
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
