"""A manifest's `script`: its content, and its directives as options."""

import hashlib
import re
from dataclasses import dataclass

from reconciler.manifests import limits
from reconciler.manifests.faults import Faults, Place
from reconciler.manifests.files import PATH_FIX, inside, read_file
from reconciler.manifests.layers import Origin
from reconciler.manifests.source import Source, Unreadable
from reconciler.manifests.text import decode, has_conflict, place_of, tidy_script
from reconciler.model.job import Script
from reconciler.slurm import header


@dataclass(frozen=True, slots=True)
class Batch:
    script: Script
    parts: list[list[header.Directive]]
    digest: str
    """Of the body, without the directives."""
    outputs: frozenset[str]
    """The RECONCILER_OUTPUT_* variables that it mentions."""


class Scripts:
    """Reads each script once, however many jobs run it."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._read: dict[tuple[str, bool], Batch] = {}

    def get(self, path: str, origin: Origin, *, ignore_pbs: bool) -> Batch | None:
        if (path, ignore_pbs) not in self._read:
            try:
                content = read_file(self._source, path, limits.SCRIPT_BYTES)
            except Unreadable as error:
                fix = "`script` names a file; commands go under `run`." if " " in path else PATH_FIX
                origin.error(("script",), f"The script `{path}` {error}.", fix)
                return None
            self._read[path, ignore_pbs] = _parse(inside(path), content, origin.faults, ignore_pbs)
        return self._read[path, ignore_pbs]


def outputs_in(code: str) -> frozenset[str]:
    if "RECONCILER_OUTPUT_" not in code:
        return frozenset()
    return frozenset(re.findall(r"\bRECONCILER_OUTPUT_[A-Za-z0-9_]+", re.sub(r"(?m)(^|[ \t])#[ \t].*|^#.*", "", code)))


def _parse(path: str, content: bytes, faults: Faults, ignore_pbs: bool) -> Batch:
    text = tidy_script(decode(content, "replace"))
    if (damage := text.find("\ufffd")) >= 0:
        message = "The script seems damaged here, and is shipped with the replacement character U+FFFD."
        faults.warn(place_of(path, text, damage), message, "Mend it, and save the file as UTF-8.")
    if "\0" in text:
        faults.error(Place(path), "The script holds NUL bytes, so sbatch would refuse it.", "Start programs by `run`.")
    has_conflict(path, text, faults)
    read = header.read(text, ignore_pbs=ignore_pbs)
    for problem in read.problems:
        (faults.error if problem.fatal else faults.warn)(Place(path, problem.line), problem.message, problem.fix)
    digest = hashlib.sha256(read.body.encode(errors="surrogateescape")).hexdigest()
    shipped = text.encode(errors="surrogateescape")  # A Latin-1 comment is shipped as it is.
    return Batch(Script(path, shipped), read.parts, digest, outputs_in(text))
