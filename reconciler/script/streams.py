"""Who opens a job's input and logs. Slurm does where it can, which is before the wrapper has made anything."""

import posixpath
from collections.abc import Iterable, Iterator

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job
from reconciler.model.layout import Layout, work_folder
from reconciler.model.observation import Restart
from reconciler.slurm import filenames


def for_slurm(attempt: Attempt, layout: Layout) -> dict[str, str]:
    """sbatch's options."""
    output, error = told_to_slurm(attempt, layout)
    options = {"output": output, "error": error, "open-mode": "append" if attempt.pack_size else ""}
    return {name: value for name, value in options.items() if value}


def told_to_slurm(attempt: Attempt, layout: Layout) -> tuple[str, str]:
    """The two logs that Slurm opens. It would take a relative path from `--chdir`, which is not where the work runs."""
    if attempt.pack_size:
        return filenames.literal(layout.pack_log(attempt.token, "\0")).replace("\0", "%a"), ""
    if _opens_late(attempt):
        return f"{filenames.literal(layout.attempt_folder(attempt.token))}/slurm.%j.log", ""
    return _absolute(attempt.stdout, attempt), _absolute(attempt.stderr, attempt)


def for_wrapper(job: Job, attempt: Attempt) -> dict[str, str]:
    """The recipe's variables. See streams.sh."""
    streams = {}
    if stdin := attempt.options.get("input"):
        streams["stdin"] = _absolute(own_pattern(stdin, attempt), attempt)
    if _opens_late(attempt):
        streams["stdout"], streams["stderr"] = _absolute(attempt.stdout, attempt), _absolute(attempt.stderr, attempt)
        streams["append"] = "1" * attempt.options.get("open-mode", "a" * appends(job)).startswith("a")
    return streams


def own_pattern(pattern: str, attempt: Attempt) -> str:
    """A pattern of the user's, made to mean what it would if the attempt had travelled alone."""
    pattern = filenames.normalise(pattern, as_own_job=is_point_in_array(attempt))
    return filenames.in_pack(pattern, attempt.task) if attempt.pack_size else pattern


def appends(job: Job) -> bool:
    """Whether a restart adds to the logs, unless told otherwise. A script's are cut as under sbatch."""
    return job.requeues_itself or not job.work.script


def log_folders(attempts: Iterable[Attempt], user: str) -> Iterator[str]:
    """Those that must be there for Slurm to open the logs."""
    plain = set()
    for attempt in attempts:
        for pattern in () if _opens_late(attempt) else (attempt.stdout, attempt.stderr):
            if not pattern or pattern in plain:
                continue
            folder = posixpath.dirname(pattern)
            if pattern.startswith("/") and "%" not in folder and "\\" not in folder:
                plain.add(pattern)
                yield folder
            else:
                above = f"{attempt.workdir}/./" if attempt.workdir else work_folder(attempt)
                yield posixpath.join(above, filenames.expand(folder, attempt, user, Restart()))


def is_point_in_array(attempt: Attempt) -> bool:
    """Whether it is a point of a matrix that travels as a task of an array."""
    return attempt.slot is not None and attempt.task is None


def _opens_late(attempt: Attempt) -> bool:
    awaits_start = filenames.folder_awaits_start
    return bool(attempt.pack_size) or awaits_start(attempt.stdout) or awaits_start(attempt.stderr)


def _absolute(pattern: str, attempt: Attempt) -> str:
    if not pattern or pattern.startswith("/"):
        return pattern
    return posixpath.join(filenames.literal(work_folder(attempt)), pattern)
