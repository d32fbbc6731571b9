"""Copies of a commit's files, for readers that need a real path: ssh, TLS, and Python's imports."""

import atexit
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from reconciler.manifests.source import Entry, Source

_LARGEST = 64 << 20


def export(source: Source, files: Iterable[Entry], into: Path) -> None:
    """Raises Unreadable."""
    for file in files:
        copy = into / file.path
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(source.read(file, _LARGEST))
        copy.chmod(0o700 if source.describe(file).executable else 0o600)


@cache
def lasting_folder(key: str) -> Path:
    """A private folder that goes when the process ends. The same key gives the same folder."""
    folder = tempfile.mkdtemp(prefix="reconciler-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
