"""Which outputs a pass must look at before it relies on them, and which of those that are gone it makes again."""

from collections import Counter
from collections.abc import Mapping, Sequence

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Job
from reconciler.model.layout import output_path, result_folder
from reconciler.model.plan import Output
from reconciler.model.request import Request
from reconciler.planner.admission import Admission
from reconciler.planner.decisions import Decision

_FUTILE = 3
_HOUR = 3600
"""An output that is gone so many times within an hour lies where the login node cannot see it."""


def relied_on(admissions: Sequence[Admission], request: Request) -> dict[Member, list[Output]]:
    """Those of the finished members that a submission needs, or that a person asked about."""
    groups = {group for each in admissions if _wants_inputs(each, request) for group in each.upstream.finished}
    needed = {member for group in groups for member in group.members}
    is_asked = request.verify or request.remake
    found = {}
    for admission in admissions if needed or is_asked else ():
        decision = admission.decision
        job, attempt = decision.situation.job, decision.attempt
        if not (attempt and job.work.outputs and admission.readiness in ("succeeded", "lost")):
            continue
        if (is_asked and decision.facts.mode) or (decision.member in needed and job.handling.on_missing != "ignore"):
            found[decision.member] = outputs_of(job, attempt)
    return _without_counts_of_common_folders(found, admissions)


def outputs_of(job: Job, attempt: Attempt) -> list[Output]:
    """At the paths that its dependents are given."""
    folder = result_folder(attempt)
    return [
        Output(name, output_path(folder, path, attempt.task), attempt.left.get(name, 1))
        for name, path in job.work.outputs.items()
    ]


def gone(wanted: Mapping[Member, Sequence[Output]], entries: Mapping[str, int]) -> dict[Member, str]:
    """What each member lacks. A purge deletes files and leaves their folders, so a folder is judged by its count."""
    found = {}
    for member, outputs in wanted.items():
        for name, path, left in reversed(outputs):
            if path not in entries:
                found[member] = f"its output {name} is gone: {path}"
            elif entries[path] < left:
                found[member] = f"its output {name} has lost {left - entries[path]:,} of its files: {path}"
    return found


def to_remake(admissions: Sequence[Admission], request: Request) -> set[Member]:
    """The members whose results are lost, and are wanted now."""
    lost = {each.decision.member: each.decision for each in admissions if each.readiness == "lost"}
    if not lost:
        return set()
    groups = {group for each in admissions if _wants_inputs(each, request) for group in each.upstream.finished}
    needed = {member for group in groups for member in group.members if member in lost}
    if request.remake:
        named = {member for member, decision in lost.items() if decision.facts.mode}
        return {member for member in needed | named if not lost[member].facts.frozen}
    return {member for member in needed if _remakes_itself(lost[member])}


def _wants_inputs(admission: Admission, request: Request) -> bool:
    decision, upstream = admission.decision, admission.upstream
    if request.remake and decision.facts.mode and not decision.situation.done:
        return True
    return admission.submits or (decision.rule.submits and bool(upstream.lost) and not upstream.failed)


def _remakes_itself(decision: Decision) -> bool:
    situation = decision.situation
    if not (situation.job.handling.on_missing == "remake" and decision.is_in_reach):
        return False
    lately = sum(1 for each in situation.history.attempts if each.voided and situation.now - each.ended < _HOUR)
    return decision.facts.mode in ("reconcile", "retry") and lately < _FUTILE


def _without_counts_of_common_folders(
    found: dict[Member, list[Output]], admissions: Sequence[Admission]
) -> dict[Member, list[Output]]:
    """When a member counted a folder that others write to, their temporary files may have been in it."""
    if not any(output.entries > 1 for outputs in found.values() for output in outputs):
        return found
    members = [(each.decision.situation.job, each.decision.attempt) for each in admissions]
    members += [(job, attempt) for each in admissions for _, job, attempt, _ in each.decision.followers]
    writers = Counter(output.path for job, attempt in members if attempt for output in outputs_of(job, attempt))
    return {
        member: [each if writers[each.path] == 1 else each._replace(entries=1) for each in outputs]
        for member, outputs in found.items()
    }
