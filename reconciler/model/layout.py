"""Where a project's things are on a cluster. Running jobs and ledgers depend on these paths, so they never move."""

import hashlib
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job

IN_STATE = "$RECONCILER_STATE"

_TOKEN = r"[0-9a-f]{16}"
_UNSAFE = re.compile(r"[^A-Za-z0-9_.,=+-]")


@dataclass(frozen=True, slots=True)
class Layout:
    root: str
    """For the ledger, scripts and records: `ROOT/PROJECT/CLUSTER`."""
    base: str
    """For files, logs and work folders: `WORK_ROOT/PROJECT/CLUSTER`."""
    home: str = "~"

    @classmethod
    def of(cls, root: str, work_root: str, project: str, cluster: str, home: str = "~") -> "Layout":
        def place(path: str) -> str:
            return posixpath.normpath(posixpath.join(_absolute(path, home), project, cluster))

        return cls(place(root), place(work_root or root), home)

    @property
    def heartbeat(self) -> str:
        return f"{self.root}/heartbeat"

    def absolute(self, path: str) -> str:
        return _absolute(path, self.home)

    def attempt_folder(self, token: str) -> str:
        """A job's `--chdir`, and so the way that it carries its token."""
        return f"{self.root}/attempts/{token}"

    def pack_log(self, token: str, task: str) -> str:
        """What Slurm says to a pack, and what goes wrong before a point has opened its own logs."""
        return f"{self.attempt_folder(token)}/pack.{task}.log"

    def token_pattern(self) -> re.Pattern[str]:
        """Finds the token in a job's working directory, however the site spells the path above the project."""
        project, cluster = self.root.split("/")[-2:]
        return re.compile(rf"/{re.escape(project)}/{re.escape(cluster)}/attempts/({_TOKEN})/?$")

    def secrets_file(self, token: str) -> str:
        return f"{self.root}/secrets/{token}"

    def success_mark(self, attempt: Attempt) -> str:
        """Left by whichever attempt of this member and version succeeds."""
        return f"{self.root}/succeeded/{attempt.home}/{attempt.version}.{attempt.task or 0}"

    def unfinished_mark(self, attempt: Attempt) -> str:
        """There from the first start of this member and version, until an end that no retry follows."""
        member = hashlib.sha256(f"{attempt.home} {attempt.task}".encode(errors="surrogateescape")).hexdigest()[:12]
        return f"{self.root}/unfinished/{member}.{attempt.version}"

    def blob(self, sha256: str, executable: bool = False) -> str:
        return f"{self.base}/blobs/{sha256}{'.x' if executable else ''}"

    def environment_folder(self, name: str) -> str:
        return f"{self.base}/envs/{name}"

    def build_folder(self, name: str, number: int) -> str:
        return f"{self.environment_folder(name)}/{number}"

    def build_log(self, name: str, number: int) -> str:
        return f"{self.build_folder(name, number)}/log"

    def sources_folder(self, digest: str) -> str:
        """What an environment is built from. It lies under `root`, so that it outlasts a purge."""
        return f"{self.root}/packages/{digest}"

    @property
    def tools_folder(self) -> str:
        return f"{self.root}/tools"

    def file_list(self, digest: str) -> str:
        return f"{self.base}/files/{digest}.list"


def _absolute(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else posixpath.join(home, path)


def mode_of(path: str) -> int:
    """Of a text that is shipped. A script is a blob that can be run, since it may start itself again as `$0`."""
    return 0o555 if path.endswith(".x") else 0o644


def project_of(workdir: str) -> str:
    """The project, ours or any other, that submitted a job with this working directory."""
    found = re.search(rf"/([^/]+)/[^/]+/attempts/{_TOKEN}/?$", workdir)
    return found[1] if found else ""


@lru_cache(maxsize=16)
def file_name(job: str) -> str:
    """A job's name, made fit for a path. Names that had to be changed stay apart by a digest."""
    return _apart(_UNSAFE.sub("_", job)[:120].lstrip("."), job)


def home_of(job: str) -> str:
    """What names a new job's work and state folders."""
    return plain(file_name(job))


def plain(home: str) -> str:
    """Without `=` and `,`, which Hydra takes for syntax in an override's value.

    The first release left them in, so two homes are one job's if they are equal in this spelling.
    """
    return _apart(home.replace("=", "-").replace(",", "_"), home)


def _apart(changed: str, name: str) -> str:
    return name if changed == name else f"{changed}-{hashlib.sha256(name.encode()).hexdigest()[:10]}"


def work_folder(attempt: Attempt) -> str:
    """Where the work runs. Other files mean another folder, so that no job's copy changes under it."""
    if attempt.workdir:
        return attempt.workdir
    copy = f"-{attempt.files[:8]}" if attempt.files else ""
    return f"{attempt.base}/work/{attempt.home}/{attempt.version[:12]}{copy}"


def result_folder(attempt: Attempt) -> str:
    """Where dependents find the work folder: a link, if a later attempt of this version could run in another."""
    if attempt.workdir or not attempt.files:
        return work_folder(attempt)
    index = "" if attempt.task is None else f".{attempt.task}"
    return f"{attempt.base}/work/{attempt.home}/{attempt.version[:12]}{index}.latest"


def state_folder(attempt: Attempt) -> str:
    folder = f"{attempt.base}/state/{attempt.home}/{_revision_name(attempt.revision)}"
    return f"{folder}.{attempt.fresh}" if attempt.fresh else folder


@lru_cache(maxsize=16)
def _revision_name(revision: str) -> str:
    return hashlib.sha256(revision.encode()).hexdigest()[:8]


def set_aside_folder(attempt: Attempt) -> str:
    """Where `retry --fresh` puts what the work folder held, unless that folder is the user's or a whole array's."""
    is_cleared = attempt.fresh and not attempt.workdir and attempt.task is None
    return f"{work_folder(attempt)}.before.{attempt.fresh}" if is_cleared else ""


def log_folder(attempt: Attempt) -> str:
    """For the logs that the manifest gives no name."""
    return f"{attempt.base}/logs/{file_name(attempt.manifest)}"


def output_path(folder: str, output: str, task: int | None) -> str:
    return posixpath.join(folder, output if task is None else output.replace("%a", str(task)))


def declared_path(path: str, attempt: Attempt, layout: Layout) -> str:
    """Like an output's, but it may also start in the home or the state folder."""
    if path.startswith(IN_STATE):
        return output_path(state_folder(attempt), path.removeprefix(IN_STATE).lstrip("/"), attempt.task)
    return output_path(work_folder(attempt), layout.absolute(path) if path.startswith("~/") else path, attempt.task)


def shared_paths(outputs: Iterable[str], workdir: str, task: int | None) -> list[str]:
    """The paths of those outputs that another version could write to as well."""
    shared = (output for output in outputs if workdir or output.startswith("/"))
    return [posixpath.normpath(output_path(workdir, output, task)) for output in shared]


def common_outputs(jobs: Iterable[Job]) -> dict[str, list[str]]:
    """By job, the names of its outputs whose path is also that of another point or index of its manifest."""
    sharers: dict[tuple[str, ...], list[Job]] = {}
    for job in (each for each in jobs if each.point or each.indices):
        for name, path in job.work.outputs.items():
            if "%a" not in path:
                folder = "" if path.startswith("/") else job.work.workdir or job.name
                sharers.setdefault((name, job.manifest, job.cluster, folder, path), []).append(job)
    found: dict[str, list[str]] = {}
    for (name, *_), some in sharers.items():
        for job in some if len(some) > 1 or len(some[0].indices) > 1 else ():
            found.setdefault(job.name, []).append(name)
    return found
