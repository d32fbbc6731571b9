"""Makes the jobs of one manifest on one cluster.

A job is put together from sections. Each is built once for every combination of the matrix keys that it mentions,
so ten thousand points that differ only in `run` share their options, files and handling.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar

from reconciler.manifests import growth, handling, inputs, packs, publish, resources, watchdog, work
from reconciler.manifests.columns import ColumnReader
from reconciler.manifests.config import Settings
from reconciler.manifests.document import Values
from reconciler.manifests.extends import SharedFiles
from reconciler.manifests.files import Shipper
from reconciler.manifests.fingerprint import around_run, fields, meaning
from reconciler.manifests.layers import Layer, Origin, is_on, listed, merge
from reconciler.manifests.matrix import Point, fill, keys_in, point_name, substitute
from reconciler.manifests.packages import PackageFiles, as_map, with_packages
from reconciler.manifests.pairing import Wanted, wanted_by
from reconciler.manifests.schema import Places, sound_values
from reconciler.manifests.scripts import Scripts
from reconciler.manifests.sheets import Row
from reconciler.manifests.unshipped import Unshipped
from reconciler.model.job import FileSet, Handling, Job, Work, canonical, fingerprint, variable_name
from reconciler.model.packages import Packages

_T = TypeVar("_T")

_FILE_KEYS = frozenset(("files",))
_NEED_KEYS = frozenset(("needs",))
_CODE_KEYS = frozenset(("run", "setup", "node_check"))
_PACKAGE_KEYS = frozenset(("packages", "modules", "container", "components", "files", "env"))
_GROWTH_KEYS = resources.KEYS | {"grow"}
_PACK_KEYS = work.KEYS | resources.KEYS | handling.KEYS
_ALL_BUT_RUN = (_PACK_KEYS | _PACKAGE_KEYS | _NEED_KEYS) - {"run"}


@dataclass(frozen=True, slots=True)
class Context:
    """What all the manifests of a project share."""

    settings: Settings
    scripts: Scripts
    shipper: Shipper
    shared: SharedFiles
    unshipped: Unshipped
    packages: PackageFiles
    resolved: dict[str, resources.Resources] = field(default_factory=dict)
    """By the resource keys of each layer, which most manifests share with others."""


class _First(NamedTuple):
    """The first of the points that differ in nothing but `run` and `inputs`. The others are copies of it."""

    job: Job
    meaning: tuple[str, ...]
    """Its canonical text: whole, or else around a `run` that depends on the point."""
    wanted: tuple[Wanted, ...]


class Template:
    def __init__(self, name: str, cluster: str, origin: Origin, sample: Point, context: Context) -> None:
        self._name, self._cluster, self._context = name, cluster, context
        self._mentions: dict[str, set[str]] = {}
        self._origin = Origin([publish.with_project(each, context.settings) for each in origin.layers], origin.faults)
        self._layers = [self._without_bad_expressions(layer, sample) for layer in self._origin.layers]
        self._values = merge(*(as_map(layer.values) for layer in self._layers))
        self._sections: dict[Collection[str], tuple[list[str], dict[tuple[str, ...], Any]]] = {}
        self._fields: dict[str, str] | None = None
        self._check_variables(sample.point if isinstance(sample, Row) else sample)
        self.named = {name for names in self._mentions.values() for name in names}
        """The keys and columns that expressions name."""
        filled = self._mentioned_in(work.KEYS | _FILE_KEYS | _NEED_KEYS), self._mentioned_in(inputs.KEYS)
        self._columns = ColumnReader(sample, *filled, self.named, origin) if isinstance(sample, Row) else None

    def indices(self, point: Point) -> tuple[int, ...]:
        return self._section(resources.KEYS, point, self._resources).indices

    def job(self, point: Point, ordinal: int) -> tuple[Job, tuple[Wanted, ...]]:
        first = self._section(_ALL_BUT_RUN, point, self._first)
        built = self._with_run(first.job, point) if "run" in self._mentions else first.job.work
        keys, its_meaning = point.point if isinstance(point, Row) else point, canonical(built.run).join(first.meaning)
        job = first.job._replace(
            name=point_name(self._name, keys),
            work=built,
            fingerprint=fingerprint(its_meaning, keys),
            point=keys,
            ordinal=ordinal,
        )
        if "inputs" in self._values:
            job = job._replace(inputs=self._inputs(point, built.workdir))
        if job.handling.pack:
            self._section(_PACK_KEYS, point, lambda _: packs.check(job, self._origin))
        if self._columns and isinstance(point, Row):
            job = self._columns.narrow(job, point, its_meaning)
        return job, first.wanted

    def _first(self, point: Point) -> _First:
        asked = self._section(resources.KEYS, point, self._resources)
        patterns, files = self._section(_FILE_KEYS, point, self._files)
        wanted = self._section(_NEED_KEYS, point, self._wanted)
        looked_after = self._section(handling.KEYS, point, self._handling)
        if looked_after.grow:
            self._section(_GROWTH_KEYS, point, lambda _: growth.check(looked_after.grow, asked, self._origin))
        script_digest = asked.batch.digest if asked.batch else ""
        built = work.build_work(self._merged(work.KEYS, point), asked, self._origin)
        self._context.unshipped.warn(built, files, self._origin)

        def environment(point: Point) -> tuple[Packages | None, FileSet]:
            packages = self._context.packages.of(self._merged(_PACKAGE_KEYS, point), built, self._origin)
            return packages, with_packages(files, packages)

        packages, shipped = (
            self._section(_PACKAGE_KEYS, point, environment) if "packages" in self._values else (None, files)
        )
        if self._fields is None:
            self._fields = fields(self._values, script_digest, asked.workdir)
        document = self._layers[-1].document
        job = Job(
            name=self._name,
            manifest=self._name,
            cluster=self._cluster,
            work=built,
            fingerprint="",
            fields=self._fields,
            options=asked.options,
            checkpoint=asked.checkpoint,
            files=shipped,
            packages=packages,
            handling=looked_after,
            indices=asked.indices,
            throttle=asked.throttle,
            stride=asked.stride,
            path=document.file,
            line=document.line,
        )
        watchdog.check_logs(job, self._origin)
        meant = meaning(built, script_digest, patterns, wanted)
        return _First(job, around_run(meant) if "run" in self._mentions else (canonical(meant),), wanted)

    def _with_run(self, first: Job, point: Point) -> Work:
        built = work.with_run(first.work, fill(self._values["run"], ("run",), point, self._origin), self._origin)
        self._context.unshipped.warn(built, first.files, self._origin)
        return built

    def _section(self, keys: frozenset[str], point: Point, build: Callable[[Point], _T]) -> _T:
        if keys not in self._sections:
            self._sections[keys] = self._mentioned_in(keys) if self._mentions else [], {}
        mentioned, built = self._sections[keys]
        combination = tuple(map(point.__getitem__, mentioned)) if mentioned else ()
        if combination not in built:
            built[combination] = build(point)
        section: _T = built[combination]
        return section

    def _mentioned_in(self, keys: frozenset[str]) -> list[str]:
        return [name for key, names in self._mentions.items() if key in keys for name in names]

    def _resources(self, point: Point) -> resources.Resources:
        layers = self._layers
        if self._mentions:
            layers = [
                layer._replace(values=self._filled(layer.values, layer.document, resources.KEYS, point))
                for layer in layers
            ]
        written = [{key: value for key, value in layer.values.items() if key in resources.KEYS} for layer in layers]
        if known := self._context.resolved.get(key := repr((written, [layer.is_own for layer in layers]))):
            return known
        reports = self._origin.faults.reports
        resolved = resources.resolve(layers, self._context.scripts, self._origin)
        if self._origin.faults.reports == reports:  # Else the next manifest must hear of its own fault.
            self._context.resolved[key] = resolved
        return resolved

    def _files(self, point: Point) -> tuple[tuple[str, ...], FileSet]:
        return self._context.shipper.ship(listed(self._merged(_FILE_KEYS, point).get("files")), self._origin)

    def _inputs(self, point: Point, workdir: str) -> dict[str, str]:
        """Most points have their own, so the schema is not asked again: a cell holds nothing that it would refuse."""
        filled = substitute(self._values["inputs"], ("inputs",), point, self._origin)
        return inputs.build_inputs(filled, workdir, self._origin)

    def _wanted(self, point: Point) -> tuple[Wanted, ...]:
        return wanted_by(self._merged(_NEED_KEYS, point))

    def _handling(self, point: Point) -> Handling:
        return handling.build_handling(self._merged(handling.KEYS, point), self._context.settings.config, self._origin)

    def _merged(self, keys: frozenset[str], point: Point) -> Values:
        """The merged values, with the point filled into those of `keys`."""
        if not self._mentions:
            return self._values
        return self._filled(self._values, self._origin, keys, point)

    def _filled(self, values: Values, places: Places, keys: frozenset[str], point: Point) -> Values:
        templated = [key for key in self._mentions if key in keys and key in values]
        if not templated:
            return values
        filled = {key: substitute(values[key], (key,), point, self._origin) for key in templated}
        # Code may be any text. Elsewhere the schema has so far seen only the expression, not what it stands for.
        if _CODE_KEYS.issuperset(filled):
            return values | filled
        code = {key: filled.pop(key) for key in _CODE_KEYS if key in filled}
        sound = sound_values("job", filled, places, self._origin.faults)
        if "${{" in repr(sound):
            self._origin.error((templated[0],), "The matrix's values put a new `${{` together here.", "Remove it.")
            sound = {}
        return {key: value for key, value in values.items() if key not in filled} | code | sound

    def _without_bad_expressions(self, layer: Layer, sample: Point) -> Layer:
        if "${{" not in repr(layer.values):
            return layer
        above = list(takewhile(lambda other: other is not layer, reversed(self._origin.layers)))
        values = {}
        for key, value in layer.values.items():
            # What the manifest replaces is not this job's concern, and the matrix has been checked by itself.
            if key == "matrix" or any(_replaces(other, layer, key) for other in above):
                continue
            used = list(keys_in(value, (key,), sample, self._origin))
            if None not in used:
                values[key] = value
                if used:
                    self._mentions.setdefault(key, set()).update(filter(None, used))
        return layer._replace(values=values)

    def _check_variables(self, sample: Point) -> None:
        env = self._values.get("env", {})
        for name in (*listed(self._values.get("secrets")), *(f"MATRIX_{variable_name(key)}" for key in sample)):
            if name in env:
                self._origin.error(("env", name), f"`{name}` is also set by `secrets` or the matrix.", "Keep one.")


def _replaces(upper: Layer, lower: Layer, key: str) -> bool:
    value = upper.values.get(key, {})
    keeps_options = lower.is_own and is_on(value) and isinstance(lower.values[key], dict)
    return upper.is_own and not isinstance(value, dict) and not keeps_options
