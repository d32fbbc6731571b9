"""Writes the manual's tables of edits and rules from the planner. With --check, only says whether they are current."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reconciler.planner.facts import Facts
from reconciler.planner.rules import RULES, Rule, rule_for

TOP = Path(__file__).parents[1]
PAGES = ("docs/passes.md", "docs/dev/rules.md")
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

YES_OR_NO = {
    "removed": ("it is no longer declared", "it is declared"),
    "frozen": ("it is frozen", "it is not frozen"),
    "protected": ("it is protected", "it is not protected"),
    "service": ("it is a service", "it is no service"),
    "first": ("it has had no attempt", "it has had an attempt"),
    "edited": ("its work was edited", "its work is the same"),
    "files_edited": ("its files were edited", "its files are the same"),
    "resources_edited": ("its resources were edited", "its resources are the same"),
    "updatable": ("Slurm can change them in place", "Slurm cannot change them in place"),
    "done": ("the declared version has succeeded", "the declared version has not succeeded"),
    "begun": ("it has begun its work", "it has not begun its work"),
    "adopted": ("it was adopted", "it was not adopted"),
    "rescheduled": ("its attempt is of another occurrence", "its attempt is of this occurrence"),
    "ahead": ("its run is not due yet", "its run is due"),
    "regrouped": ("`pack` or `max_parallel` changed before its Slurm job started", "it is grouped as declared"),
    "due": ("its back-off is over", "it is backing off"),
    "lost": ("its outputs were overwritten, or are to be made again", "its outputs are not lost"),
    "outgrown": ("it ran out of memory or time, and can grow", "it cannot grow"),
    "misplaced": ("other nodes are to be avoided than Slurm was told", "it avoids the right nodes"),
}
ONE_OF = {"mode": "the mode is {}", "state": "it is {}", "on_change": "`on_change` is {}"}
SPECIAL = {
    ("mode", ""): "it is outside the selection",
    ("order", ""): "no retry was ordered",
    ("order", "retry"): "a retry was ordered",
    ("order", "anew"): "`retry --force` was ordered, or `--latest` while it is outdated",
}
DOES = {
    "leave": "nothing",
    "submit": "submit",
    "resubmit": "resubmit",
    "update": "update in place",
    "replace": "replace",
    "replace_if_pending": "replace, unless it starts first",
    "cancel": "cancel",
}
REASONS = {
    "{arrival}": "it is new, or declared again",
    "{edit}": "its work, its revision, an input or a job that it needs changed",
    "{loss}": "which output, and what became of it",
    "{occurrence}": "the run for that occurrence is next",
    "{again}": "run again on request",
    "{retried}": "retried on request",
    "{retry}": "how it ended, and which retry this is",
    "{growth}": "what ran out, and how much it gets now",
    "{removal}": "its manifest, point or index is gone, or it has moved",
}
STATES = "queued", "running", "succeeded", "failed", "cancelled"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (headings, ["---"] * len(headings), *rows))


def verdict(state: Any, **facts: Any) -> str:
    """What a plain pass does to a job with just these facts."""
    facts.setdefault("done", state == "succeeded" and not facts.get("edited"))
    rule = rule_for(Facts("reconcile", state, **facts))
    return "run again" if rule.do == "submit" else DOES[rule.do]


def edits() -> str:
    kinds: Mapping[str, Mapping[str, bool]] = {
        "work": {"edited": True},
        "work, back to a version that succeeded": {"edited": True, "done": True},
        "content of `files`": {"files_edited": True},
        "resources that Slurm can change in place": {"resources_edited": True, "updatable": True},
        "other resources": {"resources_edited": True},
        "handling": {},
    }
    rows = []
    for kind, facts in kinds.items():
        # Going back to a success makes a job that has ended `succeeded`.
        states = [state if state in STATES[:2] or "done" not in facts else "succeeded" for state in STATES]
        rows.append([kind, *(verdict(state, **facts) for state in states)])
    removed = [*(verdict(state, removed=True) for state in STATES[:2]), *["kept in history"] * 3]
    return table(["edit", *STATES], [*rows, ["manifest removed", *removed]])


def on_change() -> str:
    cases = {"queued": ("queued", False), "requeued": ("queued", True)} | {state: (state, True) for state in STATES[1:]}
    rows = (
        [f"`{value}`", *(verdict(state, edited=True, on_change=value, begun=begun) for state, begun in cases.values())]
        for value in ("replace", "wait", "keep")
    )
    return table(["`on_change`", *cases], rows)


def rules() -> str:
    rows = []
    for section, some in RULES.items():
        rows.append([f"**{section}**", "", ""])
        rows += [[conditions(rule), DOES[rule.do], REASONS.get(rule.reason, rule.reason)] for rule in some]
    return table(["when", "a pass does", "because"], rows)


def conditions(rule: Rule) -> str:
    return "; ".join(condition(name, values) for name, values in rule.when.items())


def condition(name: str, values: tuple[Any, ...]) -> str:
    if name in YES_OR_NO:
        return YES_OR_NO[name][0 if values == (True,) else 1]
    if all((name, value) in SPECIAL for value in values):
        return ", or ".join(SPECIAL[name, value] for value in values)
    *most, last = (f"`{value}`" for value in values)
    return ONE_OF[name].format(f"{', '.join(most)} or {last}" if most else last)


if __name__ == "__main__":
    tables = {"edits": edits, "on_change": on_change, "rules": rules}
    for page in PAGES:
        old = (TOP / page).read_text("utf-8")
        new = GENERATED.sub(lambda block: block[1] + tables[block[2]]() + block[3], old)
        if "--check" not in sys.argv:
            (TOP / page).write_text(new, "utf-8")
        elif new != old:
            sys.exit(f"{page} is out of date. Run `python scripts/passes_reference.py`.")
