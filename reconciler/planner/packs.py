"""How large a member's pack may be, which members may share one, and which manifests would do well to have any."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from statistics import median

from reconciler.model.actions import Awaited, Submit
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options, Pack
from reconciler.model.plan import Status
from reconciler.slurm import packs
from reconciler.slurm.capacity import Capacity

_MANY = 30
_SHORT = 60
"""Seconds."""
_WORTH_A_JOB = 1800
"""Seconds of work that a suggested pack comes to."""


class Sizes:
    """For one plan. The site is asked only if some member is to be packed."""

    def __init__(self, site: Callable[[], Capacity]) -> None:
        self._site = site
        self._known: dict[object, tuple[int, int]] = {}

    def fitted(self, draft: Attempt, job: Job) -> Attempt:
        """With the largest pack that it may be in. The pass may have fewer points to fill that with."""
        if not (pack := job.handling.pack):
            return draft
        lanes = _wanted_lanes(pack, job)
        if (key := (pack.points, lanes, *draft.options.items())) not in self._known:
            self._known[key] = _fit(pack.points, lanes, draft.options, self._site())
        size, lanes = self._known[key]
        return draft._replace(pack_size=size, lanes=lanes) if size > 1 else draft


def _wanted_lanes(pack: Pack, job: Job) -> int:
    return min(filter(None, (pack.parallel, job.throttle, job.handling.max_parallel)))


def _fit(size: int, lanes: int, options: Options, site: Capacity) -> tuple[int, int]:
    if (most := site.most_side_by_side(options)) is not None:
        lanes = max(min(lanes, most), 1)
    if (limit := site.most_seconds(options)) and (rounds := packs.rounds_within(limit.amount, options)):
        size = min(size, rounds * lanes)
    return size, lanes


def kind_of(draft: Attempt, awaits: Sequence[Awaited]) -> Hashable:
    """Drafts of one kind may share a pack. One that can start at once is not kept waiting for the needs of others."""
    asked = tuple(draft.options.items()), draft.pack_size, draft.lanes, draft.scheduled, draft.held
    return draft.manifest, asked, draft.avoids, draft.failed_on, draft.packages, bool(awaits)


def cuts(submissions: Iterable[Submit]) -> list[str]:
    """Says where the site has no room for the pack that a manifest asks for."""
    said = set()
    for job, draft in ((each.job, each.draft) for each in submissions if not each.draft.token):
        if not (pack := job.handling.pack):
            continue
        size, lanes = draft.pack_size or 1, draft.lanes or 1
        if draft.pack_size and lanes < _wanted_lanes(pack, job):
            said.add(f"{job.manifest} gets `pack.parallel: {lanes}`, as no node has room for more.")
        if size < pack.points:
            said.add(f"{job.manifest} gets `pack.points: {size}`, as the site's time limit has room for no more.")
    return sorted(said)


def suggestions(statuses: Iterable[Status]) -> Iterator[str]:
    seconds: dict[str, list[int]] = defaultdict(list)
    for status in statuses:
        job, attempt = status.job, status.attempt
        if job and not job.handling.pack and attempt and attempt.has_succeeded and attempt.runs:
            seconds[job.manifest].append(attempt.runs[-1].ended - attempt.runs[-1].started)
    for manifest, runs in seconds.items():
        if len(runs) >= _MANY and (usual := max(int(median(runs)), 1)) < _SHORT:
            points = min(_WORTH_A_JOB // usual // 10 * 10, len(runs), 100)
            cause = f"{manifest} ran as {len(runs):,} Slurm jobs of about {usual} s each."
            yield f"{cause} `pack: {points}` would run so many in one allocation, and reruns nothing."
