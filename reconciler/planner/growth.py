"""`grow`: a member that ran out of memory or time is given twice as much, up to its caps and the site's.

An attempt's `options` are what Slurm was told. Its `grown` has those that have grown as they were before, and is what
the manifest is compared with, so growth is no edit. `declared` are always the job's resources before any growth.
"""

from types import MappingProxyType
from typing import NamedTuple

from reconciler.model.attempt import Attempt
from reconciler.model.job import GROWS, Job, Options
from reconciler.slurm.capacity import Capacity, Ceiling
from reconciler.slurm.doubling import amount, as_options, cap_of, caps_after
from reconciler.slurm.usage import option_name, part_with, times_per_node

_PLACE = "partition", "qos", "account"
"""Each has limits of its own, which growth from elsewhere might pass."""


class Growth(NamedTuple):
    more: Options = MappingProxyType({})
    """The options that grow, with their new values."""
    limit: str = ""
    """Why none does."""


def ran_out(attempt: Attempt, job: Job) -> bool:
    """Whether it ended for want of something that the job may have more of."""
    return not attempt.stop and any(name in job.handling.grow for name in GROWS.get(attempt.outcome, ()))


def after(attempt: Attempt, job: Job, declared: Options, capacity: Capacity) -> Growth:
    """Of an attempt that `ran_out`."""
    options, more = {**declared, **kept(attempt, job, declared)}, {}
    limit = f"`grow` has no `{GROWS[attempt.outcome][0]}` to start from"
    for key, cap in caps_after(attempt.outcome, job.handling.grow, options).items():
        ceiling = min(filter(None, (Ceiling(cap, "`grow`"), _site_ceiling(key, options, capacity))))
        if ceiling.amount <= amount(key, options):
            limit = f"{key} cannot grow past {as_options({key: ceiling.amount})[key]}, the cap of {ceiling.holder}"
        elif options[key] == attempt.options.get(key):  # Otherwise someone has set it anew.
            more[key] = min(2 * amount(key, options), ceiling.amount)
    return Growth(as_options(more), "" if more else limit)


def kept(attempt: Attempt, job: Job, declared: Options) -> Options:
    """What the attempt has grown to, wherever the manifest has not set that anew, or lowered its cap."""
    if not attempt.grown or any(attempt.options.get(name) != declared.get(name) for name in _PLACE):
        return {}
    unedited = (key for key, start in attempt.grown.items() if declared.get(key) == start)
    amounts = {key: min(amount(key, attempt.options), cap_of(key, job.handling.grow, declared)) for key in unedited}
    return as_options({key: number for key, number in amounts.items() if number > amount(key, declared)})


def _site_ceiling(key: str, options: Options, capacity: Capacity) -> Ceiling | None:
    name, part = option_name(key), part_with(key, options)
    if name == "time":
        return capacity.most_seconds(part)
    ceiling = capacity.most_memory(part)
    return ceiling._replace(amount=ceiling.amount // times_per_node(name, part)) if ceiling else None
