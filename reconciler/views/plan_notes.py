"""What stands below a plan's entries: what waits, what is outdated or published, and what is wrong."""

from collections.abc import Iterator, Sequence

from reconciler.views import environments, plan_remarks
from reconciler.views.grouping import grouped
from reconciler.views.lines import Line, count, listed
from reconciler.views.plan_document import Copy, Held, PlanDocument
from reconciler.views.plan_folding import UNFOLDED, with_indices

_MOST = 20
"""Notes of one kind, unless they are unfolded."""


def notes(document: PlanDocument, said_once: plan_remarks.Repeated, unfold: bool = False) -> Iterator[Line]:
    applied = any("result" in action for action in document["actions"])
    for each in document["packages"]:
        yield from environments.lines(each, applied)
    for lines in (_copies(document["publish"], unfold), _held(document["held"], unfold), _outdated(document, unfold)):
        yield from _at_most(list(lines), None if unfold else _MOST)
    if document["unselected_needs"]:
        yield Line("Some jobs that they need are not selected: --with-needs adds them.", "note")
    if followers := document.get("followers"):
        yield Line(
            f"The next pass runs again what needs these, {count(len(followers), 'job')}: {listed(followers, 3)}",
            "warning",
        )
    for warning in document["warnings"]:
        yield Line(f"Warning: {warning.replace(': warning: ', ': ', 1)}", "warning")
    if "against" in document and document["actions"]:
        yield Line("No cluster was asked and no policy was run: every earlier job is taken to be still queued.", "note")
    yield from plan_remarks.notes(said_once)
    yield from _faults(document, said_once)


def _faults(document: PlanDocument, said_once: plan_remarks.Repeated) -> Iterator[Line]:
    faulty = [action["job"] for action in document["actions"] if action.get("check", {}).get("fault")]
    if faulty and not any(len(actions) == len(faulty) for actions in said_once.values()):
        yield Line(f"{count(len(faulty), 'job')} would be refused, or would never start: {listed(faulty, 5)}", "fault")
    for refusal in document["refusals"]:
        yield Line(f"Applying this would be refused: {refusal}", "fault")
    for cluster, trouble in document["unreachable"].items():
        yield Line(f"Cluster {cluster} is left out: {trouble}", "fault")


def _at_most(lines: Sequence[Line], most: int | None) -> Iterator[Line]:
    yield from lines[:most]
    if most and len(lines) > most:
        yield Line(f"… and {count(len(lines) - most, 'more such line')}, which `plan --unfold` shows.", "note")


def _copies(copies: Sequence[Copy], unfold: bool) -> Iterator[Line]:
    failed_first = sorted(copies, key=lambda copy: not copy["error"])
    for alike in grouped(failed_first, lambda copy: (copy["output"], copy["done"], copy["error"])).values():
        is_folded = len(alike) > UNFOLDED and not unfold
        for copy in alike[:1] if is_folded else alike:
            what = f"{copy['output']} of {copy['job']} → {copy['target']}"
            if is_folded:
                what += f", and {copy['output']} of {len(alike) - 1:,} more"
            if copy["error"]:
                yield Line(f"Not published, and each pass tries again: {what}: {copy['error']}", "warning")
            else:
                yield Line(f"{'Published' if copy['done'] else 'To publish'}: {what}", "note")


def _held(held: Sequence[Held], unfold: bool) -> Iterator[Line]:
    """With `each`, every point of a matrix waits for another job. One of them then stands as an example."""
    rest: list[Held] = []
    for (state, manifest), points in grouped(held, lambda each: (each["state"], each["manifest"])).items():
        if unfold or len({each["reason"] for each in points}) <= UNFOLDED:
            rest += points
        else:
            example = f"such as {_name(points[0])}: {points[0]['reason']}"
            yield Line(f"{state.capitalize()}: {manifest} ({len(points):,} points), {example}", "note")
    for (state, reason), alike in grouped(rest, lambda each: (each["state"], each["reason"])).items():
        yield Line(f"{state.capitalize()}: {_names(list(map(_name, alike)), unfold)}: {reason}", "note")
    if others := [with_indices(each["job"], each["other_indices"]) for each in rest if each["other_indices"]]:
        yield Line(f"Held back for other reasons: {_names(others, unfold)}", "note")


def _name(held: Held) -> str:
    return with_indices(held["job"], held["indices"])


def _outdated(document: PlanDocument, unfold: bool) -> Iterator[Line]:
    reasons = document["outdated_reasons"]
    by_reason = grouped(document["outdated"], reasons.__getitem__)
    most_common = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    shown = len(most_common)
    if shown > UNFOLDED and not unfold:
        shown = sum(len(jobs) > 1 for _, jobs in most_common[:UNFOLDED])
    notes = [f"{_names(jobs, unfold)}: {reason}" for reason, jobs in most_common[:shown]]
    if rest := [job for _, jobs in most_common[shown:] for job in jobs]:
        notes.append(f"{count(len(rest), 'job')} with reasons of their own, such as {rest[0]}: {reasons[rest[0]]}")
    if notes:
        notes[-1] += f"; `reconciler retry --latest` runs {'it' if len(reasons) == 1 else 'them'} again"
    return (Line(f"Outdated: {note}", "note") for note in notes)


def _names(jobs: Sequence[str], unfold: bool) -> str:
    return listed(jobs, len(jobs) if unfold else 1)
