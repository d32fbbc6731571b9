"""The plan as a comment on a pull request: the summary in the open, and the rest folded."""

import re
from collections.abc import Iterable, Sequence

from reconciler.views import escape, plan_lines
from reconciler.views.plan_document import Action, PlanDocument
from reconciler.views.plan_lines import Line

LIMIT = 60_000
"""In bytes. GitHub takes 65,536 characters in a comment, and whoever posts this may add a few."""

_GRAVEST_FIRST = ("cancel", "replace", "rerun", "update", "resubmit", "submit")
_MARKS = {
    **dict.fromkeys(("submit", "resubmit", "added"), "+"),
    **dict.fromkeys(("cancel", "removed", "fault"), "-"),
    **dict.fromkeys(("replace", "rerun", "update"), "!"),
}
_ENTRY_LINES = 80


def plan_markdown(document: PlanDocument, applied: bool = False) -> str:
    """What does not fit is left out from the end, where the most harmless actions are."""
    commit = f" at {document['commit'][:10]}" if document["commit"] else ""
    against = f", against {_abbreviated(document['against'])}" if "against" in document else ""
    headline = plan_lines.outcome(document) if applied else plan_lines.summary(document)
    parts = [f"### {escape.markdown(plan_lines.shorten(document['project'] + commit + against, 200))}"]
    parts.append(f"**{headline}** {'' if applied else plan_lines.price(document['cost'])}".strip())
    notes = sorted(plan_lines.notes(document), key=lambda note: note.kind != "fault")
    quoted = _within((f"> {escape.markdown(plan_lines.shorten(note.text, 600))}" for note in notes), LIMIT // 5)
    parts += quoted + [f"> … and {len(notes) - len(quoted):,} more notes."] * (len(quoted) < len(notes))

    several = len({action["cluster"] for action in document["actions"]}) > 1
    for verb in _GRAVEST_FIRST:
        actions = [action for action in document["actions"] if plan_lines.verb_of(action) == verb]
        if actions:
            room = LIMIT - 1500 - sum(len(part.encode()) + 2 for part in parts)
            parts.append(_section(verb, actions, several, room))
    return "\n\n".join(parts) + "\n"


def faults_markdown(heading: str, faults: Sequence[str]) -> str:
    """In place of a plan, when there can be none."""
    items = _within((f"- {escape.markdown(plan_lines.shorten(fault, 1500))}" for fault in faults), LIMIT - 1500)
    rest = [f"- … and {len(faults) - len(items):,} more."] * (len(items) < len(faults))
    return "\n".join([f"### {escape.markdown(heading)}", "", *items, *rest, ""])


def _section(verb: str, actions: list[Action], several: bool, room: int) -> str:
    groups = plan_lines.fold(actions)
    groups.sort(key=lambda group: not _has_fault(group[0]))
    entries = _within(map(_entry, plan_lines.entries(groups, several)), room - 2500)
    body = [escape.fenced("\n\n".join(entries).split("\n"), "diff")] if entries else []
    if left_out := sum(map(len, groups[len(entries) :])):
        body.append(f"… and {left_out:,} more. `reconciler plan` lists them all.")
    opened = " open" if len(groups) <= 10 else ""
    title = f"<details{opened}><summary>{plan_lines.SYMBOLS[verb]} {len(actions):,} to {verb}</summary>"
    return "\n\n".join([title, *body, "</details>"])


def _entry(lines: list[Line]) -> str:
    if len(lines) > _ENTRY_LINES:  # What Slurm and the policy said comes last, and matters most.
        lines[_ENTRY_LINES - 10 : -10] = [Line("      …")]
    return "\n".join(map(_in_diff, lines))


def _in_diff(line: Line) -> str:
    """A diff's first column is what gives a line its colour, so the line's own sign moves there."""
    text = escape.line(plan_lines.shorten(line.text, 600))
    if line.kind in plan_lines.SYMBOLS:
        return f"{_MARKS[line.kind]} {text[4:]}"
    if line.kind in ("added", "removed"):
        text = text.replace(_MARKS[line.kind], " ", 1)
    return _MARKS.get(line.kind, " ") + text[3:]


def _has_fault(action: Action) -> bool:
    return bool(action.get("check", {}).get("fault")) or action.get("result", {}).get("status") == "rejected"


def _abbreviated(ref: str) -> str:
    return ref[:10] if re.fullmatch("[0-9a-f]{40,64}", ref) else ref


def _within(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - len(text.encode()) - 2) < 0:
            break
        kept.append(text)
    return kept
