"""Shell that only some jobs need. The recipe has an array for each part: its program, and then the arguments."""

from collections.abc import Iterator, Sequence

from reconciler.model.attempt import Attempt, ticket_text
from reconciler.model.job import Job
from reconciler.model.layout import Layout, declared_path, set_aside_folder
from reconciler.script import programs
from reconciler.script.programs import Program


def for_wrapper(
    job: Job, attempt: Attempt, history: Sequence[Attempt], layout: Layout, texts: dict[str, bytes]
) -> dict[str, list[str]]:
    """The programs that it names are added to `texts`."""

    def ship(program: Program) -> str:
        texts[programs.path(program, layout)] = programs.text(program)
        return programs.path(program, layout)

    def place(path: str) -> str:
        return path and declared_path(path, attempt, layout)

    parts: dict[str, list[str]] = {}
    if watchdog := job.handling.watchdog:
        settings = [str(watchdog.silence), str(watchdog.first), watchdog.progress, place(watchdog.file)]
        parts["watchdog"] = [ship("watchdog"), *settings, ship("watched_task")]
    if job.checkpoint:
        earlier = next(_continued(attempt, history), "") if not job.handling.service else ""
        parts["saves"] = [ship("saves"), place(job.checkpoint.path), earlier]
    if (aside := set_aside_folder(attempt)) or attempt.resumes:
        old_list = attempt.resumes_files and layout.file_list(attempt.resumes_files)
        parts["starting_over"] = [ship("starting_over"), aside, attempt.resumes, old_list]
    return parts


def _continued(attempt: Attempt, history: Sequence[Attempt]) -> Iterator[str]:
    """The attempts whose work this one goes on with, newest first. A person's retry begins the count anew.

    So does growth, without which the work could not come as far as a save.
    """
    for each in reversed(history) if attempt.spent else ():
        if (
            each.number < attempt.number
            and each.version == attempt.version
            and each.runs
            and each.outcome != "bad_node"
        ):
            if any(each.options.get(key) != attempt.options[key] for key in attempt.grown):
                return
            yield ticket_text(each.ticket)
