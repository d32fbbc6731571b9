"""Reads `reconciler.yaml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reconciler.errors import Permanent
from reconciler.manifests import limits
from reconciler.manifests.controller import controller_options
from reconciler.manifests.document import Document, Values, read_documents
from reconciler.manifests.extends import SharedFiles
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.manifests.files import read_file
from reconciler.manifests.layers import Layer, Origin, listed, merge
from reconciler.manifests.schema import accepts, schema_of, sound_values
from reconciler.manifests.source import Source, Unreadable
from reconciler.model.job import variable_name
from reconciler.model.project import ClusterConfig, Config, Limits

FILE = "reconciler.yaml"


@dataclass(frozen=True, slots=True)
class Settings:
    """As much of the file as is sound, so that manifests can be checked even while it has faults."""

    config: Config
    defaults: tuple[Layer, ...] = ()
    cluster_defaults: Mapping[str, tuple[Layer, ...]] = field(default_factory=dict)
    document: Document | None = None
    entries: Mapping[str, Origin] = field(default_factory=dict)
    """Each cluster's entry, over the site profiles that it extends."""
    profiles: tuple[str, ...] = ()
    """The paths of those."""


def read_settings(source: Source, faults: Faults, name: str = "") -> Settings:
    """`name`, if given, replaces the project's own."""
    if name:
        check_project_name(name)
    if not (document := _document(source, faults)):
        return Settings(Config(name, {}))
    values = merge(sound_values("project", document.values, document, faults))
    _check_required(document, faults)
    names = document.values["clusters"] if "clusters" in values else ()
    profiles = SharedFiles(source, "cluster", faults)
    entries = {name: _entry(document.part("clusters", name), profiles, faults) for name in names}
    defaults = (_layer(document.part("defaults")),) if "defaults" in values else ()
    config = Config(
        project=name or values.get("project", ""),
        clusters={name: _cluster(name, entry, defaults) for name, entry in entries.items()},
        limits=_limits(values.get("limits", {})),
        **{key: values[key] for key in ("policy", "ledger", "branch") if key in values},
    )
    _check_clusters(config, entries, document, faults)
    _check_default_cluster(values.get("defaults", {}).get("cluster"), config, document, faults)
    return Settings(
        config,
        defaults,
        {name: _defaults_of(entry) for name, entry in entries.items()},
        document,
        entries,
        profiles.paths,
    )


def check_project_name(name: str) -> None:
    if not accepts("project", "project", name):
        wanted = schema_of("project")["properties"]["project"]["patternErrorMessage"]
        raise Permanent(f"{name!r} cannot name a project.", f"Give --project {wanted}.")


def unknown_cluster(name: str, config: Config) -> tuple[str, str]:
    choices = f"Set `cluster` to {' or '.join(config.clusters)}."
    if not name:
        return "The project has several clusters, and this job names none.", choices
    return f"There is no cluster `{name}` in {FILE}.", did_you_mean(name, config.clusters, choices)


def _check_required(document: Document, faults: Faults) -> None:
    if "project" not in document.values:
        faults.error(document.place(), "The project has no name.", "Add `project: NAME`.")
    if document.values.get("clusters", {}) == {}:
        faults.error(document.place(), "The project has no cluster.", "Add `clusters: {main: {host: LOGIN_NODE}}`.")


def _check_default_cluster(name: str | None, config: Config, document: Document, faults: Faults) -> None:
    if name and "${{" not in name and config.clusters and name not in config.clusters:
        faults.error(document.place("defaults", "cluster"), *unknown_cluster(name, config))


def _limits(written: Values) -> Limits:
    numbers: Values = {key: float(text) if key == "submit_rate" else int(text) for key, text in written.items()}
    return Limits(**numbers)


def _layer(document: Document) -> Layer:
    return Layer(document.values, document)


def _document(source: Source, faults: Faults) -> Document | None:
    try:
        content = read_file(source, FILE, limits.MANIFEST_BYTES, even_ignored=True)
    except Unreadable as error:
        faults.error(Place(FILE), f"The file {error}.", "`reconciler init` writes one.")
        return None
    documents = read_documents(FILE, content, faults) or []
    for extra in documents[1:]:
        faults.error(extra.place(), f"{FILE} holds more than one document.", "Manifests belong under jobs/.")
    return documents[0] if documents else None


def _entry(document: Document, profiles: SharedFiles, faults: Faults) -> Origin:
    own = _layer(document)
    return Origin((*profiles.under(own)[0], own), faults)


def _defaults_of(entry: Origin) -> tuple[Layer, ...]:
    """`defaults: null` drops those of the profiles below it."""
    layers: list[Layer] = []
    for layer in entry.layers:
        if "defaults" in layer.values:
            layers = [*layers, _layer(layer.document.part("defaults"))] if layer.values["defaults"] is not None else []
    return tuple(layers)


def _cluster(name: str, entry: Origin, defaults: tuple[Layer, ...]) -> ClusterConfig:
    values = merge(*(layer.values for layer in entry.layers))
    values.pop("extends", None)
    if "cluster" in values.pop("defaults", {}):
        message = "A cluster's defaults cannot choose the cluster."
        entry.error(("defaults", "cluster"), message, "Move it to the project's `defaults`.")
    hosts = tuple(listed(values.pop("host", None)))
    if _has_empty_host(entry) and not hosts:
        fix = "Name the login node, or remove the key to use this machine's Slurm."
        entry.error(("host",), "`host` is empty.", fix)
    port = int(values.pop("port")) if "port" in values else None
    if port and port > 65535:
        entry.error(("port",), f"There is no port {port}.", "Write a port, from 1 to 65535.")
    values.setdefault("transport", _usual_transport(hosts, values))
    if values["transport"] == "rest" and not values.get("url"):
        entry.error(("transport",), "The `rest` transport needs an address.", "Add `url: https://…`.")
    values["has_controller"] = "controller" in values
    values["controller"] = controller_options(entry, (*defaults, *_defaults_of(entry)))
    return ClusterConfig(name, hosts=hosts, port=port, **values)


def _has_empty_host(entry: Origin) -> bool:
    """A `host` left blank must not turn to this machine's Slurm. `null` over a profile's host is meant so."""
    written = [layer.values["host"] for layer in entry.layers if "host" in layer.values]
    return bool(written) and not (written[-1] is None and any(written))


def _usual_transport(hosts: tuple[str, ...], values: Values) -> str:
    if hosts:
        return "ssh"
    return "rest" if "url" in values else "local"


def _check_clusters(config: Config, entries: Mapping[str, Origin], document: Document, faults: Faults) -> None:
    spellings: dict[str, str] = {}
    for name, cluster in config.clusters.items():
        if (twin := spellings.setdefault(variable_name(name), name)) != name:
            message = f"`{name}` and `{twin}` would share the variables RECONCILER_{variable_name(name)}_…."
            faults.error(document.place("clusters", name, key=True), message, "Rename one.")
        if cluster.transport == "rest" and config.ledger != "git":
            message = "The `rest` transport cannot reach a ledger on the cluster."
            entries[name].error(("transport",), message, "Set `ledger: git`.")
