"""What Slurm said to a plan's actions. What it said to several entries alike is printed once, with a count."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from reconciler.views.grouping import grouped
from reconciler.views.lines import Line, count, listed
from reconciler.views.plan_actions import Action
from reconciler.views.plan_folding import Group, jobs_of


class Remark(NamedTuple):
    lead: str
    message: str
    kind: str


Repeated = Mapping[Remark, Sequence[Action]]

_LEADS = {
    "done": "Slurm says",
    "rejected": "rejected by Slurm",
    "declined": "Slurm would not change it in place",
    "unsure": "not confirmed, so the next pass looks again",
}
_ALONE = {"check": "check: it would be refused, or would never start", "Slurm says": "with a warning from Slurm"}
"""For a lead that says too little without its message."""


def remark_on(action: Action) -> Remark | None:
    if "check" in action and (fault := action["check"]["fault"]):
        return Remark("check", fault, "fault")
    result = action.get("result")
    if not result or (result["status"] == "done" and not result["message"]):
        return None
    kind = "fault" if result["status"] == "rejected" else "warning"
    return Remark(_LEADS.get(result["status"], "waiting"), result["message"], kind)


def repeated(groups: Sequence[Group]) -> Repeated:
    parts: dict[Remark, list[Group]] = {}
    for group in groups:
        for remark, some in grouped(group, remark_on).items():
            if remark:
                parts.setdefault(remark, []).append(some)
    return {remark: [action for some in many for action in some] for remark, many in parts.items() if len(many) > 1}


def beside(remark: Remark, action: Action, said_once: Repeated) -> Line:
    """The line in the action's own entry."""
    lead = remark.lead
    if action["action"] == "replace" and lead == _LEADS["rejected"]:
        lead += "; the job that it would replace goes on"
    if remark in said_once:
        return Line(_ALONE.get(lead, lead), remark.kind)
    return Line(f"{lead}: {remark.message}", remark.kind)


def notes(said_once: Repeated) -> Iterator[Line]:
    for remark, actions in said_once.items():
        jobs = jobs_of(actions)
        whose = f"{count(len(jobs), 'job')} ({listed(jobs, 3)})"
        yield Line(f"{remark.lead[0].upper()}{remark.lead[1:]}, for {whose}: {remark.message}", remark.kind)
