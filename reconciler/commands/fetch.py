"""Downloads what jobs left. Only plain files and folders are ever made here, and only below the destination."""

import os
import posixpath
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from reconciler.cluster.files import Files
from reconciler.commands import lookup
from reconciler.commands.job_history import JobHistory
from reconciler.errors import Permanent
from reconciler.model import spec
from reconciler.model.attempt import Attempt
from reconciler.model.layout import file_name, output_path, work_folder
from reconciler.planner.editions import is_edition_of
from reconciler.workspace.workspace import Workspace

_CHUNK = 1 << 20


class Item(NamedTuple):
    """`name` is its path both below `folder` on the cluster and below `into` here."""

    cluster: str
    folder: str
    into: Path
    name: str

    @property
    def remote(self) -> str:
        return posixpath.normpath(posixpath.join(self.folder, self.name))

    @property
    def local(self) -> Path:
        return self.into / self.name


@dataclass(slots=True)
class Download:
    sizes: dict[Item, int] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def prepare(
    workspace: Workspace, histories: Sequence[JobHistory], number: int | None, paths: Sequence[str], to: Path | None
) -> Download:
    """Finds what there is to fetch: `paths` of each work folder, or else the declared outputs."""
    download, items = Download(), dict[Item, None]()
    histories = [each for each in histories if each.status] or histories
    several = len({each.member[0] for each in histories}) > 1
    for history in histories:
        lookup.need_shell(workspace, history.cluster, "fetch")
        if not history.attempts and len(histories) > 1:
            download.missing.append(f"{history.name} has not been submitted yet.")
            continue
        attempt = history.attempt(number)
        if not attempt.has_succeeded:
            download.warnings.append(f"{history.name} has not succeeded, so its files may be incomplete.")
        if attempt.has_succeeded and not number and history.status and history.status.outdated:
            download.warnings.append(f"{history.name} is outdated: {history.status.outdated}.")
        into = to if to and not several else (to or Path("outputs")) / file_name(attempt.job)
        items |= dict.fromkeys(_items(history, attempt, paths or _outputs(history, attempt), into))
    for cluster in {item.cluster for item in items}:
        its = [item for item in items if item.cluster == cluster]
        lengths = Files(workspace.shell(cluster)).lengths(item.remote for item in its)
        download.sizes |= {item: lengths[item.remote] for item in its if item.remote in lengths}
        download.missing += [f"{item.remote} is not there." for item in its if item.remote not in lengths]
    sources: dict[Path, Item] = {}
    for item in download.sizes:
        if (other := sources.setdefault(item.local, item)).remote != item.remote:
            fix = "Fetch them one by one, each with its own --to."
            raise Permanent(f"{other.remote} and {item.remote} would both become {item.local}.", fix)
    return download


def in_the_way(download: Download) -> list[Path]:
    taken = (item.local for item in download.sizes if os.path.lexists(item.local))
    return [path for path in taken if not path.is_dir() or any(path.iterdir())]


def carry_out(workspace: Workspace, download: Download, progress: Callable[[int], None]) -> None:
    """A file gets its name only once its whole archive has come, so a cut link leaves no part of one."""
    groups: dict[tuple[str, str, Path], list[str]] = {}
    for item in download.sizes:
        groups.setdefault((item.cluster, item.folder, item.into), []).append(item.name)
    for (cluster, folder, into), names in groups.items():
        into.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching.", dir=into) as stage:
            said = _receive(Files(workspace.shell(cluster)), folder, names, Path(stage), progress)
            download.warnings += said.splitlines()
            for path in sorted(Path(stage).rglob("*")):
                target = into / path.relative_to(stage)
                if path.is_dir():
                    target.mkdir(exist_ok=True)
                else:
                    path.replace(target)


def unpack(stream: IO[bytes], names: Sequence[str], into: Path, progress: Callable[[int], None]) -> None:
    """Refuses an entry that was not asked for. Sockets, devices and the like are left out."""
    asked = set(map(PurePosixPath, names))
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_CHUNK) as archive:
        for entry in archive:
            path = PurePosixPath(entry.name)
            if path.is_absolute() or ".." in path.parts or asked.isdisjoint([path, *path.parents]):
                raise Permanent(f"The cluster sent {entry.name}, which was not asked for, so nothing was kept.")
            if entry.isdir():
                (into / path).mkdir(parents=True, exist_ok=True)
            elif entry.isfile() and (source := archive.extractfile(entry)):
                (into / path).parent.mkdir(parents=True, exist_ok=True)
                with open(into / path, "wb", opener=partial(os.open, mode=entry.mode & 0o777 | 0o600)) as file:
                    while data := source.read(_CHUNK):
                        progress(file.write(data))
                os.utime(into / path, (entry.mtime, entry.mtime))


def _receive(files: Files, folder: str, names: Sequence[str], into: Path, progress: Callable[[int], None]) -> str:
    """The link pushes bytes and tarfile pulls them, so a pipe joins the two."""
    out, inlet = os.pipe()

    def extract() -> None:
        with open(out, "rb") as stream:
            unpack(stream, names, into, progress)
            stream.read()  # tar pads its archive.

    def send(data: bytes) -> None:
        while data:
            data = data[os.write(inlet, data) :]

    said = ""
    with ThreadPoolExecutor(1) as pool:
        extraction = pool.submit(extract)
        try:
            with suppress(BrokenPipeError):  # The extraction has failed, and will say why.
                said = files.pack(folder, names, send)
        finally:
            os.close(inlet)
        try:
            extraction.result()
        except tarfile.TarError as error:
            raise Permanent(f"What came from {folder} is no whole archive: {error}. {said}".strip()) from None
    return said


def _outputs(history: JobHistory, attempt: Attempt) -> list[str]:
    job = history.status.job if history.status else None
    if job and is_edition_of(job, attempt):
        outputs = list(job.work.outputs.values())
    else:
        outputs = spec.outputs(history.ledger.specs.get(attempt.spec, {}), attempt)
    if not outputs:
        fix = f"Name paths in its work folder, or `.` for all of it: `reconciler fetch {attempt.job} .`"
        raise Permanent(f"{attempt.job} declares no `outputs`.", fix)
    return outputs


def _items(history: JobHistory, attempt: Attempt, paths: Sequence[str], into: Path) -> Iterator[Item]:
    """What lies outside the work folder keeps only its own name."""
    folder = PurePosixPath(posixpath.normpath(work_folder(attempt)))
    for written in paths:
        path = PurePosixPath(posixpath.normpath(output_path(str(folder), written, attempt.task)))
        top = folder if path.is_relative_to(folder) else path.parent
        yield Item(history.cluster, str(top), into, str(path.relative_to(top)))
