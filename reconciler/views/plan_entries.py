"""The entries of a plan, line by line. A line that is not true of all the points of its entry says of which it is."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from reconciler.views import plan_details, plan_remarks
from reconciler.views.cost import total
from reconciler.views.grouping import grouped
from reconciler.views.lines import Line, listed
from reconciler.views.plan_actions import Action, verb_of
from reconciler.views.plan_details import Detail
from reconciler.views.plan_folding import (
    Group,
    ended_ids,
    indices_of,
    jobs_of,
    queued_ids,
    reason_of,
    whose,
    with_indices,
)
from reconciler.views.plan_remarks import Repeated
from reconciler.views.plan_summary import SYMBOLS, asked_hours, lost_hours

DESTRUCTIVE = "cancel", "replace", "rerun"
_NAMED = 10
"""How many points an entry names, if they lose a job or a result."""
_REASONS, _VARIANTS = 3, 5


def entries(groups: Sequence[Group], said_once: Repeated, with_cluster: bool) -> Iterator[list[Line]]:
    above: tuple[str, list[Line]] | None = None
    for group in groups:
        kinds = _declared_alike(group)
        work = list(_tallied(group, plan_details.work_and_changes, kinds))
        is_same = len(group) == 1 and above == (group[0]["manifest"], work)
        above = group[0]["manifest"], work
        shown = [Line("the same work as above", "note")] if work and is_same else work
        details = [*_points(group), *shown, *_request(group, kinds), *_tallied(group, plan_details.policy, kinds)]
        details += _answers(group, said_once)
        yield [_heading(group, with_cluster), *(Line(f"      {text}", kind) for text, kind in details)]


def _heading(group: Group, with_cluster: bool) -> Line:
    first, verb, jobs = group[0], verb_of(group[0]), jobs_of(group)
    name = with_indices(jobs[0] if len(jobs) == 1 else f"{first['manifest']} ({len(jobs):,} points)", indices_of(group))
    if with_cluster:
        name += f" on {first['cluster']}"
    if len(jobs) == 1 and (ids := ended_ids(group)).spelled:
        name += f" ({ids})"
    return Line(f"{SYMBOLS[verb]:>3} {verb} {name}: {reason_of(group)}", verb)


def _points(group: Group) -> Iterator[Line]:
    """Which they are, which of Slurm's jobs they have, and the reasons that the heading has no room for."""
    jobs = jobs_of(group)
    if len(jobs) > 1:
        is_destructive = verb_of(group[0]) in DESTRUCTIVE
        yield Line(listed(jobs, _NAMED) if is_destructive else f"{', '.join(jobs[:3])}, …", "note")
        if not indices_of(group):
            yield from _tallied(group, _indices, grouped(group, itemgetter("indices")).values())
        if (ids := ended_ids(group)).spelled:
            yield Line(f"{'changes' if group[0]['action'] == 'update' else 'ends'} {ids}", "note")
    if (len(jobs) > 1 or group[0]["indices"]) and (running := sum(action["running"] for action in group)):
        yield Line(f"{running:,} of them running", "warning")
    yield from _reasons(group)


def _indices(action: Action) -> Iterator[Detail]:
    if action["indices"]:
        yield "indices", (Line(with_indices("indices ", action["indices"]), "note"),)


def _reasons(group: Group) -> Iterator[Line]:
    by_reason = grouped(group, lambda action: action["reason"])
    if len(by_reason) == 1:
        return
    common = f"{reason_of(group)}: "
    most_common = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    for reason, some in most_common[:_REASONS]:
        yield Line(f"{whose(some)}: {reason.removeprefix(common)}", "note")
    if rest := [action for _, some in most_common[_REASONS:] for action in some]:
        yield Line(f"… and {whose(rest)} with other reasons", "note")


def _request(group: Group, kinds: Iterable[Group]) -> Iterator[Line]:
    if "result" in group[0]:
        return
    yield from _tallied(group, plan_details.request, kinds)
    cost = total(action["cost"] for action in group)
    if asked := asked_hours(cost, " more" if group[0]["action"] == "update" else ""):
        yield Line(f"asks for up to {asked}", "note")
    if lost := lost_hours(cost):
        yield Line(f"throws away {lost} already spent", "warning")


def _answers(group: Group, said_once: Repeated) -> Iterator[Line]:
    first = group[0]
    if "result" in first and first["result"]["status"] == "done" and first["action"] not in ("update", "cancel"):
        yield Line(f"queued as {queued_ids(group)}", "note")

    def said(action: Action) -> Iterator[Detail]:
        if remark := plan_remarks.remark_on(action):
            yield "messages", (plan_remarks.beside(remark, action, said_once),)
        elif "check" in action:
            start = action["check"]["start"]
            words = (
                f"Slurm expects to start it at {start}" if start else "no fault found, but Slurm gives no start time"
            )
            yield "start times", (Line(f"check: {words}", "note"),)

    kinds = grouped(group, lambda action: (plan_remarks.remark_on(action), "check" in action and str(action["check"])))
    yield from _tallied(group, said, kinds.values())


def _declared_alike(group: Group) -> Collection[Group]:
    """The points whose work, resources and policy read alike. Most are like their neighbours."""
    if len(group) == 1:
        return [group]
    kinds: dict[str, list[Action]] = {}
    for declared, neighbours in groupby(group, _declared):
        kinds.setdefault(str(declared), []).extend(neighbours)
    return kinds.values()


def _declared(action: Action) -> object:
    """The points of one manifest share their `work`."""
    files = action["changed_files"] and (action["changed_files"], action["reason"])
    work = action["changes"], files, not action["work"]
    return work, action["resources"], action["secrets"], action["policy_edits"], action["policy_messages"]


def _tallied(group: Group, details_of: Callable[[Action], Iterable[Detail]], kinds: Iterable[Group]) -> Iterator[Line]:
    """Each detail once if all have it alike, and otherwise its most common forms. It is worked out once for a kind."""
    subjects: dict[str, dict[tuple[Line, ...], list[Action]]] = {}
    for some in kinds:
        for subject, lines in dict.fromkeys(details_of(some[0])):
            if lines:
                subjects.setdefault(subject, {}).setdefault(lines, []).extend(some)
    for subject, forms in subjects.items():
        most_common = sorted(forms.items(), key=lambda pair: -len(pair[1]))
        shown = max(_VARIANTS, sum(len(some) == len(group) for some in forms.values()))
        for (first, *more), some in most_common[:shown]:
            yield first if len(some) == len(group) else first._replace(text=f"{first.text} (for {whose(some)})")
            yield from more
        if rest := [action for _, some in most_common[shown:] for action in some]:
            yield Line(f"… and {whose(rest)} with other {subject}", "note")
