"""A plan in one line, and its price."""

from collections import Counter

from reconciler.views.cost import Cost
from reconciler.views.lines import count
from reconciler.views.plan_actions import status_of, verb_of
from reconciler.views.plan_document import PlanDocument

SYMBOLS = {"submit": "+", "rerun": "!", "resubmit": "↻", "update": "~", "replace": "-/+", "cancel": "-"}

_DONE = {
    "submit": "submitted",
    "rerun": "submitted to run again",
    "resubmit": "resubmitted",
    "update": "updated",
    "replace": "replaced",
    "cancel": "cancelled",
}
_NOT_DONE = {"deferred": "waiting", "declined": "not updated", "unsure": "not confirmed"}


def summary(document: PlanDocument) -> str:
    if not document["actions"]:
        return _without_actions(document, applied=False)
    counts = Counter(map(verb_of, document["actions"]))
    return "Plan: " + ", ".join(f"{counts[verb]:,} to {verb}" for verb in SYMBOLS if counts[verb]) + "."


def outcome(document: PlanDocument) -> str:
    """The summary of a plan that has been carried out."""
    if not document["actions"]:
        return _without_actions(document, applied=True)
    counts = Counter[str]()
    for action in document["actions"]:
        status = status_of(action)
        counts[_DONE[verb_of(action)] if status == "done" else _NOT_DONE.get(status, status)] += 1
    return "Done: " + ", ".join(f"{number:,} {word}" for word, number in counts.items()) + "."


def _without_actions(document: PlanDocument, applied: bool) -> str:
    if document["unreachable"]:
        return "No changes that are known, as not every cluster answered."
    if copies := document["publish"]:
        outputs, done = count(len(copies), "output"), sum(copy["done"] for copy in copies)
        return "No changes to jobs. " + (f"{done:,} of {outputs} published." if applied else f"{outputs} to publish.")
    if "order" in document and not document["held"]:
        return f"No changes. There is nothing to {document['order']}."
    is_partial = "against" in document or "ledger_written" in document or any(document["selection"].values())
    if is_partial or document["held"] or document["outdated"]:
        return "No changes."
    return "No changes. The cluster matches the manifests."


def price(cost: Cost) -> str:
    sentences = []
    if asked := asked_hours(cost):
        sentences.append(f"Asks for up to {asked}.")
    if endless := cost["without_time_limit"]:
        sentences.append(f"Not priced: {count(endless, 'job')} with no time limit.")
    if lost := lost_hours(cost):
        sentences.append(f"Throws away {lost} already spent.")
    return " ".join(sentences)


def asked_hours(cost: Cost, suffix: str = "") -> str:
    if not (asked := _hours(cost["gpu_hours"], cost["cpu_hours"])):
        return ""
    if cost["worst_cpu_hours"] <= cost["cpu_hours"]:
        return asked + suffix
    worst = _hours(cost["worst_gpu_hours"], cost["worst_cpu_hours"])
    return f"{asked}{suffix}, or {worst} with all that `grow` allows"


def lost_hours(cost: Cost) -> str:
    return _hours(cost["lost_gpu_hours"], cost["lost_cpu_hours"])


def _hours(gpu: float, cpu: float) -> str:
    def amount(hours: float) -> str:
        return f"{hours:.1g}" if hours < 0.1 else f"{hours:,.1f}".removesuffix(".0")

    amounts = [(amount(hours), unit) for hours, unit in ((gpu, "GPU"), (cpu, "CPU")) if hours > 0]
    return " and ".join(f"{number} {unit}-hour{'s' * (number != '1')}" for number, unit in amounts)
