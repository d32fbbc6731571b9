"""The plan as a comment on a pull request: the summary in the open, and the rest folded."""

from collections.abc import Iterable

from reconciler.views import escape, plan_lines
from reconciler.views.plan_document import Action, PlanDocument
from reconciler.views.plan_lines import Line

LIMIT = 60_000
"""In bytes. GitHub takes 65,536 characters in a comment, and whoever posts this may add a few."""

_GRAVEST_FIRST = ("cancel", "replace", "update", "resubmit", "submit")
_MARKS = {"submit": "+", "resubmit": "+", "added": "+", "cancel": "-", "removed": "-", "replace": "!", "update": "!"}


def plan_markdown(document: PlanDocument, applied: bool = False) -> str:
    """What does not fit is left out from the end, where the most harmless actions are."""
    commit = f" at {document['commit'][:10]}" if document["commit"] else ""
    against = f", against {document['against']}" if "against" in document else ""
    headline = plan_lines.outcome(document) if applied else plan_lines.summary(document)
    parts = [f"### {escape.markdown(plan_lines.shorten(document['project'] + commit + against, 200))}"]
    parts.append(f"**{headline}** {plan_lines.price(document['cost'])}".strip())
    notes = sorted(plan_lines.notes(document), key=lambda note: note.kind != "fault")
    quoted = _within((f"> {escape.markdown(plan_lines.shorten(note.text, 600))}" for note in notes), LIMIT // 5)
    parts += quoted + [f"> … and {len(notes) - len(quoted):,} more notes."] * (len(quoted) < len(notes))

    several = len({action["cluster"] for action in document["actions"]}) > 1
    for verb in _GRAVEST_FIRST:
        actions = [action for action in document["actions"] if action["action"] == verb]
        if actions:
            room = LIMIT - 1500 - sum(len(part.encode()) + 2 for part in parts)
            parts.append(_section(verb, actions, several, room))
    return "\n\n".join(parts) + "\n"


def _section(verb: str, actions: list[Action], several: bool, room: int) -> str:
    groups = plan_lines.fold(actions)
    entries = _within(("\n".join(map(_in_diff, plan_lines.entry(group, several))) for group in groups), room - 2500)
    body = [escape.fenced("\n".join(entries).split("\n"), "diff")] if entries else []
    if left_out := sum(map(len, groups[len(entries) :])):
        body.append(f"… and {left_out:,} more. `reconciler plan` lists them all.")
    opened = " open" if len(groups) <= 10 else ""
    title = f"<details{opened}><summary>{plan_lines.SYMBOLS[verb]} {len(actions):,} to {verb}</summary>"
    return "\n\n".join([title, *body, "</details>"])


def _in_diff(line: Line) -> str:
    """A diff's first column is what gives a line its colour."""
    mark = "-" if line.kind == "fault" else _MARKS.get(line.kind, " ")
    return f"{mark} {escape.line(plan_lines.shorten(line.text, 600))}"


def _within(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if (room := room - len(text.encode()) - 2) < 0:
            break
        kept.append(text)
    return kept
