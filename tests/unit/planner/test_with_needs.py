"""--with-needs selects all that the selected jobs need, and nothing else."""

from reconciler.model.request import Request, Selection
from reconciler.planner.events import Happenings
from reconciler.planner.selection import widened
from tests.support.paper import Paper, project_of


def each(job):
    return {"job": job, "each": True}


PIPELINE = {
    "index": {"run": "index"},
    "align": {"run": "align $MATRIX_S $MATRIX_L", "matrix": {"s": ["A", "B"], "l": [1, 2]}, "needs": ["index"]},
    "merge": {"run": "merge $MATRIX_S", "matrix": {"s": ["A", "B"]}, "needs": [each("align")], "labels": {"x": "y"}},
    "report": {"run": "report", "needs": ["merge"]},
    "other": {"run": "other", "needs": ["index"]},
}
ARRAYS = {
    "setup": {"run": "setup", "array": "0-1"},
    "first": {"run": "first", "array": "0-5", "needs": ["setup"]},
    "second": {"run": "second", "array": "0-3", "needs": [each("first")]},
    "third": {"run": "third", "array": "1-2", "needs": [each("second")]},
}


def planned(manifests, *names, labels=None, indices=()):
    project = project_of(manifests)
    selection = widened(Selection(names, labels or {}, with_needs=True), project.jobs, indices)
    request = Request(selection, "retry" if indices else "reconcile", indices=frozenset(indices))
    return Paper().plan(project, [], request=request), selection


def submitted(*args, **keys):
    plan, selection = planned(*args, **keys)
    members = {action.member for action in plan.actions}
    assert members <= {status.member for status in selection.of(plan)}
    return {job if task is None else f"{job}[{task}]" for job, task in members}


def test_a_point_brings_only_the_points_that_it_pairs_with():
    assert submitted(PIPELINE, "merge.s=B") == {"index", "align.l=1,s=B", "align.l=2,s=B", "merge.s=B"}


def test_what_is_needed_need_not_have_the_label():
    assert submitted(PIPELINE, labels={"x": "y"}) == submitted(PIPELINE) - {"report", "other"}


def test_an_array_brings_only_the_indices_that_it_pairs_with():
    paired = {f"{job}[{index}]" for job in ("first", "second", "third") for index in (1, 2)}
    assert submitted(ARRAYS, "third") == {"setup[0]", "setup[1]", *paired}
    assert submitted(ARRAYS, "third", "first") == submitted(ARRAYS) - {"second[0]", "second[3]"}


def test_an_index_narrows_the_named_jobs_and_not_what_they_need_whole():
    assert submitted(ARRAYS, "third", indices={2}) == {"setup[0]", "setup[1]", "first[2]", "second[2]", "third[2]"}


def test_what_is_waited_for_and_announced_is_just_what_was_added():
    plan, selection = planned(ARRAYS, "third")
    assert {status.member for status in selection.of(plan)} == {action.member for action in plan.actions}
    assert all(Happenings(plan, selection).is_selected(each.draft) for each in plan.submissions)
