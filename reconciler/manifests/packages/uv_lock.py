"""Reads a `uv.lock`, and the `pyproject.toml` beside it."""

import posixpath
from urllib.parse import urlsplit

from reconciler.manifests.document import Values
from reconciler.manifests.faults import Place, did_you_mean
from reconciler.manifests.packages.reading import NAME, Reading, normal_name
from reconciler.manifests.source import Unreadable

_RELOCK = "Run `uv lock`, and commit the result."


def read_lock(reading: Reading) -> None:
    reading.words["kind"] = "lock"
    reports, project_path = reading.faults.reports, posixpath.join(reading.folder, "pyproject.toml")
    lock_text, lock = reading.toml(reading.path)
    if not reading.has(project_path):
        raise Unreadable("has no pyproject.toml beside it")
    project_text, project = reading.toml(project_path)
    if reading.faults.reports > reports:
        return
    try:
        settings = project.get("tool", {}).get("uv", {})
        reading.keep(reading.path, lock_text, _without_own_versions(lock))
        reading.keep(project_path, project_text, settings)  # The lock has the rest that matters.
        _note_indexes(reading, settings)
        for package in lock["package"]:
            _note_package(reading, package)
        _check_against(reading, lock, project.get("project", {}))
    except (KeyError, TypeError, AttributeError, ValueError):
        message = "This file, or the pyproject.toml beside it, is not in the form that uv reads."
        reading.faults.error(Place(reading.path), message, _RELOCK)
    reading.note_python()


def _without_own_versions(lock: Values) -> Values:
    """The project's own code is not installed, so a release of it is no edit of the packages."""
    own = {"editable", "virtual"}
    packages = [each | {"version": ""} if own & each["source"].keys() else each for each in lock["package"]]
    return lock | {"package": packages}


def _note_indexes(reading: Reading, settings: Values) -> None:
    """A site's index stands in for the default one, and for no other."""
    others = [index for index in settings.get("index", ()) if not index.get("default")]
    for index in (*others, *({"url": url} for url in settings.get("extra-index-url", ()))):
        if urlsplit(url := index["url"]).netloc:  # uv finds an index's password by its name.
            reading.add("indexes", f"{index['name']}={url}" if "name" in index else url)


def _note_package(reading: Reading, package: Values) -> None:
    name, source = package["name"], package["source"]
    folder = source.get("editable") or source.get("directory")
    archives = source.get("path") or source.get("registry", "")
    try:
        if folder and not folder.startswith("/"):
            reading.add("own_names", name)
            reading.add_own_code(posixpath.join(reading.folder, folder))
        elif "virtual" not in source:
            version = package.get("version", "any") + (
                f" at {source['git'].rpartition('#')[2][:8]}" if "git" in source else ""
            )
            reading.versions[name] = ", ".join(filter(None, [reading.versions.get(name), version]))
        if archives and not urlsplit(archives).scheme:
            if "registry" in source:
                reading.add("links", archives)
            if not archives.startswith("/"):
                reading.keep_whole(posixpath.join(reading.folder, archives))
    except Unreadable as error:
        message = f"`{name}` comes from `{folder or archives}`, which {error}."
        reading.faults.error(
            Place(reading.path), message, "Take it from an index or from git, or move it into the project."
        )


def _check_against(reading: Reading, lock: Values, project: Values) -> None:
    """The lock is installed as it is, so one that has fallen behind would fail only in the job."""
    locked = {package["name"] for package in lock["package"]}
    names = (NAME.match(requirement.strip()) for requirement in project.get("dependencies", ()))
    own: Values = next((each for each in lock["package"] if each["name"] == normal_name(project.get("name", ""))), {})
    locked |= {each["name"] for each in own.get("metadata", {}).get("requires-dist", ())}
    if missing := [name[0] for name in names if name and normal_name(name[0]) not in locked]:
        reading.faults.warn(Place(reading.path), f"pyproject.toml needs `{missing[0]}`, which is not locked.", _RELOCK)

    offered = list(project.get("optional-dependencies", ()))
    for extra in reading.lists["extras"]:
        if normal_name(extra) not in map(normal_name, offered):
            fix = did_you_mean(extra, offered, "Extras are the keys of `[project.optional-dependencies]`.")
            reading.origin.error(("packages", "extras"), f"pyproject.toml has no extra `{extra}`.", fix)
