"""Which shipped file, or which column of its sheet, is behind the edit of a job."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from reconciler.model.attempt import Attempt
from reconciler.model.job import FileSet, Job

Listing = Mapping[str, str]
"""A short digest of each shipped file, by path. A folder, which ends in a slash, may stand for all that it holds."""

_NAMED = 3
_OF_A_SET, _OF_A_PASS = 300, 10_000
"""How many paths are put on record. Past that, folders stand for their files, and then sets go unlisted."""


class Edits:
    def __init__(self, listings: Mapping[str, Listing]) -> None:
        self._listings = listings
        self._compared: dict[tuple[str, str], tuple[str, ...]] = {}

    def files(self, attempt: Attempt, job: Job) -> str:
        return some(self.paths(attempt, job))

    def paths(self, attempt: Attempt, job: Job) -> tuple[str, ...]:
        """Of the files that differ, as far as the ledger can tell."""
        key = attempt.files, job.files.digest
        if key not in self._compared:
            before = self._listings.get(attempt.files)
            self._compared[key] = tuple(_differences(before, job.files)) if before else ()
        return self._compared[key]


def cells_of(job: Job) -> dict[str, str]:
    return {column: job.row[column] for column in job.reads}


def columns(attempt: Attempt, job: Job) -> list[str]:
    """Those that both read, and whose value differs."""
    return [column for column, value in attempt.cells.items() if column in job.reads and job.row[column] != value]


def listings(jobs: Iterable[Job]) -> dict[str, Listing]:
    """What the ledger must hold for attempts of these jobs, by the digest of their files."""
    found, room = {}, _OF_A_PASS
    for digest, files in {job.files.digest: job.files for job in jobs if job.files.files}.items():
        if room <= 0:
            break
        for depth in range(max(file.path.count("/") for file in files.files), -1, -1):
            if len(listing := _listing(files, depth)) <= _OF_A_SET:
                found[digest], room = listing, room - len(listing)
                break
    return found


def some(phrases: Sequence[str]) -> str:
    more = f" and {len(phrases) - _NAMED:,} more" if len(phrases) > _NAMED else ""
    return ", ".join(phrases[:_NAMED]) + more


def _differences(before: Listing, files: FileSet) -> list[str]:
    now = _listing(files, next((path.count("/") - 1 for path in before if path.endswith("/")), None))
    changed = [path if path in before else f"{path} (new)" for path in now if before.get(path) != now[path]]
    return changed + [f"{path} (gone)" for path in before if path not in now]


def _listing(files: FileSet, depth: int | None) -> Listing:
    """Files that lie more than `depth` folders deep are summed up."""
    groups: dict[str, list[str]] = {}
    for file in files.files:
        parts = file.path.split("/")
        name = file.path if depth is None or len(parts) <= depth + 1 else "/".join([*parts[: depth + 1], ""])
        groups.setdefault(name, []).append(f"{file.path} {file.sha256} {file.executable}")
    return {name: hashlib.sha256(ascii(group).encode()).hexdigest()[:8] for name, group in groups.items()}
