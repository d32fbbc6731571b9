"""Makes the files that `reconciler.yaml` names come from where it came from.

Under --config-from the working tree is a pull request's. A trusted `ssh_config: ci/ssh` that led there would let the
request choose the host and run a ProxyCommand, and a trusted policy would import the request's modules.
"""

import contextlib
import os
import posixpath
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reconciler.manifests import limits
from reconciler.manifests.config import FILE, Settings
from reconciler.manifests.faults import Faults, Place
from reconciler.manifests.files import PATH_FIX, inside, read_file
from reconciler.manifests.source import Source, Unreadable, walk
from reconciler.model.job import Job
from reconciler.model.project import Config
from reconciler.source.commit import Commit
from reconciler.source.export import export, lasting_folder

_FILE_KEYS = ("identity_file", "known_hosts", "ssh_config", "ca_file")


def with_files_located(settings: Settings, source: Source, root: Path, faults: Faults, *, guarded: bool) -> Config:
    """Makes the clusters' files absolute. Those of a commit are copied out; if `guarded`, it must have them."""
    clusters = {}
    for name, cluster in settings.config.clusters.items():
        located: dict[str, Any] = {}
        for key in _FILE_KEYS:
            if not (written := getattr(cluster, key)):
                continue
            path = Path(os.path.normpath(root / os.path.expanduser(written)))
            if not written.startswith("~"):
                located[key] = str(path)
            if isinstance(source, Commit) and path.is_relative_to(root):
                entry = source.find(path.relative_to(root).as_posix())
                if entry and entry.kind == "file":
                    folder = lasting_folder(f"{source.name} {root}")
                    with contextlib.suppress(Unreadable):
                        export(source, [entry], folder)
                    located[key] = str(folder / entry.path)
                elif guarded:
                    message = f"`{written}` is not in the trusted commit, so a pull request could supply it."
                    settings.entries[name].error((key,), message, "Commit it, or keep it outside the project.")
        clusters[name] = replace(cluster, **located)
    return replace(settings.config, clusters=clusters)


def warn_of_ignored_edits(source: Source, trusted: Source, settings: Settings, faults: Faults) -> None:
    """A plan that leaves out an edit of the defaults, a site profile or the policy must not pass for complete."""

    def content(of: Source, path: str) -> bytes | None:
        with contextlib.suppress(Unreadable):
            return read_file(of, path, limits.SCRIPT_BYTES, even_ignored=True)
        return None

    for path in filter(None, (FILE, settings.config.policy, *settings.profiles)):
        if content(source, path) != content(trusted, path):
            faults.warn(Place(path), "This file differs from the trusted one.", "What its edits do is not shown here.")


def under_policy(jobs: Sequence[Job], settings: Settings, source: Source, root: Path, faults: Faults) -> Sequence[Job]:
    """A commit's policy runs in a copy of its folder, so that no relative path leads it to the working tree."""
    from reconciler.policy.hook import apply_policy

    assert settings.document
    try:
        path = inside(settings.config.policy)
        code = read_file(source, path, limits.SCRIPT_BYTES)
        if not isinstance(source, Commit):
            return apply_policy(jobs, code, path, home=root, checkout=root, faults=faults)
        folder = source.find(posixpath.dirname(path))
        assert folder
        beside = walk(source, folder, hidden=True, ignored=True) if folder.path else source.entries(folder)
        with tempfile.TemporaryDirectory(prefix="reconciler-") as copy, contextlib.chdir(copy):
            export(source, (entry for entry in beside if entry.kind == "file"), Path(copy))
            return apply_policy(jobs, code, path, home=Path(copy), checkout=root, faults=faults)
    except Unreadable as error:
        faults.error(settings.document.place("policy"), f"The policy `{settings.config.policy}` {error}.", PATH_FIX)
        return ()
