"""Which attempts travel together as one array. A point of a matrix does only where it could not tell the difference."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from reconciler.model.actions import Submit
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job, Options
from reconciler.slurm.submit import acts_on_itself
from reconciler.submission import pairing

_ARRAY_SIZE = re.compile(r"SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)")


class Placed(NamedTuple):
    """A submission, and its place among those that share its token."""

    submit: Submit
    slot: int | None
    pack_size: int = 0
    lanes: int = 0


def can_join(job: Job) -> bool:
    """`singleton` and `aftercorr` mean something else to an array."""
    if not job.point or job.indices or job.work.components:
        return False
    dependency = job.options.get("dependency", "")
    if "singleton" in dependency or "aftercorr" in dependency:
        return False
    return not (_reads_array(job.work.run) or (job.work.script and _would_notice(job.work.script.content)))


def gather(submissions: Sequence[Submit], current: Mapping[Member, Attempt], array_limit: int) -> list[list[Placed]]:
    """Those that are to share a token. Alike points with one slot go in arrays of their own."""
    points = [each for each in submissions if array_limit > 1 and can_join(each.job)]
    shared = pairing.shared_slots(points, current)
    ordinals = {each.draft.member: each.job.ordinal for each in points} | shared
    groups: dict[object, list[Placed]] = defaultdict(list)
    taken: dict[object, dict[int, int]] = defaultdict(dict)
    for submit in submissions:
        job, draft = submit.job, submit.draft
        if (ordinal := ordinals.get(draft.member)) is None:
            grown = *(draft.options[key] for key in draft.grown), *draft.grown
            groups[job.name, grown, draft.avoids].append(Placed(submit, draft.task))
            continue
        kind, slot = (job.manifest, tuple(draft.options.items()), draft.avoids), ordinal % array_limit
        counts = taken[kind]
        groups[kind, count := counts.get(slot, 0)].append(Placed(submit, slot))
        counts[slot] = count + 1
    return [group if len(group) > 1 else [_alone(group[0], shared)] for group in groups.values()]


def _alone(placed: Placed, shared: Collection[Member]) -> Placed:
    """A point that is alone is a plain job, unless others need its slot."""
    submit = placed.submit
    return placed if submit.member in shared else Placed(submit, submit.draft.task)


def as_own_jobs(options: Options) -> Options:
    """What makes Slurm treat each task as it would a job. Otherwise it mails once for a whole array."""
    mail = options.get("mail-type", "NONE")
    return {} if "NONE" in mail.upper() or "ARRAY_TASKS" in mail.upper() else {"mail-type": f"{mail},ARRAY_TASKS"}


def _reads_array(code: str) -> bool:
    """The wrapper hides an array's size, but srun gets it afresh from the controller."""
    return "SLURM_ARRAY_" in code and "srun" in code and bool(_ARRAY_SIZE.search(code))


@lru_cache(maxsize=64)
def _would_notice(script: bytes) -> bool:
    """The last task's id is the whole array's. own_id.sh mends that, but not for a script that sets its own PATH."""
    code = script.decode(errors="replace")
    return _reads_array(code) or acts_on_itself(code)
