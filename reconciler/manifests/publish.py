"""A job's `publish`: where its outputs are copied to."""

import posixpath
import re
from collections.abc import Iterable

from reconciler.manifests.config import Settings
from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.inputs import URL
from reconciler.manifests.layers import Layer, Origin
from reconciler.model.job import Job
from reconciler.model.publication import SCHEMES

_PROJECT = re.compile(r"\$\{\{\s*project\s*\}\}")
_OBJECT = re.compile(rf"({'|'.join(SCHEMES)})://[\w.-]+/[^/].*")


def with_project(layer: Layer, settings: Settings) -> Layer:
    """Fills in `${{ project }}`. A namespace keeps only the targets that have it, as the rest are the project's."""
    if not (written := layer.values.get("publish")):
        return layer
    name, is_namespace = settings.config.project, settings.config.is_namespace
    kept = {output: text for output, text in written.items() if text and (_PROJECT.search(text) or not is_namespace)}
    targets = dict.fromkeys(written) | {output: _PROJECT.sub(name, text) for output, text in kept.items()}
    return layer._replace(values={**layer.values, "publish": targets})


def check_targets(jobs: Iterable[Job], taken: dict[tuple[str, str], str], origin: Origin) -> None:
    """`taken` has what each target of the project is for, so far, by cluster and target. Its folders end in `/`."""
    for job in jobs:
        for output, target in job.handling.publish.items():
            if fault := _fault(job, output, target) or _clash(job, output, target, taken):
                origin.error(("publish", output), *fault)


def _fault(job: Job, output: str, target: str) -> tuple[str, str] | None:
    if output not in job.work.outputs:
        return f"`{output}` is no output of this job.", did_you_mean(output, job.work.outputs, "Add it to `outputs`.")
    if target.endswith("/") or posixpath.basename(target) in (".", "..", "~"):
        return f"The target `{target}` has no name of its own.", "End it with the name that the file or folder gets."
    if URL.match(target) and not _OBJECT.fullmatch(target):
        return f"`{target}` is not a place to publish to.", "Write s3://, gs:// or az://, then BUCKET/NAME."
    if not (URL.match(target) or target.startswith(("/", "~/"))):
        return f"The target `{target}` is relative.", "Write an absolute path, one that starts with ~/, or a URL."
    if ("%a" in target) != bool(job.indices) and len(job.indices) != 1:
        fix = "In an array, and only there, `%a` stands for the index."
        return f"The target `{target}` {'is the same for every index' if job.indices else 'holds `%a`'}.", fix
    own = (posixpath.join(job.work.workdir, path) for path in job.work.outputs.values())
    if any(f"{path}/".startswith(f"{target}/") or target.startswith(f"{path}/") for path in own):
        return f"The target `{target}` overlaps an output of this job.", "Let the job write in its work folder."
    return None


def _clash(job: Job, output: str, target: str, taken: dict[tuple[str, str], str]) -> tuple[str, str] | None:
    """A folder is replaced whole, which would delete a target within it."""
    place, path = ("", target) if URL.match(target) else (job.cluster, posixpath.normpath(target))
    folders = [path[:end] for end, letter in enumerate(path) if letter == "/" and not path[:end].endswith(":/")]
    if other := next((taken[place, each] for each in (path, f"{path}/", *folders) if (place, each) in taken), ""):
        return f"The target `{target}` overlaps that of {other}.", "Give each its own, as with `${{ matrix.KEY }}`."
    taken.update(
        ((place, each), f"`{output}` of {job.name}") for each in (path, *(f"{each}/" for each in folders if each))
    )
    return None
