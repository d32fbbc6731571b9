"""A manifest's `script`: its content, and its directives as options."""

import hashlib
import posixpath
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

_SUBMISSION = re.compile(r"(?:^|[;&|({`]|\b(?:then|do|else|exec|eval|trap)\s+['\"]?)\s*(?:/\S*/)?sbatch\s([^;&|]*)")
_WAITS = re.compile(r"(?:^|\s)(?:--wait|-W|--test-only)(?:\s|$)")
_OWN_PATH = re.compile(r"\bscontrol\b.*\b(Command|WorkDir)\b|\b(Command|WorkDir)=")
_OWN_FOLDER = re.compile(r"\bsqueue\b.*(%\.?[0-9]*[oZ]\b|(?i:\b(command|workdir)\b))")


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
    _check_submissions(path, text, faults)
    _check_own_path(path, text, faults)
    digest = hashlib.sha256(read.body.encode(errors="surrogateescape")).hexdigest()
    shipped = text.encode(errors="surrogateescape")  # A Latin-1 comment is shipped as it is.
    return Batch(Script(path, shipped), read.parts, digest, outputs_in(text))


def _check_submissions(path: str, text: str, faults: Faults) -> None:
    for number, line in enumerate(text.split("\n") if "sbatch" in text else (), 1):
        if not (found := _SUBMISSION.search(re.sub(r"(^|\s)#.*", "", line))) or _WAITS.search(found[1]):
            continue
        if re.search(rf"\$\{{?(0|BASH_SOURCE)\b|(?<![\w.-]){re.escape(posixpath.basename(path))}\b", found[1]):
            what, fix = "itself", "To go on past a time limit, use `checkpoint`, and take this line out."
        else:
            what, fix = "another job", "Give that job a manifest with `needs`, or call sbatch with --wait."
        message = f"The script submits {what}, which is not tracked: jobs that need this one would start too early."
        faults.warn(Place(path, number), message, fix)
        return


def _check_own_path(path: str, text: str, faults: Faults) -> None:
    for number, line in enumerate(text.splitlines() if "scontrol" in text or "squeue" in text else (), 1):
        if not line.lstrip().startswith("#") and (_OWN_PATH.search(line) or _OWN_FOLDER.search(line)):
            message = "This asks Slurm where the script is or runs, and Slurm will name reconciler's wrapper or folder."
            fix = "Ship what it looks for with `files`, and find that under $SLURM_SUBMIT_DIR."
            faults.warn(Place(path, number), message, fix)
