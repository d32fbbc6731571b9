"""The plan as a comment on a pull request: the summary in the open, and the rest folded."""

import re
from collections.abc import Iterable, Sequence

from reconciler.views import escape, plan_entries, plan_notes
from reconciler.views.lines import Line, shorten
from reconciler.views.plan_actions import Action, status_of, verb_of
from reconciler.views.plan_document import PlanDocument
from reconciler.views.plan_folding import Group, fold
from reconciler.views.plan_remarks import Repeated, repeated
from reconciler.views.plan_summary import SYMBOLS, outcome, price, summary

LIMIT = 60_000
"""In bytes. GitHub takes 65,536 characters in a comment, and whoever posts this may add a few."""

_MOST_DESTRUCTIVE_FIRST = ("cancel", "replace", "rerun", "update", "resubmit", "submit")
_MARKS = {
    **dict.fromkeys(("submit", "resubmit", "added"), "+"),
    **dict.fromkeys(("cancel", "removed", "fault"), "-"),
    **dict.fromkeys(("replace", "rerun", "update"), "!"),
}
_ENTRY_LINES = 80


def plan_markdown(document: PlanDocument, applied: bool = False, unfold: bool = False) -> str:
    """What does not fit is left out from the end, where the most harmless actions are."""
    commit = f" at {document['commit'][:10]}" if document["commit"] else ""
    against = f", against {_abbreviated(document['against'])}" if "against" in document else ""
    headline = outcome(document) if applied else summary(document)
    parts = [f"### {escape.markdown(shorten(document['project'] + commit + against, 200))}"]
    parts.append(f"**{headline}** {'' if applied else price(document['cost'])}".strip())
    groups = fold(document["actions"], unfold)
    said_once = repeated(groups)
    notes = sorted(plan_notes.notes(document, said_once, unfold), key=lambda note: note.kind != "fault")
    quoted = _within((f"> {escape.markdown(shorten(note.text, 600))}" for note in notes), LIMIT // 5)
    parts += quoted
    if len(quoted) < len(notes):
        parts.append(f"> … and {len(notes) - len(quoted):,} more notes.")

    several = len({action["cluster"] for action in document["actions"]}) > 1
    for verb in _MOST_DESTRUCTIVE_FIRST:
        if some := [group for group in groups if verb_of(group[0]) == verb]:
            room = LIMIT - 1500 - sum(len(part.encode()) + 2 for part in parts)
            parts.append(_section(verb, some, said_once, several, room))
    return "\n\n".join(parts) + "\n"


def faults_markdown(heading: str, faults: Sequence[str]) -> str:
    """In place of a plan, when there can be none."""
    items = _within((f"- {escape.markdown(shorten(fault, 1500))}" for fault in faults), LIMIT - 1500)
    if left_out := len(faults) - len(items):
        items.append(f"- … and {left_out:,} more.")
    return "\n".join([f"### {escape.markdown(heading)}", "", *items, ""])


def _section(verb: str, groups: list[Group], said_once: Repeated, several: bool, room: int) -> str:
    groups.sort(key=lambda group: not _has_fault(group[0]))
    entries = _within(map(_entry, plan_entries.entries(groups, said_once, several)), room - 2500)
    body = [escape.fenced("\n\n".join(entries).split("\n"), "diff")] if entries else []
    if left_out := sum(map(len, groups[len(entries) :])):
        body.append(f"… and {left_out:,} more. `reconciler plan` lists them all.")
    opened = " open" if len(groups) <= 10 or verb in plan_entries.DESTRUCTIVE else ""
    title = f"<details{opened}><summary>{SYMBOLS[verb]} {sum(map(len, groups)):,} to {verb}</summary>"
    return "\n\n".join([title, *body, "</details>"])


def _entry(lines: list[Line]) -> str:
    if len(lines) > _ENTRY_LINES:  # What Slurm and the policy said comes last, and matters most.
        lines[_ENTRY_LINES - 10 : -10] = [Line("      …")]
    return "\n".join(map(_in_diff, lines))


def _in_diff(line: Line) -> str:
    """A diff's first column is what gives a line its colour, so the line's own sign moves there."""
    text = escape.line(shorten(line.text, 600))
    if line.kind in SYMBOLS:
        return f"{_MARKS[line.kind]} {text[4:]}"
    if line.kind in ("added", "removed"):
        text = text.replace(_MARKS[line.kind], " ", 1)
    return _MARKS.get(line.kind, " ") + text[3:]


def _has_fault(action: Action) -> bool:
    return bool(action.get("check", {}).get("fault")) or status_of(action) == "rejected"


def _abbreviated(ref: str) -> str:
    return ref[:10] if re.fullmatch("[0-9a-f]{40,64}", ref) else ref


def _within(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - len(text.encode()) - 2) < 0:
            break
        kept.append(text)
    return kept
