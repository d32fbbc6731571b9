"""Which folders an attempt starts with: those of its version, unless `retry --resume` or `--fresh` said otherwise."""

from reconciler.model.attempt import Attempt, Start
from reconciler.model.layout import work_folder
from reconciler.planner.history import History


def with_folders(draft: Attempt, history: History, start: Start) -> Attempt:
    if not (current := history.current):
        return draft
    if start == "fresh" and not draft.replays:
        return draft._replace(fresh=draft.number, why=f"{draft.why}, with an empty state")
    same_state = (each for each in reversed(history.attempts) if each.revision == draft.revision and not each.is_void)
    if fresh := next((each.fresh for each in same_state), 0):
        draft = draft._replace(fresh=fresh)
    if start == "resume" and (old := _last_to_work(history)) and _can_be_carried(old, draft):
        why = f"{draft.why}, with the work folder of attempt {old.number}"
        return draft._replace(resumes=work_folder(old), resumes_files=old.files, why=why)
    # An attempt that was to copy a folder may not have come so far.
    if current.resumes and (work_folder(current) == work_folder(draft) or not _has_worked(current, history)):
        return draft if draft.workdir else draft._replace(resumes=current.resumes, resumes_files=current.resumes_files)
    return draft


def _last_to_work(history: History) -> Attempt | None:
    return next((each for each in reversed(history.attempts) if _has_worked(each, history)), None)


def _has_worked(attempt: Attempt, history: History) -> bool:
    return history.has_begun(attempt) and not (attempt.outcome == "bad_node" and len(attempt.runs) <= 1)


def _can_be_carried(old: Attempt, draft: Attempt) -> bool:
    """A `workdir` is the user's own, and is neither copied nor added to."""
    return not (old.workdir or draft.workdir or old.adopted) and work_folder(old) != work_folder(draft)
