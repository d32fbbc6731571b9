"""`packages`: from a file of the repository to all that a build needs. It asks no index, and runs no installer."""

import hashlib
import posixpath
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from reconciler.manifests.document import Values
from reconciler.manifests.files import PATH_FIX, inside
from reconciler.manifests.layers import Origin, listed
from reconciler.manifests.packages.conda import read_environment
from reconciler.manifests.packages.other_installers import warn_of_other_installers
from reconciler.manifests.packages.reading import Reading, with_variables
from reconciler.manifests.packages.requirements import read_requirements
from reconciler.manifests.packages.uv_lock import read_lock
from reconciler.manifests.source import Source, Unreadable
from reconciler.model.job import FileSet, Work
from reconciler.model.packages import TIME_LIMIT, Packages
from reconciler.slurm.units import parse_duration

_KINDS = "Name a `uv.lock`, a `requirements.txt` or an `environment.yml`."
_OTHER_TOOLS = {
    "pyproject.toml": "Run `uv lock`, and name `uv.lock`.",
    "poetry.lock": "Run `poetry export -o requirements.txt`, and name that.",
    "Pipfile.lock": "Run `pipenv requirements > requirements.txt`, and name that.",
}


class PackageFiles:
    """Reads each file once for each list of modules, however many jobs name it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._read: dict[object, Packages | None] = {}

    def of(self, values: Values, work: Work, origin: Origin) -> Packages | None:
        if not (written := values.get("packages")):
            return None
        keys: Values = written if isinstance(written, dict) else {"file": written}
        if not keys.get("file"):  # Defaults may hold just `build`, for those jobs that name a file.
            if "packages" in origin.manifest:
                origin.error(("packages",), "`packages` names no file.", "Add `file`.")
            return None
        if work.container or any(part.container for part in work.components):
            fix = "Install them in the image. `packages: null` drops those of the defaults."
            origin.error(("packages",), "A job in a container cannot use packages that are built for the host.", fix)
            return None
        try:
            packages = self._packages(
                inside(keys["file"]), work.modules, tuple(sorted(listed(keys.get("extras")))), origin
            )
        except Unreadable as error:
            origin.error(("packages", "file"), f"`{keys['file']}` {error}.", PATH_FIX)
            return None
        if not packages:
            return None
        warn_of_other_installers(work, origin)
        packages = with_variables(packages, work.env)
        return replace(packages, in_a_job=keys.get("build") == "job", time_limit=_time_limit(keys.get("time"), origin))

    def _packages(
        self, path: str, modules: tuple[str, ...], extras: tuple[str, ...], origin: Origin
    ) -> Packages | None:
        if (key := (path, modules, extras)) not in self._read:
            name = posixpath.basename(path)
            if not (read := _reader_of(name)):
                origin.error(
                    ("packages", "file"), f"Packages cannot be built from `{name}`.", _OTHER_TOOLS.get(name, _KINDS)
                )
                return None
            if extras and read is not read_lock:
                origin.error(("packages", "extras"), "`extras` are for a `uv.lock`.", "List the packages in the file.")
                return None
            reading = Reading(self._source, origin, path)
            reading.lists |= {"modules": list(modules), "extras": list(extras)}
            read(reading)
            self._read[key] = reading.packages()
        return self._read[key]


def with_packages(files: FileSet, packages: Packages | None) -> FileSet:
    if not packages:
        return files
    return replace(files, digest=hashlib.sha256(f"{files.digest} {packages.digest}".encode()).hexdigest())


def as_map(values: Values) -> Values:
    """With `packages: FILE` spelled out, so that it merges with an inherited `build`."""
    written = values.get("packages")
    return values | {"packages": {"file": written}} if isinstance(written, str) else values


def _time_limit(written: str | None, origin: Origin) -> int:
    with suppress(ValueError):
        if seconds := parse_duration(written) if written else TIME_LIMIT:
            return seconds
    origin.error(("packages", "time"), f"`{written}` is no time limit for a build.", "Write one such as `90m` or `3h`.")
    return TIME_LIMIT


def _reader_of(name: str) -> Callable[[Reading], None] | None:
    if name == "uv.lock":
        return read_lock
    if name.lower().endswith((".yml", ".yaml")):
        return read_environment
    is_requirements = name.lower().endswith((".txt", ".in")) or (
        name.startswith("requirements") and name.endswith(".lock")
    )
    return read_requirements if is_requirements else None
