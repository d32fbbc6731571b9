"""Diagnostics in the forms that GitHub and GitLab show beside a file's lines."""

import hashlib
import posixpath
from collections.abc import Iterable

from reconciler.errors import Diagnostic
from reconciler.views import escape


def github_annotation(diagnostic: Diagnostic, folder: str) -> str:
    """A workflow command. `folder` leads from the repository's top to the project."""
    file = _data(_path(diagnostic, folder)).replace(":", "%3A").replace(",", "%2C")
    place = f"file={file},line={diagnostic.line},col={diagnostic.column}"
    return f"::{diagnostic.severity} {place},title=reconciler::{_data(_words(diagnostic))}"


def gitlab_report(diagnostics: Iterable[Diagnostic], folder: str) -> list[dict[str, object]]:
    """A Code Quality report."""
    return [
        {
            "description": _words(each),
            "check_name": "reconciler",
            "fingerprint": hashlib.sha256(f"{folder}/{each}".encode()).hexdigest(),
            "severity": "blocker" if each.severity == "error" else "minor",
            "location": {"path": _path(each, folder), "lines": {"begin": each.line}},
        }
        for each in diagnostics
    ]


def _path(diagnostic: Diagnostic, folder: str) -> str:
    return posixpath.normpath(posixpath.join(folder, diagnostic.file))


def _words(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.message} {diagnostic.fix}".rstrip()


def _data(text: str) -> str:
    return escape.line(text).replace("%", "%25")
