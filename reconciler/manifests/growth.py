"""The caps that `grow` sets, and whether the job's resources can grow to them."""

from collections.abc import Mapping

from reconciler.manifests.document import Values
from reconciler.manifests.layers import Origin, is_off
from reconciler.manifests.resources import Resources
from reconciler.model.job import GROWS
from reconciler.slurm.units import parse_amount
from reconciler.slurm.usage import times_per_node


def caps(values: Values, origin: Origin) -> dict[str, int]:
    """By option. A job that checkpoints goes on from where its time ran out, and so needs no more of it."""
    found = {}
    for key, text in values.get("grow", {}).items():
        try:
            found[key.replace("_", "-")] = amount = parse_amount(key, text)
        except ValueError as error:
            origin.error(("grow", key), f"Bad value for `grow.{key}`: {error}.")
            continue
        if not amount:
            origin.error(("grow", key), f"`grow.{key}` cannot be {text!r}.", "Write the most that a job may be given.")
    if not is_off(values.get("checkpoint", "false")) and found.pop("time", 0) and _is_own("time", origin):
        message = "`grow.time` has no effect, since a job with a `checkpoint` resumes at its time limit."
        origin.faults.warn(origin.place("grow", "time"), message, "Take it out.")
    return found


def check(caps: Mapping[str, int], asked: Resources, origin: Origin) -> None:
    """A cap among the defaults need not suit every job, but one of the manifest's own must."""
    for name, cap in caps.items():
        key = name.replace("-", "_")
        if not _is_own(key, origin):
            continue
        starts = [
            parse_amount(option, part[option]) * (1 if option == name else times_per_node(option, part))
            for part in asked.parts or [asked.options]
            for option in (GROWS["oom"] if name == "mem" else [name])
            if option in part
        ]
        if not any(starts):
            origin.error(("grow", key), f"`grow.{key}` has nothing to start from.", f"Set `{key}` too.")
        elif cap < min(starts):
            message = f"`grow.{key}` is less than the job asks for, so that will never grow."
            origin.faults.warn(origin.place("grow", key), message, "It is the most that a job may be given. Raise it.")


def _is_own(key: str, origin: Origin) -> bool:
    return key in origin.manifest.get("grow", {})
