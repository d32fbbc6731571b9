"""Which attempts travel together as one array. A point of a matrix does only where it could not tell the difference."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from reconciler.model.actions import Submit
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job, Options
from reconciler.slurm.submit import acts_on_itself
from reconciler.submission import pairing

_ARRAY_SIZE = re.compile(r"SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)")


def can_join(job: Job) -> bool:
    """`singleton` and `aftercorr` mean something else to an array."""
    if not job.point or job.indices or job.work.components:
        return False
    dependency = job.options.get("dependency", "")
    if "singleton" in dependency or "aftercorr" in dependency:
        return False
    return not (_reads_array(job.work.run) or (job.work.script and _would_notice(job.work.script.content)))


def gather(submissions: Sequence[Submit], current: Mapping[Member, Attempt], array_limit: int) -> list[list[Submit]]:
    """Those that are to share a token, each with its slot. Alike points with one slot go in arrays of their own."""
    points = [each for each in submissions if array_limit > 1 and can_join(each.job)]
    shared = pairing.shared_slots(points, current)
    slots = {each.member: shared.get(each.member, each.job.ordinal) % array_limit for each in points}
    groups: dict[object, list[Submit]] = defaultdict(list)
    taken = Counter[object]()
    for submit in submissions:
        job, draft = submit.job, submit.draft
        if (slot := slots.get(submit.member)) is None:
            groups[job.name, *(draft.options[key] for key in draft.grown), *draft.grown, draft.avoids].append(submit)
            continue
        kind = job.manifest, tuple(draft.options.items()), draft.avoids
        groups[kind, taken[kind, slot]].append(submit)
        taken[kind, slot] += 1
    return [[_at(slots.get(each.member), each, len(group), shared) for each in group] for group in groups.values()]


def _at(slot: int | None, submit: Submit, count: int, shared: Collection[Member]) -> Submit:
    """A point that is alone is a plain job, unless others need its slot."""
    if slot is None or (count == 1 and submit.member not in shared):
        slot = submit.draft.task
    return submit._replace(draft=submit.draft._replace(slot=slot, pack_size=0, lanes=0))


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
