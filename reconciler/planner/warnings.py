"""Warns where a submission may double work that exists already, or build on what older work left."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping

from reconciler.model.actions import Action, Submit
from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.layout import IN_STATE, project_of
from reconciler.model.project import Config
from reconciler.observation.evidence import Findings
from reconciler.planner.history import History

_Warnings = Iterator[tuple[str, str]]
"""By manifest, each of which gets one at most."""


def about(
    actions: Iterable[Action], findings: Findings, histories: Mapping[Member, History], declared: Collection[Member]
) -> list[str]:
    submissions = [action for action in actions if isinstance(action, Submit)]
    gone = (history.current for member, history in histories.items() if history.current and member not in declared)
    return [*_doubles(submissions, findings, gone), *_inherited_state(submissions, histories)]


def about_a_namespace(actions: Iterable[Action], config: Config) -> list[str]:
    """No ledger knows what another's jobs write, so the project's own would go on showing `succeeded`."""
    drafts = (each.draft for each in actions if isinstance(each, Submit)) if config.is_namespace else ()
    paths = {each.manifest: each.writes.partition("\n")[0] or each.workdir for each in drafts}
    return [
        f"--project does not move {path}, where {name} writes: it could replace the project's own result unnoticed. "
        "Give it another path here, or let it write in its work folder, and `publish` from there."
        for name, path in paths.items()
        if path
    ]


def _doubles(submissions: Iterable[Submit], findings: Findings, gone: Iterable[Attempt]) -> list[str]:
    """`gone` are the current attempts of members that no manifest has any more."""
    firsts = [(each.job, each.draft) for each in submissions if each.draft.number == 1]
    if not firsts:
        return []
    worth_keeping = [each for each in gone if each.outcome in ("", "succeeded") and not each.stop]
    found = _namesakes(firsts, findings), _new_keys(firsts, worth_keeping), _renames(firsts, worth_keeping)
    return list(dict(warning for some in found for warning in some).values())


def _inherited_state(submissions: Iterable[Submit], histories: Mapping[Member, History]) -> list[str]:
    """New code that resumes from the checkpoint of the old would have its results credited to the wrong commit."""
    manifests = {
        each.draft.manifest
        for each in submissions
        if each.draft.number > 1 and _keeps_state(each.job) and _follows_other_work(each.draft, histories[each.member])
    }
    fix = "Change its `revision` to start afresh."
    return [f"{name} will find what its last run left in RECONCILER_STATE. {fix}" for name in sorted(manifests)]


def _follows_other_work(draft: Attempt, history: History) -> bool:
    last = history.current
    if last is None or (last.revision, last.fresh) != (draft.revision, draft.fresh):
        return False
    if (last.version, last.files) == (draft.version, draft.files):
        return False
    return bool(last.runs) or any(row.nodes for _, row in history.live)


def _keeps_state(job: Job) -> bool:
    in_script = job.work.script is not None and b"RECONCILER_STATE" in job.work.script.content
    may_save_there = job.checkpoint is not None and (job.checkpoint.path or IN_STATE).startswith(IN_STATE)
    return may_save_there or in_script or any("RECONCILER_STATE" in text for text in job.fields.values())


def _namesakes(firsts: Iterable[tuple[Job, Attempt]], findings: Findings) -> _Warnings:
    ours = findings.survey.layout.token_pattern().search
    by_name = {row.name: row.slurm_id for row in findings.strangers if ours(row.workdir) or not project_of(row.workdir)}
    for job, _ in firsts if by_name else ():
        by_plain_sbatch = posixpath.basename(job.work.script.path) if job.work.script else job.manifest
        if slurm_id := by_name.get(job.options.get("job-name", job.manifest)) or by_name.get(by_plain_sbatch):
            cause = f"{job.manifest} is new, but your job {slurm_id} has its name and is alive."
            fix = f"If they are the same work, take it over with `reconciler adopt {job.manifest} {slurm_id}`."
            yield job.manifest, f"{cause} {fix}"


def _renames(firsts: Iterable[tuple[Job, Attempt]], gone: Iterable[Attempt]) -> _Warnings:
    by_version = {attempt.version: attempt.manifest for attempt in gone}
    for job, draft in firsts:
        if (old := by_version.get(draft.version, job.manifest)) != job.manifest:
            cause = f"{job.manifest} is new, but has the same work as {old}, which is gone."
            yield job.manifest, f"{cause} If it was renamed, `renamed_from: {old}` keeps that run."


def _new_keys(firsts: Iterable[tuple[Job, Attempt]], gone: Iterable[Attempt]) -> _Warnings:
    former = {attempt.manifest: attempt.job for attempt in gone}
    for job, _ in firsts:
        if (old := former.get(job.manifest)) and old.count("=") != job.name.count("=") and not job.row:
            cause = f"The matrix of {job.manifest} has other keys now, so {old} is gone and every point is new."
            yield job.manifest, f"{cause} `reconciler adopt JOB --succeeded` records those that need not run again."
