"""From a project's manifests to its jobs."""

import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from reconciler.manifests import limits
from reconciler.manifests.columns import warn_of_waste
from reconciler.manifests.config import Settings, unknown_cluster
from reconciler.manifests.discover import find_manifests
from reconciler.manifests.document import Document, read_documents
from reconciler.manifests.extends import SharedFiles
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.manifests.files import Shipper
from reconciler.manifests.jobs import Context, Template
from reconciler.manifests.layers import Layer, Origin
from reconciler.manifests.matrix import Point, keys_in, points_of, substitute
from reconciler.manifests.needs import Declared, link
from reconciler.manifests.packages import PackageFiles
from reconciler.manifests.publish import check_targets
from reconciler.manifests.schedules import with_series
from reconciler.manifests.schema import accepts, sound_values
from reconciler.manifests.scripts import Scripts
from reconciler.manifests.sheets import parent_of
from reconciler.manifests.source import Source, Unreadable
from reconciler.manifests.unshipped import Unshipped
from reconciler.model.job import Job
from reconciler.slurm.options import reads_a_file

_KINDS_OF_WORK = ("run", "script", "components")


def read_jobs(source: Source, settings: Settings, faults: Faults, without: Container[str] = ()) -> tuple[Job, ...]:
    """Every job, each after those that it needs. They mean nothing if `faults` holds an error afterwards.

    The files `without` are passed over, and then so is whatever only looks like a manifest.
    """
    context = Context(
        settings,
        Scripts(source),
        Shipper(source),
        SharedFiles(source, "job", faults),
        Unshipped(source),
        PackageFiles(source),
    )
    manifests: dict[str, Declared] = {}
    unreadable, partial = set(), set()
    for entry in find_manifests(source, Faults() if without else faults):
        if entry.path in without:
            continue
        faults.reading = entry.path
        stem = unicodedata.normalize("NFC", entry.name.rpartition(".")[0])  # macOS may store accents apart.
        try:
            documents = read_documents(entry.path, source.read(entry, limits.MANIFEST_BYTES), faults)
        except Unreadable as error:
            faults.error(Place(entry.path), f"The file {error}.", "Repair or remove it.")
            documents = None
        if documents is None:
            unreadable.add(stem)
        for document in documents or ():
            own, is_whole = own_layers(document, context.shared, faults)
            origin = Origin((*settings.defaults, *own), faults)
            declared = Declared(_name(stem, origin), origin, [], [])
            if not is_whole:
                partial.add(declared.name)
            if not is_whole or any(layer.document.file in faults.spoiled for layer in own):
                faults.spoiled.add(entry.path)  # A file that several extend has its faults reported once.
            if (first := manifests.setdefault(declared.name, declared)) is not declared:
                message = f"The job name `{declared.name}` is already used at {first.origin.place('name')}."
                faults.error(document.place("name"), message, "Give each job a `name` of its own.")
    room, faults.reading = limits.MEMBERS, ""
    for declared in _parents_first(manifests, unreadable):
        if declared.name not in partial:
            faults.reading = declared.origin.layers[-1].document.file
            _add_jobs(declared, manifests, source, context, room)
            room -= sum(_members(job.point, job.indices) for job in declared.jobs)
    faults.reading = ""
    _check_names(manifests)
    targets: dict[tuple[str, str], str] = {}
    for declared in manifests.values():
        check_targets(declared.jobs, targets, declared.origin)
    return with_series(link(manifests, unreadable, is_sound=not faults.fatal), faults)


def check_untrusted(jobs: Iterable[Job], faults: Faults) -> None:
    """For manifests that are not yet reviewed: even `sbatch --test-only` opens, and may quote, a file it is given."""
    for job in jobs:
        for options in (job.options, *(component.options for component in job.work.components)):
            for name, value in options.items():
                if reads_a_file(name, value):
                    message = f"--{name}={value} makes sbatch read a file, which --config-from does not allow."
                    faults.error(Place(job.path, job.line), message, "Write the content in the manifest.")


def own_layers(document: Document, shared: SharedFiles, faults: Faults) -> tuple[list[Layer], bool]:
    """The files that a manifest extends and then itself, and whether all of those could be read."""
    manifest = Layer(sound_values("job", document.values, document, faults), document, is_own=True)
    extended, is_whole = shared.under(manifest)
    layers = [*extended, manifest]
    if is_whole and not _written(layers, *_KINDS_OF_WORK):
        faults.error(document.place(), "This job has nothing to run.", "Add `run`, `script` or `components`.")
    return _with_one_kind_of_work(layers, faults), is_whole


def _parents_first(manifests: Mapping[str, Declared], unreadable: set[str]) -> list[Declared]:
    """Each after the manifest that its points are made from."""
    parents = {name: parent_of(each.origin.manifest.get("matrix")) for name, each in manifests.items()}
    for name, parent in parents.items():
        if parent and parent not in manifests and parent not in unreadable:
            fix = did_you_mean(parent, manifests, "Name a manifest of this project that has a matrix.")
            manifests[name].origin.error(("matrix", "from", "job"), f"There is no job `{parent}`.", fix)
    if not any(parents.values()):
        return list(manifests.values())
    order = TopologicalSorter({name: [parent] * (parent in manifests) for name, parent in parents.items()})
    try:
        return [manifests[name] for name in order.static_order()]
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"These matrices are made from each other: {' → '.join(cycle)}."
        manifests[cycle[0]].origin.error(("matrix", "from", "job"), message, "Make one of them from a file.")
        return []


def _add_jobs(
    declared: Declared, manifests: Mapping[str, Declared], source: Source, context: Context, room: int
) -> None:
    origin = declared.origin
    matrix = origin.manifest.get("matrix")
    parent = manifests.get(parent_of(matrix))
    points = [{}] if matrix is None else points_of(matrix, parent.jobs if parent else (), source, origin, room)
    own = (layer for layer in origin.layers if layer.is_own)
    if not points or any("matrix" in layer.document.values.keys() - layer.values.keys() for layer in own):
        return
    reports, pairs = origin.faults.reports, _with_templates(declared, points, context, room)
    for ordinal, (point, template) in enumerate(pairs):
        job, wanted = template.job(point, ordinal)
        declared.jobs.append(job)
        declared.wanted.append(wanted)
    if matrix and pairs and (reports == origin.faults.reports or not origin.faults.fatal):
        named = {name for template in {template for _, template in pairs} for name in template.named}
        warn_of_waste(declared.jobs, points[0], named, any(want.each for want in declared.wanted[0]), origin)


def _with_templates(
    declared: Declared, points: Sequence[Point], context: Context, room: int
) -> list[tuple[Point, Template]]:
    """Each point with its cluster's template. There are none after a fault, or if their members pass `room`."""
    origin = declared.origin
    written = _cluster_as_written(origin)
    if written and None in list(keys_in(written, ("cluster",), points[0], origin)):
        return []
    templates: dict[str, Template] = {}
    pairs = []
    for point in points:
        cluster = written and substitute(written, ("cluster",), point, origin)
        if cluster not in templates:
            templates[cluster] = _template(declared, cluster, point, context)
        indices = templates[cluster].indices(point)
        room -= _members(point, indices)
        if room < 0:
            _refuse_members(origin, points, indices)
            return []
        pairs.append((point, templates[cluster]))
    return pairs


def _cluster_as_written(origin: Origin) -> str:
    for layer in reversed(origin.layers):
        if "cluster" in layer.values:
            return layer.values["cluster"] or ""
    return ""


def _members(point: Point, indices: tuple[int, ...]) -> int:
    """What a job counts against the limit. One that is neither a point nor an array multiplies nothing."""
    return len(indices) or int(bool(point))


def _refuse_members(origin: Origin, points: Sequence[Point], indices: tuple[int, ...]) -> None:
    if points[0]:
        key, size = "matrix", f"{len(points):,} points that are arrays"
    else:
        key, size = "array", f"{len(indices):,} indices"
    message = f"With {size} here, the project passes the limit of {limits.MEMBERS:,} members."
    origin.error((key,), message, limits.FEWER)


def _template(declared: Declared, cluster: str, sample: Point, context: Context) -> Template:
    settings, origin = context.settings, declared.origin
    clusters = settings.config.clusters
    if not cluster and len(clusters) == 1:
        (cluster,) = clusters
    if cluster in clusters:
        own = (layer for layer in origin.layers if layer.is_own)
        origin = Origin((*settings.defaults, *settings.cluster_defaults[cluster], *own), origin.faults)
    elif clusters:
        origin.error(("cluster",), *unknown_cluster(cluster, settings.config))
    return Template(declared.name, cluster, origin, sample, context)


def _name(stem: str, origin: Origin) -> str:
    manifest = origin.manifest
    for key in ("name", "renamed_from"):
        if "${{" in manifest.get(key, ""):
            origin.error((key,), f"`{key}` cannot depend on the matrix.", "Points get their values in their names.")
    name: str = manifest.get("name") or stem
    if not _written(origin.layers, "name") and not accepts("job", "name", stem):
        message = f"The file's name cannot name a job: {stem!r} is too long, or holds a space or a square bracket."
        origin.error((), message, "Rename the file, or add `name`.")
    elif not name.isprintable():
        origin.error(("name",), f"The name {name!r} holds an invisible character.", "Remove it.")
    return name


def _written(layers: Iterable[Layer], *keys: str) -> list[str]:
    """Those of the keys that have a value, be it one that the schema refused."""
    merged = {key: layer.document.values[key] for layer in layers for key in keys if key in layer.document.values}
    return [key for key in keys if merged.get(key) is not None]


def _with_one_kind_of_work(layers: list[Layer], faults: Faults) -> list[Layer]:
    """The highest layer that has `run`, `script` or `components` says which of them the job has."""
    in_force = _written(layers, *_KINDS_OF_WORK)
    for layer in reversed(layers):
        if kinds := _written([layer], *in_force):
            break
    else:
        return layers
    place = layer.document.place
    if layer.values.get("script") == "":
        faults.error(place("script"), "`script` is empty.", "Name an sbatch file of the repository.")
    for extra in kinds[1:]:
        faults.error(place(extra, key=True), f"`{kinds[0]}` and `{extra}` exclude each other.", "Keep one.")
    others = set(_KINDS_OF_WORK) - {kinds[0]}
    return [_without(each, others) for each in layers]


def _without(layer: Layer, keys: set[str]) -> Layer:
    if keys.isdisjoint(layer.values):
        return layer
    return layer._replace(values={key: value for key, value in layer.values.items() if key not in keys})


def _check_names(manifests: dict[str, Declared]) -> None:
    owners = {name: name for name in manifests}
    heirs: dict[str, str] = {}
    for name, declared in manifests.items():
        for job in declared.jobs:
            if job.point and job.name in owners:
                twin = "appears twice" if owners[job.name] == name else f"has the name of a job of `{owners[job.name]}`"
                declared.origin.error(("matrix",), f"The point `{job.name}` {twin}.", "Keep one.")
            owners[job.name] = name
    for name, declared in manifests.items():
        if not (former := declared.origin.manifest.get("renamed_from")):
            continue
        if former in owners:
            fix = "Remove the old manifest, or `renamed_from`."
            declared.origin.error(("renamed_from",), f"`{former}` is still declared.", fix)
        elif heirs.setdefault(former, name) != name:
            message = f"`{heirs[former]}` is also renamed from `{former}`."
            declared.origin.error(("renamed_from",), message, "Only one job can keep its history.")
