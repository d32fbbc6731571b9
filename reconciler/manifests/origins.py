"""Where each of a job's values is written, for `render`."""

from collections.abc import Iterator

from reconciler.manifests import limits
from reconciler.manifests.config import Settings
from reconciler.manifests.document import KeyPath, Values, read_documents
from reconciler.manifests.extends import SharedFiles
from reconciler.manifests.faults import Faults
from reconciler.manifests.files import read_file
from reconciler.manifests.layers import Layer, Origin, merge
from reconciler.manifests.options import OPTION_OF, stacked_parts
from reconciler.manifests.project import own_layers
from reconciler.manifests.schema import dotted
from reconciler.manifests.scripts import Scripts
from reconciler.manifests.source import Source
from reconciler.model.job import Job

_TOLD_AS_OPTIONS = frozenset((*OPTION_OF, "sbatch"))


def origins_of(job: Job, source: Source, settings: Settings) -> dict[str, str]:
    """By key, or by sbatch's option, the file and line of the value that won. The job is of a valid project."""
    faults = Faults()
    documents = read_documents(job.path, read_file(source, job.path, limits.MANIFEST_BYTES, even_ignored=True), faults)
    document = next((each for each in documents or () if each.line == job.line), None)
    if document is None:  # The file was edited just now.
        return {}
    own, _ = own_layers(document, SharedFiles(source, "job", faults), faults)
    origin = Origin((*settings.defaults, *settings.cluster_defaults[job.cluster], *own), faults)

    values = merge(*(layer.values for layer in origin.layers))
    keys = {key: value for key, value in values.items() if key not in _TOLD_AS_OPTIONS and key != "extends"}
    origins = {dotted(path): str(origin.place(*path)) for path in _leaves(keys)}

    layers = [_with_script_named(layer, job) for layer in origin.layers]
    _, parts = stacked_parts(layers, Scripts(source), origin)
    for index, part in enumerate(parts):
        prefix = f"components[{index}] " if len(parts) > 1 else ""
        origins |= {f"{prefix}--{name}": str(setting.place()) for name, setting in sorted(part.items())}

    for key in job.policy_edits:
        origins[_spelled_here(key)] = f"{settings.config.policy}, the policy"
    return origins


def _leaves(values: Values, path: KeyPath = ()) -> Iterator[KeyPath]:
    for key, value in values.items():
        yield from _leaves(value, (*path, key)) if isinstance(value, dict) and value else [(*path, key)]


def _with_script_named(layer: Layer, job: Job) -> Layer:
    if not (job.work.script and layer.values.get("script")):
        return layer
    return layer._replace(values=layer.values | {"script": job.work.script.path})


def _spelled_here(edited: str) -> str:
    """Of a key of `Job.policy_edits`."""
    if edited.startswith("components."):
        _, index, name = edited.split(".", 2)
        return f"components[{index}] {_spelled_here(name)}"
    return edited if edited.startswith("env.") else f"--{edited}"
