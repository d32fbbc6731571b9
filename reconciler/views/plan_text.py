"""The plan for a terminal."""

from collections.abc import Iterator

from reconciler.views import footprint, plan_lines
from reconciler.views.plan_document import PlanDocument
from reconciler.views.plan_lines import Line


def plan_text(document: PlanDocument, applied: bool = False) -> Iterator[Line]:
    several = len({action["cluster"] for action in document["actions"]}) > 1
    for lines in plan_lines.entries(plan_lines.fold(document["actions"]), several):
        yield from lines
        if not applied:
            yield Line("")
    if applied and document["actions"]:
        yield Line("")
    if notes := list(plan_lines.notes(document)):
        yield from (*notes, Line(""))
    yield Line(plan_lines.outcome(document) if applied else plan_lines.summary(document), "summary")
    if not applied and (price := plan_lines.price(document["cost"])):
        yield Line(price)
    if not applied and (space := footprint.sentence(document["footprint"])):
        yield Line(space)
