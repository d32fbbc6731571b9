"""The actions of a plan's document: one for each job, or for the indices of an array that fare alike."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict

from reconciler.model import actions as model
from reconciler.model.actions import Cancel, Submit, Update, Verb, new_resources
from reconciler.model.attempt import Member
from reconciler.model.plan import Plan, Result
from reconciler.slurm import ranges
from reconciler.slurm.states import phase
from reconciler.views.cost import Cost, cost_of

_dump = json.JSONEncoder(check_circular=False).encode


class FieldChange(TypedDict):
    field: str
    before: str | None
    after: str | None


class Check(TypedDict):
    start: str | None
    fault: str | None


class ActionResult(TypedDict):
    status: str
    slurm_id: str | None
    message: str
    slurm_ids: NotRequired[list[str]]


class Action(TypedDict):
    job: str
    action: Verb
    reason: str
    rerun: bool
    """Whether the job had succeeded."""
    manifest: str
    cluster: str
    indices: str | None
    slurm_id: str | None
    """Of the job that is updated or ended."""
    slurm_ids: NotRequired[list[str]]
    """All of them, for an array, whose indices may be in several."""
    running: int
    """How many of the jobs that it ends are running."""
    changes: list[FieldChange]
    changed_files: list[str]
    """The shipped files that differ from its last attempt's, as far as the ledger can tell."""
    work: dict[str, str]
    """The manifest's work keys, where a job is submitted for the first time."""
    resources: dict[str, str]
    secrets: list[str]
    """The names of the variables that the job would be handed."""
    policy_edits: list[FieldChange]
    policy_messages: list[str]
    cost: Cost
    digest: str
    """It changes if the action would do something else."""
    check: NotRequired[Check]
    result: NotRequired[ActionResult]


def verb_of(action: Action) -> str:
    return "rerun" if action["rerun"] else action["action"]


def status_of(action: Action) -> str:
    """Of an action of a pass that has been made."""
    return action["result"]["status"] if "result" in action else "deferred"


def gist(verb: Verb, reason: str) -> str:
    """What follows the colon in the reason for new work is particular to the point or index, such as a path."""
    return reason.partition(": ")[0] if verb in ("submit", "replace") else reason


def actions_of(plan: Plan, results: Mapping[Member, Result]) -> Iterator[Action]:
    """Saved plans hold a digest for each of these groups, so they may never be formed in another way."""
    groups: dict[object, list[model.Action]] = {}
    for action in plan.actions:
        member, verb = action.member, action.verb
        result = results.get(member)
        groups.setdefault((member[0], verb, gist(verb, action.reason), result and result.status), []).append(action)
    for group in groups.values():
        digest = hashlib.sha256(_dump([plan.cluster, *map(_essence, group)]).encode()).hexdigest()[:16]
        for alike in _by_changes(group) if len(group) > 1 else [group]:
            entry = _entry(alike, plan, digest)
            if result := results.get(alike[0].member):
                entry["result"] = _results(alike, results) if entry["indices"] else _result(result)
            yield entry


def _by_changes(indices: Sequence[model.Action]) -> Iterable[list[model.Action]]:
    parts: dict[object, list[model.Action]] = {}
    for action in indices:
        parts.setdefault((action.changes, isinstance(action, Submit) and action.rerun), []).append(action)
    return parts.values()


def _entry(group: Sequence[model.Action], plan: Plan, digest: str) -> Action:
    first = group[0]
    name, task = member = first.member
    entry: Action = {
        "job": name,
        "action": first.verb,
        "reason": first.reason,
        "rerun": False,
        "manifest": (first.job or plan.ledger.attempts[member][-1]).manifest,
        "cluster": plan.cluster,
        "indices": None,
        "slurm_id": _slurm_ref(first) or None,
        "running": _running(group),
        "changes": _field_changes(first.changes) if first.changes else [],
        "changed_files": [],
        "work": {},
        "resources": dict(new_resources(first) or {}),
        "secrets": [],
        "policy_edits": [],
        "policy_messages": [],
        "cost": cost_of(group, plan.survey.now),
        "digest": digest,
    }
    if isinstance(first, Submit):
        _add_submission(entry, first)
    if not isinstance(first, Cancel) and (first.job.policy_edits or first.job.policy_messages):
        entry["policy_edits"] = _field_changes((field, *values) for field, values in first.job.policy_edits.items())
        entry["policy_messages"] += first.job.policy_messages
    if task is not None or len(group) > 1:
        _add_indices(entry, group)
    return entry


def _add_submission(entry: Action, submit: Submit) -> None:
    entry["rerun"] = submit.rerun
    entry["changed_files"] += submit.changed_files
    entry["secrets"] += submit.job.handling.secrets
    if submit.verb == "submit" and not submit.changes:
        entry["work"].update(submit.job.fields)


def _add_indices(entry: Action, group: Sequence[model.Action]) -> None:
    entry["indices"] = ranges.compress(task for action in group if (task := action.member[1]) is not None)
    entry["reason"] = _of_all([action.reason for action in group])
    entry["slurm_ids"] = _arrays(map(_slurm_ref, group))
    entry["slurm_id"] = next(iter(entry["slurm_ids"]), None)


def _field_changes(changes: Iterable[tuple[str, str | None, str | None]]) -> list[FieldChange]:
    return [FieldChange(field=field, before=before, after=after) for field, before, after in changes]


def _result(result: Result) -> ActionResult:
    return {"status": result.status, "slurm_id": result.slurm_ref or None, "message": result.message}


def _results(indices: Sequence[model.Action], results: Mapping[Member, Result]) -> ActionResult:
    own = [results[action.member] for action in indices]
    ids, message = _arrays(each.slurm_ref for each in own), _of_all([each.message for each in own])
    return ActionResult(status=own[0].status, slurm_id=next(iter(ids), None), message=message, slurm_ids=ids)


def _of_all(texts: Sequence[str]) -> str:
    """One text for several indices, which must not pass the first one's off as everyone's."""
    first = next(filter(None, texts), "")
    others = len(texts) - texts.count(first)
    return f"{first} (this differs for {others:,} of the indices)" if others else first


def _arrays(slurm_refs: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(ref.partition("_")[0] for ref in slurm_refs if ref))


def _running(group: Sequence[model.Action]) -> int:
    count = 0
    for action in group:
        for ending in action.endings:
            count += ending.row is not None and phase(ending.row.state) == "running"
    return count


def _slurm_ref(action: model.Action) -> str:
    """Of the job that is updated or ended."""
    if isinstance(action, Update):
        return action.attempt.slurm_ref
    for ending in action.endings:
        if ending.row:
            return ending.row.slurm_ref
    return ""


def _essence(action: model.Action) -> list[object]:
    """What an action does, apart from anything that moves by itself, such as a job going from queued to running.

    Saved plans hold its digest, so its form may never change.
    """
    draft: object = None
    handed: object = None
    updated: object = None
    if isinstance(action, Submit):
        attempt, job = action.draft, action.job
        draft = [attempt.version, attempt.files, attempt.number, sorted(attempt.options.items())]
        handed = [job.handling.secrets, sorted(job.policy_edits.items())]
    elif isinstance(action, Update) and action.updated:
        updated = sorted(action.updated.options.items()) or {}
    ended = sorted(ending.attempt.token for ending in action.endings) if action.endings else []
    return [action.member, action.verb, draft, handed, ended, updated]
