"""What actions ask for, and what they throw away."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypedDict

from reconciler.model.actions import Action, Ending, Submit, Update
from reconciler.model.job import Options
from reconciler.slurm.doubling import worst_seconds
from reconciler.slurm.states import phase
from reconciler.slurm.usage import Usage, usage


class Cost(TypedDict):
    """Hours asked for, up to the time limits, and hours already run that would be thrown away."""

    gpu_hours: float
    cpu_hours: float
    lost_gpu_hours: float
    lost_cpu_hours: float
    without_time_limit: int
    worst_gpu_hours: float
    worst_cpu_hours: float
    """Hours asked for by all the attempts that `grow` could take."""


class _Hours(NamedTuple):
    gpu: float = 0
    cpu: float = 0
    is_endless: bool = False


def cost_of(actions: Sequence[Action], now: int) -> Cost:
    asked = tuple(map(_asked, actions))
    lost = [_lost(ending, now) for action in actions for ending in action.endings]
    return _cost(asked, tuple(map(_worst, actions, asked)), tuple(lost)).copy()


@lru_cache(maxsize=16)
def _cost(asked: tuple[_Hours, ...], worst: tuple[_Hours, ...], lost: tuple[_Hours, ...]) -> Cost:
    return Cost(
        gpu_hours=round(sum((hours.gpu for hours in asked), 0.0), 4),
        cpu_hours=round(sum((hours.cpu for hours in asked), 0.0), 4),
        lost_gpu_hours=round(sum((hours.gpu for hours in lost), 0.0), 4),
        lost_cpu_hours=round(sum((hours.cpu for hours in lost), 0.0), 4),
        without_time_limit=sum(hours.is_endless for hours in asked),
        worst_gpu_hours=round(sum((hours.gpu for hours in worst), 0.0), 4),
        worst_cpu_hours=round(sum((hours.cpu for hours in worst), 0.0), 4),
    )


def total(costs: Iterable[Cost]) -> Cost:
    each = list(costs)
    return Cost(
        gpu_hours=round(sum(cost["gpu_hours"] for cost in each), 4),
        cpu_hours=round(sum(cost["cpu_hours"] for cost in each), 4),
        lost_gpu_hours=round(sum(cost["lost_gpu_hours"] for cost in each), 4),
        lost_cpu_hours=round(sum(cost["lost_cpu_hours"] for cost in each), 4),
        without_time_limit=sum(cost["without_time_limit"] for cost in each),
        worst_gpu_hours=round(sum(cost["worst_gpu_hours"] for cost in each), 4),
        worst_cpu_hours=round(sum(cost["worst_cpu_hours"] for cost in each), 4),
    )


def _asked(action: Action) -> _Hours:
    if isinstance(action, Submit):
        return _price(action.draft.options)
    if isinstance(action, Update) and action.updated:
        after, before = _price(action.updated.options), _price(action.attempt.options)
        return _Hours(after.gpu - before.gpu, after.cpu - before.cpu)
    return _Hours()


def _worst(action: Action, asked: _Hours) -> _Hours:
    if not (isinstance(action, Submit) and (caps := action.job.handling.grow)):
        return asked
    return _held_for(usage(action.draft.options), worst_seconds(caps, action.draft.options))


def _lost(ending: Ending, now: int) -> _Hours:
    row = ending.row
    if not (row and phase(row.state) == "running" and row.started):
        return _Hours()
    return _held_for(usage(ending.attempt.options), max(now - row.started, 0))


def _price(options: Options) -> _Hours:
    return _price_of(tuple(options.items()))


@lru_cache(maxsize=256)
def _price_of(options: tuple[tuple[str, str], ...]) -> _Hours:
    size = usage(dict(options))
    return _Hours(is_endless=True) if size.seconds is None else _held_for(size, size.seconds)


def _held_for(size: Usage, seconds: int) -> _Hours:
    hours = seconds / 3600
    return _Hours(size.gpus * hours, size.cpus * hours)
