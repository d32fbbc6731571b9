"""What a plan says of one action's work and resources: those of a new job, or how they have changed."""

import difflib
from collections.abc import Iterator
from functools import lru_cache

from reconciler.views.lines import Line, count, listed, shorten
from reconciler.views.plan_actions import Action

Detail = tuple[str, tuple[Line, ...]]
"""What it is about, as in "points with other …", and its lines."""

_DIFF_LINES = 20
_WORK_LINES = 8
_FILES = 10


def work_and_changes(action: Action) -> Iterator[Detail]:
    """The digests of shipped files are shown only where their names are not known."""
    for change in action["changes"]:
        if action["changed_files"] and change["field"] == "content of files":
            yield "files", _files(action)
        else:
            yield f"changes to {change['field']}", _change(change["field"], change["before"], change["after"])
            if action["changed_files"] and change["field"] == "content of files and packages":
                yield "files", _files(action)
    if "result" not in action:
        yield from ((field, tuple(_work(field, text))) for field, text in action["work"].items())


def request(action: Action) -> Iterator[Detail]:
    """What a reviewer is asked to agree to, beyond the changed fields."""
    if action["work"] and action["resources"]:
        asked = (f"{name}={value}" if value else name for name, value in action["resources"].items())
        yield "resources", (Line(f"resources: {shorten(' '.join(asked), 300)}"),)
    if action["secrets"]:
        yield "secrets", (Line(f"secrets: {', '.join(action['secrets'])}", "warning"),)


def policy(action: Action) -> Iterator[Detail]:
    for edit in action["policy_edits"]:
        text = f"policy sets {edit['field']}: {_value(edit['before'])} → {_value(edit['after'])}"
        yield f"edits of {edit['field']} by the policy", (Line(text, "note"),)
    for message in action["policy_messages"]:
        yield "messages of the policy", (Line(f"policy says: {message}", "warning"),)


def _files(action: Action) -> tuple[Line, ...]:
    names = listed(action["changed_files"], _FILES)
    return () if action["reason"].endswith(f": {names}") else (Line(f"files that changed: {names}"),)


def _work(field: str, text: str) -> Iterator[Line]:
    lines = [shorten(line, 300) for line in text.splitlines()]
    if len(lines) < 2:
        yield Line(f"{field}: {''.join(lines)}")
        return
    yield Line(f"{field}:")
    for line in lines[:_WORK_LINES]:
        yield Line(f"    {line}")
    if len(lines) > _WORK_LINES:
        yield Line(f"    … and {count(len(lines) - _WORK_LINES, 'more line')}", "note")


def _is_short(text: str | None) -> bool:
    return text is None or ("\n" not in text.strip() and len(text) < 50)


@lru_cache(maxsize=64)
def _change(field: str, before: str | None, after: str | None) -> tuple[Line, ...]:
    if _is_short(before) and _is_short(after):
        return (Line(f"{field}: {_value(before)} → {_value(after)}"),)
    return Line(f"{field}:"), *_diff(before or "", after or "")


def _diff(before: str, after: str) -> Iterator[Line]:
    diff = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=1, lineterm=""))[3:]
    for text in diff[:_DIFF_LINES]:
        kind = {"+": "added", "-": "removed"}.get(text[0], "note")
        yield Line("  …" if text[0] == "@" else f"  {text[0]} {shorten(text[1:], 300)}", kind)
    if len(diff) > _DIFF_LINES:
        yield Line(f"  … and {count(len(diff) - _DIFF_LINES, 'more line')}", "note")


def _value(text: str | None) -> str:
    return "(unset)" if text is None else text.strip() or "(set)"
