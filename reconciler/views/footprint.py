"""What a plan's submissions will put on the clusters' file systems, before their work writes anything."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypedDict

from reconciler.model.actions import Submit
from reconciler.model.job import FileSet
from reconciler.views.amounts import size

_OF_AN_ATTEMPT = 2
"""Inodes: its record and its log."""
_OF_A_JOB = 2
"""Its work folder, and the one above that."""
_OF_A_SET = 2
"""The tree of shipped files, and its list."""

_MANY_BYTES = 256 << 20
_MANY_COPIED_INODES = 10_000
_MANY_INODES = 50_000
"""Half of a usual quota."""


class Footprint(TypedDict):
    """As if none of the shipped files were there yet."""

    bytes: int
    inodes: int


class _Tree(NamedTuple):
    bytes: int
    inodes: int
    top: int
    """How many files and folders are at its top."""


def estimate(submissions: Sequence[Submit]) -> tuple[Footprint, list[str]]:
    """With a warning for each cause of a large one."""
    jobs = {each.job.name: each.job for each in submissions}.values()
    sets = {(job.cluster, job.files.digest): job.files for job in jobs if job.files.digest}
    trees = {key: _tree(files) for key, files in sets.items()}
    copies, copied_bytes, copied_inodes = Counter[str](), Counter[str](), Counter[str]()
    inodes = _OF_AN_ATTEMPT * len(submissions) + sum(_OF_A_SET + tree.inodes for tree in trees.values())
    for job in (job for job in jobs if not job.work.workdir):
        inodes += _OF_A_JOB
        if tree := trees.get((job.cluster, job.files.digest)):
            inodes += 1 + (tree.inodes if job.handling.copy_files else tree.top)  # And the link to the latest folder.
        if tree and job.handling.copy_files:
            copies[job.manifest] += 1
            copied_bytes[job.manifest] += tree.bytes
            copied_inodes[job.manifest] += tree.inodes
    footprint = Footprint(bytes=copied_bytes.total() + sum(tree.bytes for tree in trees.values()), inodes=inodes)
    warnings = [
        f"{manifest} copies its `files` for each of {count:,} points, which takes "
        f"{amounts(copied_bytes[manifest], copied_inodes[manifest])}. With `copy_files: false` they share one copy."
        for manifest, count in copies.items()
        if count > 1 and (copied_bytes[manifest] >= _MANY_BYTES or copied_inodes[manifest] >= _MANY_COPIED_INODES)
    ]
    if inodes >= _MANY_INODES and not warnings:
        fix = "Select fewer jobs at a time, and run `reconciler gc` in between. An `array` shares one work folder."
        warnings.append(f"These jobs will leave about {inodes:,} inodes, and sites often allow 100,000. {fix}")
    return footprint, warnings


def amounts(length: int, inodes: int) -> str:
    return f"{size(length)} and {inodes:,} inodes" if length else f"{inodes:,} inodes"


def sentence(footprint: Footprint) -> str:
    """Nothing for one that no quota would notice."""
    if footprint["bytes"] < 1 << 20 and footprint["inodes"] < 100:
        return ""
    return f"Takes about {amounts(footprint['bytes'], footprint['inodes'])} on disk, besides what the work writes."


def _tree(files: FileSet) -> _Tree:
    paths = set(_with_folders(file.path for file in files.files))
    return _Tree(sum(file.size for file in files.files), len(paths), sum("/" not in path for path in paths))


def _with_folders(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        while path:
            yield path
            path = path.rpartition("/")[0]
