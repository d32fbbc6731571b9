"""Gathers a plan's submissions into as few requests to Slurm as will do."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reconciler.model.actions import Awaited, Submit
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Options
from reconciler.model.layout import Layout
from reconciler.model.plan import Plan
from reconciler.model.submission import Receipt
from reconciler.planner.dependencies import Dependencies, combine
from reconciler.planner.resources import as_told
from reconciler.script import streams
from reconciler.slurm import ranges
from reconciler.slurm.dependency import Term
from reconciler.slurm.packs import allocation
from reconciler.slurm.submit import THROTTLE, parts_of
from reconciler.submission import arrays, packs
from reconciler.submission.predecessors import Predecessors

_FEW_TERMS = 8
_STREAMS = ("output", "error", "input")


class Batch(NamedTuple):
    """The attempts of one call of sbatch. They share a token."""

    attempts: Sequence[Attempt]
    options: Options
    components: tuple[Options, ...]
    held_back: Sequence[Attempt] = ()
    """What was cut off to get under a submit limit."""

    def complete_options(self) -> Options:
        slots = {slot for attempt in self.attempts if (slot := attempt.slurm_slot) is not None}
        options = dict(self.options)
        throttle = options.pop(THROTTLE, "")
        return options | {"array": ranges.compress(slots) + (throttle and f"%{throttle}")} if slots else options


def waves(submissions: Iterable[Submit]) -> list[list[Submit]]:
    """Each wave depends only on earlier ones, whose ids are known by then."""
    depths: dict[Member, int] = {}
    below: dict[Awaited, int] = {}
    grouped: dict[int, list[Submit]] = defaultdict(list)
    for steps in packs.as_sent(submissions):
        depth = 0
        for awaited in _awaits(steps):
            if awaited not in below:
                below[awaited] = max(depths.get(member, -1) for member in awaited.members)
            depth = max(depth, below[awaited] + 1)
        for step in steps:
            depths[step.member] = depth
        grouped[depth] += steps
    return [grouped[depth] for depth in sorted(grouped)]


def batches(wave: Sequence[Submit], plan: Plan, current: Mapping[Member, Attempt]) -> tuple[list[Batch], list[Attempt]]:
    """The wave's batches, and the attempts that cannot be sent because what they wait for has no id."""
    dependencies, layout = Dependencies(current), plan.survey.layout
    groups: dict[object, tuple[list[Attempt], Submit, list[Term]]] = {}
    deferred = []
    for steps in packs.as_sent(wave):
        attempts, awaits = [current[step.member] for step in steps], _awaits(steps)
        attempt = attempts[0]
        if (terms := dependencies.terms(awaits, attempt.slurm_slot) if awaits else []) is None:
            deferred += attempts
            continue
        paths = streams.told_to_slurm(attempt, layout)
        after = _dependency_key(terms, awaits), attempt.held, attempt.scheduled
        groups.setdefault((attempt.token, after, paths), ([], steps[0], terms))[0].extend(attempts)
    ready, predecessors = [], Predecessors(plan)
    for attempts, step, terms in groups.values():
        earlier = dict.fromkeys(term for attempt in attempts for term in predecessors.of(attempt)) if plan.live else {}
        ready.append(_batch(attempts, step, layout, [*terms, *earlier]))
    return ready, deferred


def _awaits(steps: Sequence[Submit]) -> tuple[Awaited, ...]:
    """A pack waits for all that any of its points does."""
    return steps[0].awaits if len(steps) == 1 else tuple({awaited: None for step in steps for awaited in step.awaits})


def _dependency_key(terms: Sequence[Term], awaits: tuple[Awaited, ...]) -> tuple[Term | Awaited, ...]:
    """Equal only for equal dependencies. A long one is known by whom it awaits, as its terms cost more to compare."""
    if len(terms) <= _FEW_TERMS:
        return tuple(terms)
    return (*awaits, *(term for term in terms if term.kind == "aftercorr")) if len(awaits) > 1 else awaits


def cut(batch: Batch, receipt: Receipt) -> list[Batch]:
    """What to try after this answer. A submit limit counts every task of an array, so bisect for the room under it."""
    if receipt.answer == "limit":
        over = batch.attempts
    elif receipt.answer == "accepted":
        over = batch.held_back
    else:
        return []
    first, rest = packs.halves(over)
    return [batch._replace(attempts=first, held_back=rest)] if first else []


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
        elif name not in _STREAMS:
            parts[int(part)][name] = value
    return whole, tuple(parts[position] for position in range(max(parts, default=-1) + 1))


def _batch(attempts: list[Attempt], step: Submit, layout: Layout, terms: list[Term]) -> Batch:
    first = attempts[0]
    whole, components = _split(as_told(first))
    whole = {name: value for name, value in whole.items() if name not in _STREAMS}
    if first.max_parallel:
        whole[THROTTLE] = str(min(first.max_parallel, int(whole.get(THROTTLE, first.max_parallel))))
    if first.pack_size:
        whole = allocation(whole, first.pack_size, first.lanes)
    options = {"job-name": first.manifest, **whole, "chdir": layout.attempt_folder(first.token)}
    options |= streams.for_slurm(first, layout)
    if streams.is_point_in_array(first) or first.pack_size:
        options |= arrays.as_own_jobs(options)
    components += ({},) * (len(step.job.work.components) - len(components))
    if terms:
        options |= {"dependency": combine(options.get("dependency", ""), terms), "kill-on-invalid-dep": "no"}
    if streams.appends(step.job):
        options.setdefault("open-mode", "append")
    if step.job.requeues_itself and "no-requeue" not in options:
        options["requeue"] = ""
    if first.scheduled > first.created:
        options["begin"] = f"uts{first.scheduled}"  # Any other form is local time, of which an hour a year comes twice.
    if first.held:
        options["hold"] = ""
    return Batch(attempts, options, components)
