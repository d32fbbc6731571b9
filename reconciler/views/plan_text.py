"""The plan for a terminal."""

from collections.abc import Iterator

from reconciler.views import footprint, plan_summary
from reconciler.views.lines import Line
from reconciler.views.plan_document import PlanDocument
from reconciler.views.plan_entries import entries
from reconciler.views.plan_folding import fold
from reconciler.views.plan_notes import notes
from reconciler.views.plan_remarks import repeated


def plan_text(document: PlanDocument, applied: bool = False, unfold: bool = False) -> Iterator[Line]:
    several = len({action["cluster"] for action in document["actions"]}) > 1
    groups = fold(document["actions"], unfold)
    said_once = repeated(groups)
    for lines in entries(groups, said_once, several):
        yield from lines
        if not applied:
            yield Line("")
    if applied and groups:
        yield Line("")
    if below := list(notes(document, said_once, unfold)):
        yield from (*below, Line(""))
    yield Line(plan_summary.outcome(document) if applied else plan_summary.summary(document), "summary")
    if not applied and (price := plan_summary.price(document["cost"])):
        yield Line(price)
    if not applied and (space := footprint.sentence(document["footprint"])):
        yield Line(space)
