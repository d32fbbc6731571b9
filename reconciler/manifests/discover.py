"""Finds the manifests. A job that drops out of this list gets cancelled, so whatever is doubtful is a fault."""

import re

from reconciler.manifests.faults import Faults, Place
from reconciler.manifests.source import Entry, Source, walk

FOLDER = "jobs"

_MANIFEST = re.compile(r".*\.ya?ml", re.IGNORECASE | re.DOTALL)
_MISSPELT = re.compile(r".*(\.(y[a-z]?[aml]{1,4}[a-z]?|[a-gi-z]?aml|ayml|myl)|[^.]ya?ml)", re.IGNORECASE | re.DOTALL)
_SUFFIXED = re.compile(r"(.*\.ya?ml)([^a-z].*)", re.IGNORECASE | re.DOTALL)
_SET_ASIDE = (".disabled", ".example", ".in", ".j2", ".jinja", ".off", ".sample", ".template", ".tmpl")


def find_manifests(source: Source, faults: Faults) -> list[Entry]:
    folder = source.find(FOLDER)
    if folder is None:
        return []
    if folder.kind != "folder":
        faults.error(Place(FOLDER), f"`{FOLDER}` {folder.problem or 'is not a folder'}.", "Manifests belong in it.")
        return []
    # Hidden names belong to editors and file managers: .#train.yaml, ._train.yaml, .ipynb_checkpoints.
    entries = {entry.path: entry for entry in walk(source, folder, hidden=False, ignored=True)}
    manifests = []
    for path, entry in sorted(entries.items()):
        if entry.kind == "broken":
            faults.error(Place(path), f"This {entry.problem}.", "Repair or remove it: it may stand for jobs.")
        elif entry.kind == "folder":
            continue
        elif _MANIFEST.fullmatch(path):
            manifests.append(entry)
        elif _is_near_miss(path, entries):
            fix = f"End its name in .yaml, or in .yaml.disabled to remove the job, or move it out of {FOLDER}/."
            faults.error(Place(path), "This looks like a manifest, but its name does not end in .yaml or .yml.", fix)
    return manifests


def _is_near_miss(path: str, entries: dict[str, Entry]) -> bool:
    if suffixed := _SUFFIXED.fullmatch(path):  # A backup beside its original is harmless.
        return "/" not in suffixed[2] and suffixed[1] not in entries and suffixed[2].lower() not in _SET_ASIDE
    return _MISSPELT.fullmatch(path) is not None
