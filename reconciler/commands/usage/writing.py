"""`usage --write`: puts the suggestions into the manifests."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reconciler.manifests.rewriting import CannotRewrite, with_value
from reconciler.model.job import Job
from reconciler.views.usage import JobUsage


def write_suggestions(root: Path, jobs: Sequence[Job], found: Sequence[tuple[Job, JobUsage]]) -> None:
    """Notes in each entry what became of its suggestions. Lower documents go first, so that no line number moves."""
    kinds = Counter(manifest for manifest, *_ in {(job.manifest, job.cluster, *job.options.items()) for job in jobs})
    names = Counter((root / path).resolve() for path in {job.path for job in jobs})
    for job, entry in sorted(found, key=lambda each: -each[0].line):
        if not entry["suggest"]:
            continue
        if kinds[job.manifest] > 1:
            entry["notes"].append("not written: its points ask for different resources")
            continue
        if names[path := (root / job.path).resolve()] > 1:
            entry["notes"].append("not written: another manifest is a link to the same file")
            continue
        content = before = path.read_bytes()
        for key, value in entry["suggest"].items():
            try:
                content = with_value(content, job.line, key, value)
            except CannotRewrite as reason:
                entry["notes"].append(f"`{key}` was not written: {reason}")
        if content != before:
            _replace(path, content)
            entry["written"] = job.path


def _replace(path: Path, content: bytes) -> None:
    """A disk that fills up leaves the old file whole."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(content)
        shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
