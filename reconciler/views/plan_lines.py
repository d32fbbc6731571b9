"""The words of a plan, line by line. The terminal colours them, and Markdown wraps them."""

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reconciler.views import environments
from reconciler.views.cost import Cost, total
from reconciler.views.plan_document import Action, ActionResult, Copy, FieldChange, PlanDocument

SYMBOLS = {"submit": "+", "rerun": "!", "resubmit": "↻", "update": "~", "replace": "-/+", "cancel": "-"}

_NAMED = 5
"""A matrix with more points in one action than this is shown as a count."""
_DIFF_LINES = 20
_WORK_LINES = 8
_REASONS = 20


class Line(NamedTuple):
    text: str
    kind: str = ""
    """A verb, `added`, `removed`, `note`, `warning` or `fault`."""


def fold(actions: Sequence[Action]) -> list[list[Action]]:
    """The points of a matrix that fare alike make one entry, if they are many."""
    groups: dict[object, list[Action]] = {}
    for action in actions:
        outcome = action.get("result", {}).get("status"), action.get("check", {}).get("fault")
        details = str((action["changes"], action["resources"], action["policy_edits"], action["policy_messages"]))
        key = action["cluster"], action["manifest"], verb_of(action), _gist(action), details, outcome
        groups.setdefault(key, []).append(action)
    entries: list[list[Action]] = []
    for group in groups.values():
        if len(group) > _NAMED:
            entries.append(group)
        else:
            entries += [[action] for action in group]
    return entries


def entries(groups: Sequence[Sequence[Action]], with_cluster: bool) -> Iterator[list[Line]]:
    above = None
    for group in groups:
        yield list(_entry(group, with_cluster, above))
        above = group[0]


def _entry(group: Sequence[Action], with_cluster: bool, above: Action | None) -> Iterator[Line]:
    first = group[0]
    name = first["job"] if len(group) == 1 else f"{first['manifest']} ({len(group):,} points)"
    name += f"[{shorten(first['indices'], 40)}]" if first["indices"] else ""
    name += f" on {first['cluster']}" if with_cluster else ""
    slurm_id = f" (job {first['slurm_id']})" if first["slurm_id"] and len(group) == 1 else ""
    reason = first["reason"] if _have_one_reason(group) else _gist(first)
    yield Line(f"{SYMBOLS[verb_of(first)]:>3} {verb_of(first)} {name}{slurm_id}: {reason}", verb_of(first))
    for text, kind in _details(group, above):
        yield Line(f"      {text}", kind)


def verb_of(action: Action) -> str:
    return "rerun" if action["rerun"] else action["action"]


def _gist(action: Action) -> str:
    """What follows the colon in the reason for new work is particular to the point."""
    return action["reason"].partition(": ")[0] if action["action"] in ("submit", "replace") else action["reason"]


def _have_one_reason(group: Sequence[Action]) -> bool:
    return all(action["reason"] == group[0]["reason"] for action in group)


def _points(group: Sequence[Action]) -> Iterator[Line]:
    if not _have_one_reason(group):
        yield from (Line(f"{each['job']}: {each['reason'].partition(': ')[2]}", "note") for each in group[:_NAMED])
        yield Line(f"… and {len(group) - _NAMED:,} more", "note")
    elif len(group) > 1:
        yield Line(f"{', '.join(action['job'] for action in group[:3])}, …", "note")


def _work_and_changes(first: Action, above: Action | None) -> Iterator[Line]:
    """Points that follow each other share their manifest's text, which is printed for the first of them."""
    work = {} if "result" in first else first["work"]
    if above and all(above.get(key) == first.get(key) for key in ("manifest", "changes", "work")):
        yield from [Line("the same work as above", "note")] * bool(work or first["changes"])
        return
    for change in first["changes"]:
        yield from _change(change)
    for field, text in work.items():
        yield from _work(field, text)


def _details(group: Sequence[Action], above: Action | None) -> Iterator[Line]:
    first = group[0]
    yield from _points(group)
    yield from _work_and_changes(first, above)
    if "result" not in first:
        yield from _request(group)
    for edit in first["policy_edits"]:
        yield Line(f"policy sets {edit['field']}: {_value(edit['before'])} → {_value(edit['after'])}", "note")
    for message in first["policy_messages"]:
        yield Line(f"policy says: {message}", "warning")
    if check := first.get("check"):
        if check["fault"]:
            yield Line(f"check: {check['fault']}", "fault")
        elif check["start"]:
            yield Line(f"check: Slurm expects to start it at {check['start']}", "note")
        else:
            yield Line("check: no fault found, but Slurm gives no start time", "note")
    if result := first.get("result"):
        yield from _result(result, first["action"], len(group))


def _request(group: Sequence[Action]) -> Iterator[Line]:
    """What a reviewer is asked to agree to, beyond the changed fields."""
    first = group[0]
    if first["work"] and first["resources"]:
        asked = (f"{name}={value}" if value else name for name, value in first["resources"].items())
        yield Line(f"resources: {shorten(' '.join(asked), 300)}")
    if first["secrets"]:
        yield Line(f"secrets: {', '.join(first['secrets'])}", "warning")
    cost = total(action["cost"] for action in group)
    if asked_for := _hours(cost["gpu_hours"], cost["cpu_hours"]):
        yield Line(f"asks for up to {asked_for}{' more' * (first['action'] == 'update')}{_if_grown(cost)}", "note")
    if lost := _hours(cost["lost_gpu_hours"], cost["lost_cpu_hours"]):
        yield Line(f"throws away {lost} already spent", "warning")


def _work(field: str, text: str) -> Iterator[Line]:
    lines = [shorten(line, 300) for line in text.splitlines()]
    if len(lines) < 2:
        yield Line(f"{field}: {''.join(lines)}")
        return
    yield Line(f"{field}:")
    for line in lines[:_WORK_LINES]:
        yield Line(f"    {line}")
    if len(lines) > _WORK_LINES:
        yield Line(f"    … and {_count(len(lines) - _WORK_LINES, 'more line')}", "note")


def _is_short(text: str | None) -> bool:
    return text is None or ("\n" not in text.strip() and len(text) < 50)


def _change(change: FieldChange) -> Iterator[Line]:
    field, before, after = change["field"], change["before"], change["after"]
    if _is_short(before) and _is_short(after):
        yield Line(f"{field}: {_value(before)} → {_value(after)}")
        return
    yield Line(f"{field}:")
    diff = list(difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), n=1, lineterm=""))[3:]
    for text in diff[:_DIFF_LINES]:
        kind = {"+": "added", "-": "removed"}.get(text[0], "note")
        yield Line("  …" if text[0] == "@" else f"  {text[0]} {shorten(text[1:], 300)}", kind)
    if len(diff) > _DIFF_LINES:
        yield Line(f"  … and {_count(len(diff) - _DIFF_LINES, 'more line')}", "note")


def _result(result: ActionResult, verb: str, count: int) -> Iterator[Line]:
    status, message = result["status"], result["message"]
    if status == "done":
        if verb in ("submit", "resubmit", "replace"):
            yield Line(f"queued as job {result['slurm_id']}{' and others' if count > 1 else ''}", "note")
        if message:
            yield Line(f"Slurm says: {message}", "warning")
    elif status == "rejected":
        kept = "; the job that it would replace goes on" if verb == "replace" else ""
        yield Line(f"rejected by Slurm{kept}: {message}", "fault")
    elif status == "declined":
        yield Line(f"Slurm would not change it in place: {message}", "warning")
    elif status == "unsure":
        yield Line(f"not confirmed, so the next pass looks again: {message}", "warning")
    else:
        yield Line(f"waiting: {message}", "warning")


def notes(document: PlanDocument) -> Iterator[Line]:
    applied = any("result" in action for action in document["actions"])
    for each in document["packages"]:
        yield from (Line(*line) for line in environments.lines(each, applied))
    yield from _copies(document["publish"])
    yield from _held(document)
    if outdated := document["outdated"]:
        why = document["outdated_reasons"][outdated[0]]
        yield Line(f"Outdated: {_first(outdated)}: {why}; `reconciler retry --latest` runs it again", "note")
    for warning in document["warnings"]:
        yield Line(f"Warning: {warning.replace(': warning: ', ': ', 1)}", "warning")
    if "against" in document and document["actions"]:
        yield Line("No cluster was asked and no policy was run: every earlier job is taken to be still queued.", "note")
    if doomed := [action["job"] for action in document["actions"] if action.get("check", {}).get("fault")]:
        named = ", ".join(doomed[:_NAMED]) + ", …" * (len(doomed) > _NAMED)
        yield Line(f"{_count(len(doomed), 'job')} would be refused, or would never start: {named}", "fault")
    for refusal in document["refusals"]:
        yield Line(f"Applying this would be refused: {refusal}", "fault")
    for cluster, trouble in document["unreachable"].items():
        yield Line(f"Cluster {cluster} is left out: {trouble}", "fault")


def _copies(copies: Sequence[Copy]) -> Iterator[Line]:
    for copy in sorted(copies, key=lambda copy: not copy["error"])[:_REASONS]:
        what = f"{copy['output']} of {copy['job']} → {copy['target']}"
        if copy["error"]:
            yield Line(f"Not published, and each pass tries again: {what}: {copy['error']}", "warning")
        else:
            yield Line(f"{'Published' if copy['done'] else 'To publish'}: {what}", "note")
    if len(copies) > _REASONS:
        yield Line(f"… and {len(copies) - _REASONS:,} more to publish.", "note")


def _held(document: PlanDocument) -> Iterator[Line]:
    by_reason: dict[tuple[str, str], list[str]] = {}
    for held in document["held"]:
        by_reason.setdefault((held["state"], held["reason"]), []).append(held["job"])
    for (state, reason), jobs in list(by_reason.items())[:_REASONS]:
        yield Line(f"{state.capitalize()}: {_first(jobs)}: {reason}", "note")
    if len(by_reason) > _REASONS:
        yield Line(f"… and more; `reconciler status` lists all {len(document['held']):,}.", "note")


def _first(jobs: Sequence[str]) -> str:
    return f"{jobs[0]} and {len(jobs) - 1:,} more" if len(jobs) > 1 else jobs[0]


def summary(document: PlanDocument) -> str:
    if not document["actions"]:
        if document["unreachable"]:
            return "No changes that are known, as not every cluster answered."
        if document["publish"]:
            done = sum(copy["done"] for copy in document["publish"])
            return f"No changes to jobs. {done:,} of {_count(len(document['publish']), 'output')} published."
        is_unseen = "against" in document or "ledger_written" in document
        if document["held"] or document["outdated"] or is_unseen or any(document["selection"].values()):
            return "No changes."
        return "No changes. The cluster matches the manifests."
    counts = Counter(map(verb_of, document["actions"]))
    return "Plan: " + ", ".join(f"{counts[verb]:,} to {verb}" for verb in SYMBOLS if counts[verb]) + "."


def outcome(document: PlanDocument) -> str:
    """The summary of a plan that has been carried out."""
    words = "submitted", "submitted to run again", "resubmitted", "updated", "replaced", "cancelled"
    done = dict(zip(SYMBOLS, words, strict=True))
    other = {"deferred": "waiting", "declined": "not updated", "unsure": "not confirmed"}
    counts: dict[str, int] = {}
    for action in document["actions"]:
        status = action["result"]["status"] if "result" in action else "deferred"
        word = done[verb_of(action)] if status == "done" else other.get(status, status)
        counts[word] = counts.get(word, 0) + 1
    return "Done: " + ", ".join(f"{n:,} {word}" for word, n in counts.items()) + "." if counts else summary(document)


def price(cost: Cost) -> str:
    sentences = []
    if asked := _hours(cost["gpu_hours"], cost["cpu_hours"]):
        sentences.append(f"Asks for up to {asked}{_if_grown(cost)}.")
    if count := cost["without_time_limit"]:
        sentences.append(f"Not priced: {_count(count, 'job')} with no time limit.")
    if lost := _hours(cost["lost_gpu_hours"], cost["lost_cpu_hours"]):
        sentences.append(f"Throws away {lost} already spent.")
    return " ".join(sentences)


def _if_grown(cost: Cost) -> str:
    worst = _hours(cost["worst_gpu_hours"], cost["worst_cpu_hours"])
    return f", or {worst} with all that `grow` allows" if cost["worst_cpu_hours"] > cost["cpu_hours"] else ""


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _hours(gpu: float, cpu: float) -> str:
    def amount(hours: float) -> str:
        return f"{hours:.1g}" if hours < 0.1 else f"{hours:,.1f}".removesuffix(".0")

    amounts = [(amount(hours), unit) for hours, unit in ((gpu, "GPU"), (cpu, "CPU")) if hours > 0]
    return " and ".join(f"{number} {unit}-hour{'s' * (number != '1')}" for number, unit in amounts)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _value(text: str | None) -> str:
    return "(unset)" if text is None else text.strip() or "(set)"
