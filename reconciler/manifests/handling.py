"""How a job is looked after, from its merged values."""

from reconciler.manifests import growth
from reconciler.manifests.document import Values
from reconciler.manifests.layers import Origin, is_off, is_on, listed
from reconciler.manifests.packs import read_pack
from reconciler.manifests.schedules import read_schedule
from reconciler.manifests.watchdog import read_watchdog
from reconciler.model.job import DEFAULT_RETRIES, Handling
from reconciler.model.project import Config

_EDITS = ("on_change", "track_files", "frozen", "protect", "renamed_from")
_WHEN = ("schedule", "timezone")
_DATA = ("copy_files", "metrics", "on_missing", "publish", "publish_from")
_FAULTS = ("retries", "restart", "checkpoint", "grow", "exit_codes", "node_check", "watchdog")
KEYS = frozenset((*_FAULTS, *_EDITS, *_DATA, *_WHEN, "pack", "max_parallel", "description", "labels", "secrets"))

_TIMEOUTS_WITH_CHECKPOINT = 20
_DEFAULTS = Handling()


def build_handling(values: Values, config: Config, origin: Origin) -> Handling:
    if KEYS.isdisjoint(values):
        return _DEFAULTS
    retries = DEFAULT_RETRIES
    if not is_off(values.get("checkpoint", "false")):
        retries = {**retries, "timeout": _TIMEOUTS_WITH_CHECKPOINT}
    if written := values.get("retries"):
        retries = {**retries, **{cause: None if text == "unlimited" else int(text) for cause, text in written.items()}}
    return Handling(
        retries=retries,
        watchdog=read_watchdog(values, origin),
        pack=read_pack(values, origin),
        max_parallel=int(values.get("max_parallel", 0)),
        service=values.get("restart") == "always",
        schedule=read_schedule(values, origin),
        on_change=values.get("on_change", "replace"),
        track_files=is_on(values.get("track_files")),
        copy_files=not is_off(values.get("copy_files", "true")),
        frozen=is_on(values.get("frozen")),
        protect=is_on(values.get("protect")),
        renamed_from=values.get("renamed_from", ""),
        description=values.get("description", "").strip(),
        labels=values.get("labels", {}),
        secrets=_secrets(values, config, origin),
        metrics=_metrics(values, origin),
        on_missing=values.get("on_missing", "block"),
        publish=values.get("publish", {}),
        publish_from=values.get("publish_from", "cluster"),
        grow=growth.caps(values, origin),
        exit_codes={int(code): meaning for code, meaning in values.get("exit_codes", {}).items()},
        node_check=_node_check(values, origin),
        checked=bool(values.get("node_check")) or not is_off(values.get("watchdog", "false")),
    )


def _node_check(values: Values, origin: Origin) -> str:
    check: str = values.get("node_check", "")
    if is_off(check):
        message = f"`node_check` runs `{check}` as a command, which fails on every node."
        origin.faults.warn(origin.place("node_check"), message, "`node_check: null` turns it off.")
    return check


def _secrets(values: Values, config: Config, origin: Origin) -> tuple[str, ...]:
    secrets = listed(values.get("secrets"))
    for index, name in enumerate(secrets):
        reserved = {"SLURM_JWT", "SSH_AUTH_SOCK", *(cluster.token_env.upper() for cluster in config.clusters.values())}
        if name.upper() in reserved or name.upper().startswith("RECONCILER_"):  # Windows ignores their case.
            message = f"`{name}` belongs to the connection to the cluster, and is never handed to a job."
            origin.error(("secrets", index), message, "Give the job a credential of its own, under another name.")
    return tuple(sorted(set(secrets)))


def _metrics(values: Values, origin: Origin) -> str:
    path: str = values.get("metrics", "")
    if path.startswith("$") or "*" in path:
        fix = "Write one path in the work folder, or an absolute one. Variables and globs are not expanded."
        origin.error(("metrics",), f"`metrics` cannot be {path!r}.", fix)
    return path
