"""Changes to queued jobs, gathered into as few requests to Slurm as will do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from reconciler.model.actions import Awaited, Ending, Submit, Update
from reconciler.model.attempt import Attempt, Member, Ticket
from reconciler.model.observation import Row
from reconciler.model.plan import Plan
from reconciler.model.submission import JobUpdate, Target
from reconciler.planner.dependencies import MAX_TERMS, Dependencies, combine
from reconciler.slurm import dependency
from reconciler.slurm.dependency import Term
from reconciler.slurm.states import phase
from reconciler.submission import cancellations
from reconciler.submission.predecessors import Predecessors


def requests(
    updates: Sequence[Update], plan: Plan, current: Mapping[Member, Attempt]
) -> list[tuple[JobUpdate, list[Update]]]:
    """Each request, and the actions that it carries out."""
    dependencies, predecessors = Dependencies(current), Predecessors(plan)
    groups: dict[tuple[str, str, tuple[tuple[str, str], ...]], list[Update]] = defaultdict(list)
    siblings = _throttled_ids(plan) if updates else {}
    earlier: dict[Ticket, dict[Term, None]] = defaultdict(dict)
    for update in updates:
        earlier[update.attempt.carrier] |= dict.fromkeys(predecessors.of(update.attempt))
    for update in updates:
        attempt = update.attempt
        settings = {change.field: change.after or "" for change in update.changes}
        if update.repoint and (terms := dependencies.terms(update.awaits)) is not None:
            own = _own_ids(attempt) | siblings.get(attempt.manifest, set())
            kept = [term for term in dependency.read(update.row.dependency) if term.slurm_id in own]
            settings["dependency"] = _dependency(update.row, [*kept, *terms, *earlier[attempt.carrier]])
        if settings:
            groups[attempt.slurm_id, attempt.peer, tuple(settings.items())].append(update)
    return [
        (JobUpdate(Target.of([update.attempt for update in group]), dict(settings)), group)
        for (_, _, settings), group in groups.items()
    ]


def single_out(actions: Iterable[Submit | Update], current: Mapping[Member, Attempt]) -> list[JobUpdate]:
    """Gives a record of its own to each array task whose success the actions' new dependencies wait for."""
    dependencies = Dependencies(current)
    waits = {
        (awaited, _paired_slot(action, awaited, current))
        for action in actions
        if isinstance(action, Submit) or action.repoint
        for awaited in action.awaits
    }
    terms = (term for awaited, slot in waits for term in dependencies.terms([awaited], slot) or ())
    tasks = {(term.slurm_id, term.slot) for term in terms if term.kind == "afterok" and term.slot is not None}
    return _own_records(each for each in current.values() if (each.slurm_id, each.slurm_slot) in tasks) if tasks else []


def _paired_slot(action: Submit | Update, awaited: Awaited, current: Mapping[Member, Attempt]) -> int | None:
    """The slot by which it waits with `aftercorr`, which names no task. A pack is singled out all the same."""
    first = current[awaited.members[0]]
    is_paired = isinstance(action, Submit) and first.slot == current[action.member].slurm_slot and not first.pack_size
    return first.slot if is_paired else None


def keep_waiting(endings: Sequence[Ending], plan: Plan, spared: Collection[Member]) -> list[JobUpdate]:
    """What must be done before these jobs are cancelled, so that no job which waits for any end of one starts.

    Such an end is no end of the member, unless a person ordered it. So the job is made to wait for a success as well,
    and is then blocked like any other until a pass repoints or replaces it. `spared` members have been repointed.
    """
    ending: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in (each.attempt for each in endings if each.stop not in ("", "cancelled")):
        ending[attempt.slurm_id].append(attempt)
    leaving = {each.attempt.ticket for each in endings}
    updates, awaited = [], set[Ticket]()
    for member, live in plan.live.items() if ending else ():
        for attempt, row in live:
            stays = attempt.ticket not in leaving and member not in spared and phase(row.state) == "queued"
            if stays and (parents := _released_by(attempt, row, ending)):
                terms = [
                    *dependency.read(row.dependency),
                    *(Term("afterok", e.slurm_id, e.slurm_slot) for e in parents),
                ]
                updates.append(JobUpdate(Target.of([attempt]), {"dependency": _dependency(row, terms)}))
                awaited.update(parent.ticket for parent in parents)
    tasks = (each.attempt for each in endings if each.attempt.ticket in awaited and each.attempt.slot is not None)
    return [*_own_records(tasks), *updates]


def postpone_twins(endings: Iterable[Ending]) -> list[JobUpdate]:
    """Keeps these from starting, and so from winning a claim, while they are cancelled.

    Unlike a hold, it ends by itself if the pass is killed. One with a begin time of its own could then start too soon.
    """
    twins = (each for each in endings if not (each.stop or each.attempt.scheduled or "begin" in each.attempt.options))
    return [JobUpdate(target, {"begin": "now+60"}) for target in cancellations.targets(twins)]


def _released_by(attempt: Attempt, row: Row, ending: Mapping[str, Sequence[Attempt]]) -> list[Attempt]:
    """A job also waits for any end of its own predecessors, and for what its manifest says. Both may release it."""
    if "afterany" not in row.dependency:
        return []
    shown, own = dependency.read(row.dependency), _own_ids(attempt)
    parents = [
        parent
        for term in shown
        if term.kind == "afterany" and term.slurm_id not in own
        for parent in ending.get(term.slurm_id, ())
        if term.slot in (None, parent.slurm_slot) and parent.manifest != attempt.manifest
    ]
    return parents[: max(MAX_TERMS - len(shown), 1)]


def _own_records(tasks: Iterable[Attempt]) -> list[JobUpdate]:
    """Updates that change nothing, but give each of these array tasks a record of its own.

    A queued task has none otherwise. If it were cancelled it would vanish, and Slurm would lift `afterok` on it.
    """
    arrays: dict[str, list[Attempt]] = defaultdict(list)
    for task in tasks:
        if not task.adopted:
            arrays[task.slurm_id].append(task)
    return [
        JobUpdate(Target.of(some), {"job-name": some[0].options.get("job-name", some[0].manifest)})
        for some in arrays.values()
    ]


def _throttled_ids(plan: Plan) -> dict[str, set[str]]:
    """By manifest, the jobs that others of it may wait for, so that not too many run at once."""
    ids: dict[str, set[str]] = defaultdict(set)
    for attempt, _ in (pair for live in plan.live.values() for pair in live):
        if attempt.max_parallel:
            ids[attempt.manifest].add(attempt.slurm_id)
    return ids


def _own_ids(attempt: Attempt) -> set[str]:
    return {term.slurm_id for term in dependency.read(attempt.options.get("dependency", ""))}


def _dependency(row: Row, terms: Iterable[Term]) -> str:
    """Slurm refuses a dependency that names a job which it has forgotten, so only what is in force can be kept."""
    return combine("singleton" if "singleton" in row.dependency else "", terms)
