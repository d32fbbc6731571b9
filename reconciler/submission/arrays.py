"""Which attempts travel together as one array. A point of a matrix does only where it could not tell the difference."""

import re
from functools import lru_cache

from reconciler.model.job import Job, Options
from reconciler.model.ledger import Attempt

_ARRAY_SIZE = re.compile(r"SLURM_ARRAY_TASK_(COUNT|MIN|MAX|STEP)")
_ACTS_ON_ITSELF = re.compile(r"\bscancel\b|\bscontrol\b.*\b(requeue|requeuehold|update|u?hold|suspend|notify)\b")


def can_join(job: Job) -> bool:
    """`singleton` and `aftercorr` mean something else to an array."""
    if not job.point or job.indices or job.work.components:
        return False
    dependency = job.options.get("dependency", "")
    if "singleton" in dependency or "aftercorr" in dependency:
        return False
    return not (_reads_array(job.work.run) or (job.work.script and _would_notice(job.work.script.content)))


def group_of(job: Job, draft: Attempt, array_limit: int) -> object:
    """Drafts of one group share a token."""
    if array_limit > 1 and can_join(job):
        return job.manifest, job.ordinal // array_limit, tuple(draft.options.items()), draft.avoids
    return job.name, tuple(draft.options[key] for key in draft.grown), tuple(draft.grown), draft.avoids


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
    return _reads_array(code) or bool(_ACTS_ON_ITSELF.search(code))
