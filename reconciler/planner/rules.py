"""The life cycle of a member, as one table: the first rule whose facts all hold says what a pass does, and why.

Whether that can be done now, given limits, secrets and the jobs that it needs, is for `admission` to say.
A `{word}` in a reason is filled in by `reasons`. docs/dev/rules.md is made from this table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from reconciler.planner.facts import Facts

Do = Literal["leave", "submit", "resubmit", "update", "replace", "replace_if_pending", "cancel"]

Carry = Literal["nothing", "work", "work and retries"]
"""What the next attempt takes over from the last: its work and files, and perhaps the retries that it has spent."""


@dataclass(slots=True)
class Rule:
    when: Mapping[str, tuple[object, ...]]
    """By the name of a fact, the values that it may have."""
    do: Do
    reason: str
    carry: Carry = "nothing"
    submits: bool = field(init=False)

    def __post_init__(self) -> None:
        self.submits = self.do in ("submit", "resubmit", "replace", "replace_if_pending")


def when(**facts: object) -> dict[str, tuple[object, ...]]:
    return {name: value if isinstance(value, tuple) else (value,) for name, value in facts.items()}


ALIVE = "queued", "running"
UNSUCCESSFUL = "retrying", "failed", "cancelled", "unknown"
ENDED = "succeeded", *UNSUCCESSFUL
LOST = {"state": "succeeded", "done": False, "lost": True}
QUEUED_AHEAD = {"state": "queued", "ahead": True, "begun": False, "done": False}
MAKING = "reconcile", "retry"
MENDED = "its files changed since it failed"
DONE_BEFORE = "this version has succeeded before"

RULES: Mapping[str, tuple[Rule, ...]] = {
    "Out of reach": (
        Rule(when(mode=""), "leave", "it is not selected"),
        Rule(when(frozen=True), "leave", "it is frozen"),
    ),
    "No longer declared": (
        Rule(when(removed=True, protected=False, mode=("reconcile", "cancel")), "cancel", "{removal}"),
        Rule(when(removed=True), "leave", "it is protected, or the pass ends no job"),
    ),
    "On a schedule": (
        Rule(
            when(mode=("reconcile", "tend"), state=ENDED, edited=True, rescheduled=True, done=False),
            "submit",
            "{occurrence}",
        ),
        Rule(
            when(mode="reconcile", state="queued", rescheduled=True, done=False, protected=False, begun=False),
            "replace_if_pending",
            "{occurrence}",
        ),
        Rule(
            when(mode="reconcile", **QUEUED_AHEAD, order="", edited=False, files_edited=True, protected=False),
            "replace_if_pending",
            "its files changed before its run was due",
        ),
    ),
    "A pass that only tends": (
        Rule(when(mode="tend", state="new", first=True), "submit", "{arrival}"),
        Rule(when(mode="tend", state=UNSUCCESSFUL, order="retry", edited=False), "resubmit", "{retried}", "work"),
        Rule(when(mode="tend", state="retrying", order="", outgrown=True), "resubmit", "{growth}", "work and retries"),
        Rule(when(mode="tend", state="retrying", order="", due=True), "resubmit", "{retry}", "work and retries"),
        Rule(when(mode="tend"), "leave", "the manifests may be out of date"),
    ),
    "A result that is lost": (
        Rule(when(**LOST, mode="cancel", protected=False), "cancel", "cancelled on request"),
        Rule(when(**LOST, mode=MAKING, order=("", "retry"), edited=False), "submit", "{loss}", "work"),
        Rule(when(**LOST, mode=MAKING, order=("", "retry"), on_change="keep"), "submit", "{loss}", "work"),
        Rule(when(**LOST, mode="retry", order=("", "retry")), "submit", "{edit}"),
    ),
    "An order to retry": (
        Rule(when(order="anew", state=ALIVE, protected=False), "replace", "{again}"),
        Rule(when(order="anew", state=ENDED), "submit", "{again}"),
        Rule(when(order="retry", state=UNSUCCESSFUL, edited=True), "submit", "{again}"),
        Rule(when(order="retry", mode="reconcile", state="failed", files_edited=True), "submit", MENDED),
        Rule(when(order="retry", state=UNSUCCESSFUL), "resubmit", "{retried}", "work"),
        Rule(when(mode="retry", state="new"), "submit", "{arrival}"),
        Rule(when(mode="retry"), "leave", "there is nothing to retry"),
    ),
    "Finished stays finished": (
        Rule(when(state="succeeded", done=True), "leave", "this version has succeeded"),
        Rule(when(state=("succeeded", "unknown"), on_change="keep"), "leave", "it keeps its old work"),
        Rule(when(state="cancelled", on_change="keep", begun=True), "leave", "it keeps its old work"),
    ),
    "An order to cancel": (
        Rule(when(mode="cancel", protected=True), "leave", "it is protected"),
        Rule(when(mode="cancel", state=("new", *ALIVE, "retrying")), "cancel", "cancelled on request"),
        # These three have ended, but a pass would run them again.
        Rule(when(mode="cancel", edited=True), "cancel", "cancelled on request"),
        Rule(when(mode="cancel", state="failed", files_edited=True), "cancel", "cancelled on request"),
        Rule(when(mode="cancel", state="failed", resources_edited=True), "cancel", "cancelled on request"),
        Rule(when(mode="cancel"), "leave", "it has ended"),
    ),
    "In the queue, with other work than the manifest's": (
        Rule(when(state=ALIVE, edited=True, protected=False, on_change="replace", done=True), "cancel", DONE_BEFORE),
        Rule(when(state=ALIVE, edited=True, protected=False, on_change="replace"), "replace", "{edit}"),
        Rule(when(state="queued", edited=True, protected=False, begun=False, done=True), "cancel", DONE_BEFORE),
        Rule(when(state="queued", edited=True, protected=False, begun=False), "replace_if_pending", "{edit}"),
    ),
    "In the queue": (
        Rule(when(state=ALIVE, resources_edited=True, service=True, protected=False), "replace", "resources changed"),
        Rule(when(state=ALIVE, edited=False, done=True), "leave", "it will find that its version has succeeded"),
        Rule(when(state="queued", adopted=True), "leave", "it was submitted by hand"),
        Rule(
            when(state="queued", regrouped=True, edited=False, protected=False),
            "replace_if_pending",
            "`pack` or `max_parallel` changed",
            "work and retries",
        ),
        Rule(when(state="queued", resources_edited=True, updatable=True), "update", "resources changed"),
        Rule(
            when(state="queued", resources_edited=True, edited=False, protected=False),
            "replace_if_pending",
            "resources changed, and Slurm cannot change them in place",
            "work and retries",
        ),
        Rule(when(state="queued", misplaced=True), "update", "the nodes to avoid changed"),
        Rule(when(state=ALIVE), "leave", "it goes on"),
    ),
    "Not in the queue": (
        Rule(when(state="new"), "submit", "{arrival}"),
        Rule(when(state="retrying", outgrown=True), "resubmit", "{growth}", "work and retries"),
        Rule(when(state="retrying", due=True), "resubmit", "{retry}", "work and retries"),
        Rule(when(state="retrying"), "leave", "it is backing off"),
        Rule(when(state=ENDED, edited=True), "submit", "{edit}"),
        Rule(when(state="failed", files_edited=True), "submit", MENDED),
        Rule(when(state="failed", resources_edited=True), "submit", "resources changed since it failed"),
        Rule(when(state=("succeeded", "failed", "cancelled")), "leave", "it has ended"),
        Rule(when(state="unknown"), "leave", "it may have done its work"),
    ),
}


@cache
def rule_for(facts: Facts) -> Rule:
    rules = (rule for section in RULES.values() for rule in section)
    return next(rule for rule in rules if all(getattr(facts, name) in values for name, values in rule.when.items()))
