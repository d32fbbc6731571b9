"""Gathers a plan's steps into as few requests to Slurm as will do."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.job import Options
from reconciler.model.layout import Layout, work_folder
from reconciler.model.ledger import Attempt, Member
from reconciler.model.observation import Row
from reconciler.model.plan import Ending, Plan, Step
from reconciler.model.submission import Receipt, Target, Update
from reconciler.planner.dependencies import Dependencies, combine
from reconciler.slurm import dependency, ranges
from reconciler.slurm.dependency import Term
from reconciler.slurm.states import phase
from reconciler.slurm.submit import THROTTLE, parts_of


class Batch(NamedTuple):
    """The attempts of one call of sbatch. They share a token."""

    attempts: Sequence[Attempt]
    options: Options
    components: tuple[Options, ...]
    held_back: Sequence[Attempt] = ()
    """What was cut off to get under a submit limit."""

    def complete_options(self) -> Options:
        slots = [attempt.slot for attempt in self.attempts if attempt.slot is not None]
        options = dict(self.options)
        throttle = options.pop(THROTTLE, "")
        return options | {"array": ranges.compress(slots) + (throttle and f"%{throttle}")} if slots else options


def waves(steps: Iterable[Step]) -> list[list[Step]]:
    """The submissions, such that each wave depends only on earlier ones, whose ids are known by then."""
    depths: dict[Member, int] = {}
    below: dict[int, int] = {}
    grouped: dict[int, list[Step]] = defaultdict(list)
    for step in steps:
        if step.draft:
            for awaited in step.awaits:
                if id(awaited) not in below:
                    below[id(awaited)] = max(depths.get(member, -1) for member in awaited.members)
            depths[step.member] = max((below[id(awaited)] + 1 for awaited in step.awaits), default=0)
            grouped[depths[step.member]].append(step)
    return [grouped[depth] for depth in sorted(grouped)]


def batches(wave: Sequence[Step], plan: Plan, current: Mapping[Member, Attempt]) -> tuple[list[Batch], list[Attempt]]:
    """The wave's batches, and the attempts that cannot be sent because what they wait for has no id."""
    dependencies, layout = Dependencies(current), plan.survey.layout
    groups: dict[object, tuple[list[Attempt], Step, list[Term]]] = {}
    deferred = []
    for step in wave:
        attempt = current[step.member]
        if (terms := dependencies.terms(step.awaits, attempt.slot)) is None:
            deferred.append(attempt)
            continue
        paths = tuple(_paths(attempt).values())
        after = terms[0] if len(terms) == 1 else tuple(map(id, step.awaits)) if len(terms) > 8 else tuple(terms)
        groups.setdefault((attempt.token, after, paths), ([], step, terms))[0].append(attempt)
    ready, predecessors = [], _Predecessors(plan)
    for attempts, step, terms in groups.values():
        earlier = dict.fromkeys(term for attempt in attempts for term in predecessors.of(attempt))
        ready.append(_batch(attempts, step, layout, [*terms, *earlier]))
    return ready, deferred


def cut(batch: Batch, receipt: Receipt) -> list[Batch]:
    """What to try after this answer. A submit limit counts every task of an array, so bisect for the room under it."""
    if receipt.answer == "limit":
        over = batch.attempts
    elif receipt.answer == "accepted":
        over = batch.held_back
    else:
        return []
    half = len(over) // 2
    return [batch._replace(attempts=over[:half], held_back=over[half:])] if half else []


def trial_parts(options: Options) -> list[Options]:
    """An attempt's resources as the complete options of each part, to ask Slurm about or to show."""
    whole, components = _split(options)
    whole.pop(THROTTLE, None)
    return parts_of(whole, components)


def _split(options: Options) -> tuple[dict[str, str], tuple[Options, ...]]:
    """Those of the job as a whole, and those of each of its components, which have no logs of their own."""
    whole: dict[str, str] = {}
    parts: dict[int, dict[str, str]] = defaultdict(dict)
    for key, value in options.items():
        part, _, name = key.rpartition("/")
        if not part:
            whole[name] = value
        elif name not in ("output", "error", "input"):
            parts[int(part)][name] = value
    return whole, tuple(parts[position] for position in range(max(parts, default=-1) + 1))


def _batch(attempts: list[Attempt], step: Step, layout: Layout, terms: list[Term]) -> Batch:
    assert step.job
    first = attempts[0]
    whole, components = _split(first.options)
    options = {"job-name": first.manifest, **whole, **_paths(first), "chdir": layout.attempt_folder(first.token)}
    components += ({},) * (len(step.job.work.components) - len(components))
    if terms:
        options |= {"dependency": combine(options.get("dependency", ""), terms), "kill-on-invalid-dep": "no"}
    if step.job.checkpoint or not step.job.work.script:
        options.setdefault("open-mode", "append")
    if step.job.checkpoint and "no-requeue" not in options:
        options["requeue"] = ""
    return Batch(attempts, options, components)


def _paths(attempt: Attempt) -> dict[str, str]:
    """Slurm would take a relative path from `--chdir`, which is not where the work runs."""
    paths = {"output": attempt.stdout, "error": attempt.stderr, "input": attempt.options.get("input", "")}
    return {
        name: path if path.startswith("/") else posixpath.join(work_folder(attempt).replace("%", "%%"), path)
        for name, path in paths.items()
        if path
    }


class _Predecessors:
    """The live jobs that an attempt must not run beside."""

    def __init__(self, plan: Plan) -> None:
        self._live = plan.live
        self._arrays: dict[str, dict[str, None]] = defaultdict(dict)
        for (job, task), live in plan.live.items():
            if task is not None:
                self._arrays[job] |= dict.fromkeys(row.slurm_id for _, row in live)

    def of(self, attempt: Attempt) -> Iterator[Term]:
        """Of an array, the queued ones are left out for brevity. The wrapper retires them before it starts any work."""
        for earlier, row in self._live.get(attempt.member, ()):
            must_end = attempt.slot is None or earlier.adopted or phase(row.state) != "queued"
            if must_end and earlier.token != attempt.token:
                yield Term("afterany", row.slurm_id, row.slot)
        # A job that has become an array, or is one no more.
        if attempt.task is None:
            yield from (Term("afterany", slurm_id) for slurm_id in self._arrays.get(attempt.job, ()))
        else:
            yield from (Term("afterany", row.slurm_id, row.slot) for _, row in self._live.get((attempt.job, None), ()))


def updates(steps: Iterable[Step], plan: Plan, current: Mapping[Member, Attempt]) -> list[tuple[Update, list[Step]]]:
    dependencies, predecessors = Dependencies(current), _Predecessors(plan)
    groups: dict[tuple[str, str, tuple[tuple[str, str], ...]], list[Step]] = defaultdict(list)
    for step in steps:
        if not (target := step.target):
            continue
        settings = {change.field: change.after or "" for change in step.changes}
        if step.repoint and (terms := dependencies.terms(step.awaits)) is not None:
            # Slurm refuses a dependency that names a job which it has forgotten, so only what is in force is kept.
            own = {term.slurm_id for term in dependency.read(target.options.get("dependency", ""))}
            shown = next(row.dependency for attempt, row in plan.live[step.member] if attempt.token == target.token)
            kept = [term for term in dependency.read(shown) if term.slurm_id in own]
            singleton = "singleton" if "singleton" in shown else ""
            settings["dependency"] = combine(singleton, [*kept, *terms, *predecessors.of(target)])
        if settings:
            groups[target.slurm_id, target.peer, tuple(settings.items())].append(step)
    return [
        (Update(Target(slurm_id, _slots(step.target for step in group if step.target), peer), dict(settings)), group)
        for (slurm_id, peer, settings), group in groups.items()
    ]


def singled_out(steps: Iterable[Step], current: Mapping[Member, Attempt]) -> list[Update]:
    """Gives a record of its own to each array task that a new dependency names, by an update that changes nothing.

    A queued task has none otherwise. If it were cancelled it would vanish, and Slurm would lift `afterok` on it.
    """
    slots: dict[str, set[int]] = defaultdict(set)
    dependencies, seen = Dependencies(current), set()
    for step in steps:
        slot = current[step.member].slot if step.draft else None
        for awaited in step.awaits if step.draft or step.repoint else ():
            if len(awaited.members) == 1 or id(awaited) not in seen:
                seen.add(id(awaited))
                for term in dependencies.terms([awaited], slot) or ():
                    if term.kind == "afterok" and term.slot is not None:
                        slots[term.slurm_id].add(term.slot)
    arrays = {each.slurm_id: each for each in current.values() if each.slurm_id in slots} if slots else {}
    return [
        Update(
            Target(slurm_id, tuple(sorted(slots[slurm_id])), array.peer),
            {"job-name": array.options.get("job-name", array.manifest)},
        )
        for slurm_id, array in arrays.items()
        if not array.adopted
    ]


def cancellations(endings: Iterable[Ending], only_if_queued: bool) -> list[Target]:
    """Dependents come first: cancelling a job could release one that waits for any end of it."""
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for ending in endings:
        if ending.row and ending.only_if_queued == only_if_queued:
            rows[ending.row.slurm_id, ending.row.peer].append(ending.row)
    newest_first = sorted(rows, key=lambda key: -int(key[0]))
    return [Target(slurm_id, _slots(rows[slurm_id, peer]), peer) for slurm_id, peer in newest_first]


def _slots(items: Iterable[Attempt | Row]) -> tuple[int, ...]:
    return tuple(item.slot for item in items if item.slot is not None)
