"""Which actions of a plan share an entry, and what can be said of them together."""

from collections.abc import Hashable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from reconciler.model.submission import Target
from reconciler.slurm import ranges
from reconciler.slurm.submit import reference
from reconciler.views.grouping import grouped
from reconciler.views.lines import listed, shorten
from reconciler.views.plan_actions import Action, ActionResult, gist, verb_of

Group = Sequence[Action]

UNFOLDED = 5
"""Up to so many points of a matrix are shown one by one."""
_LONGEST_IDS = 50


def fold(actions: Group, unfold: bool = False) -> list[Group]:
    """Points that differ in their action, or in how that went, never share an entry."""
    if unfold:
        return [[action] for action in actions]
    entries: list[Group] = []
    for points in grouped(actions, _what_happens).values():
        by_reason = grouped(points, gist_of).values()
        entries += [group for group in by_reason if len(group) > UNFOLDED]
        rest = [action for group in by_reason if len(group) <= UNFOLDED for action in group]
        entries += [rest] if len(rest) > UNFOLDED else [[action] for action in rest]
    return entries


def _what_happens(action: Action) -> Hashable:
    status = action["result"]["status"] if "result" in action else None
    has_fault = "check" in action and action["check"]["fault"] is not None
    return action["cluster"], action["manifest"], verb_of(action), status, has_fault


def gist_of(action: Action) -> str:
    return gist(action["action"], action["reason"])


def reason_of(group: Group) -> str:
    """As much as is true of all."""
    for of_each in (itemgetter("reason"), gist_of):
        if len(reasons := set[str](map(of_each, group))) == 1:
            return reasons.pop()
    return "for several reasons"


def jobs_of(group: Group) -> list[str]:
    return list(dict.fromkeys(map(itemgetter("job"), group)))


def indices_of(group: Group) -> str | None:
    """None for jobs that are no arrays, or that differ in them."""
    written = {action["indices"] for action in group}
    if len(written) == 1:
        return written.pop()
    if len(jobs_of(group)) == 1:
        return ranges.compress(index for each in written if each for index in ranges.expand(each))
    return None


def with_indices(name: str, indices: str | None) -> str:
    return f"{name}[{shorten(indices, 40)}]" if indices else name


def whose(some: Group) -> str:
    """Of a part of one entry."""
    jobs = jobs_of(some)
    return with_indices(jobs[0], indices_of(some)) if len(jobs) == 1 else f"{len(jobs):,} points"


class SlurmIds(NamedTuple):
    """Some of Slurm's jobs, in few words."""

    spelled: list[str]
    """As `12_[0-9]` for the tasks of an array, and `13-20` for jobs in a row."""
    is_exact: bool
    """Where the tasks would take too long to list, only their arrays are named."""

    def __str__(self) -> str:
        is_one = len(self.spelled) == 1 and "-" not in self.spelled[0].partition("_")[0]
        return f"{'' if self.is_exact else 'tasks of '}{'job' if is_one else 'jobs'} {listed(self.spelled, 8)}"


def ended_ids(group: Group) -> SlurmIds:
    """Of the jobs that are updated or ended."""
    return _together(ref for action in group if action["slurm_id"] for ref in _refs(action))


def queued_ids(group: Group) -> SlurmIds:
    return _together(ref for action in group if "result" in action for ref in _refs(action["result"]))


def _refs(holder: Action | ActionResult) -> list[str]:
    return holder.get("slurm_ids", [holder["slurm_id"]] if holder["slurm_id"] else [])


def _together(slurm_refs: Iterable[str]) -> SlurmIds:
    tasks: dict[int, set[int]] = {}
    whole: set[int] = set()
    for slurm_id, _, task in (ref.partition("_") for ref in slurm_refs):
        if task:
            tasks.setdefault(int(slurm_id), set()).add(int(task))
        else:
            whole.add(int(slurm_id))
    arrays = [reference(Target(str(slurm_id), tuple(some))) for slurm_id, some in sorted(tasks.items())]
    if sum(map(len, arrays)) > _LONGEST_IDS:
        return SlurmIds(_in_runs(whole | tasks.keys()), is_exact=False)
    return SlurmIds([*arrays, *_in_runs(whole)], is_exact=True)


def _in_runs(slurm_ids: set[int]) -> list[str]:
    return ranges.compress(slurm_ids).split(",") if slurm_ids else []
