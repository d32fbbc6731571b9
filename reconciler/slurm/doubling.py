"""The arithmetic of `grow`: how far a job's memory and time may be doubled."""

from collections.abc import Mapping

from reconciler.model.job import GROWS, Options
from reconciler.slurm.units import format_amount, parse_amount
from reconciler.slurm.usage import option_name, part_with, times_per_node, usage

Caps = Mapping[str, int]
"""See `Handling.grow`."""


def amount(key: str, options: Options) -> int:
    return parse_amount(option_name(key), options[key])


def as_options(amounts: Mapping[str, int]) -> dict[str, str]:
    return {key: format_amount(option_name(key), number) for key, number in amounts.items()}


def cap_of(key: str, caps: Caps, options: Options) -> int:
    """0 if it has none. That of `mem` is for a node, and so also holds a job that asks by the CPU or GPU."""
    name = option_name(key)
    if name in caps or name == "time":
        return caps.get(name, 0)
    return caps.get("mem", 0) // times_per_node(name, part_with(key, options))


def caps_after(cause: str, caps: Caps, options: Options) -> dict[str, int]:
    """Of each option that grows after that cause. One that is 0 or unlimited asks for all that there is."""
    keys = (key for key in options if option_name(key) in GROWS[cause] and amount(key, options))
    return {key: cap for key in keys if (cap := cap_of(key, caps, options))}


def times_left(cause: str, caps: Caps, options: Options) -> int:
    """How often the options can grow yet after that cause, if the site allows it."""
    each = caps_after(cause, caps, options).items()
    return max((((cap - 1) // amount(key, options)).bit_length() for key, cap in each), default=0)


def at_caps(caps: Caps, options: Options) -> dict[str, str]:
    """The options that can grow yet, as far as they can."""
    each = {key: cap for cause in GROWS for key, cap in caps_after(cause, caps, options).items()}
    return as_options({key: cap for key, cap in each.items() if cap > amount(key, options)})


def worst_seconds(caps: Caps, options: Options) -> int:
    """Of all the attempts that growth can take: time runs out until it is at its cap, and then memory, at the end."""
    if not (seconds := usage(options).seconds):
        return 0
    growing = sum(seconds << step for step in range(times_left("timeout", caps, options)))
    return growing + max(caps.get("time", 0), seconds) * (1 + times_left("oom", caps, options))
