"""Which attempts travel together as one array. A point of a matrix does only where it could not tell the difference."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from reconciler.model.actions import Submit
from reconciler.model.job import Job, Options
from reconciler.model.ledger import Attempt
from reconciler.slurm.submit import acts_on_itself

_ARRAY_SIZE = re.compile(r"SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)")


def can_join(job: Job) -> bool:
    """`singleton` and `aftercorr` mean something else to an array."""
    if not job.point or job.indices or job.work.components:
        return False
    dependency = job.options.get("dependency", "")
    if "singleton" in dependency or "aftercorr" in dependency:
        return False
    return not (_reads_array(job.work.run) or (job.work.script and _would_notice(job.work.script.content)))


def gather(submissions: Iterable[Submit], array_limit: int) -> Iterator[list[Submit]]:
    """Those that are to share a token, each with its slot."""
    groups: dict[object, list[Submit]] = defaultdict(list)
    for submit in submissions:
        groups[_group_of(submit.job, submit.draft, array_limit)].append(submit)
    for group in groups.values():
        yield [each._replace(draft=_at(_slot(each, len(group), array_limit), each.draft)) for each in group]


def _group_of(job: Job, draft: Attempt, array_limit: int) -> object:
    if array_limit > 1 and can_join(job):
        return job.manifest, job.ordinal // array_limit, tuple(draft.options.items()), draft.avoids
    return job.name, tuple(draft.options[key] for key in draft.grown), tuple(draft.grown), draft.avoids


def _slot(submit: Submit, count: int, array_limit: int) -> int | None:
    """A point's slot follows from its place in the matrix, so that `each` pairs slots as it pairs points."""
    return submit.job.ordinal % array_limit if count > 1 and submit.draft.task is None else submit.draft.task


def _at(slot: int | None, draft: Attempt) -> Attempt:
    return draft._replace(slot=slot, pack_size=0, lanes=0)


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
