from reconciler.views.status_entries import Signs, entries
from tests.support.paper import project_of
from tests.support.paper_site import PaperSite


def test_neighbours_in_a_sweep_have_the_entries_that_each_would_have_alone():
    paper, project = PaperSite(), project_of({"sweep": {"run": "a ${{ matrix.n }}", "matrix": {"n": list(range(8))}}})
    paper.reconcile(project)
    plan = paper.reconcile(project)
    statuses = list(plan.statuses)
    statuses[2] = statuses[2]._replace(attempt=statuses[2].attempt._replace(number=2))
    statuses[4] = statuses[4]._replace(row=statuses[4].row._replace(restarts=1))
    signs = Signs({}, {statuses[6].member}, {})
    together = entries(plan, statuses, signs)
    assert together == [entries(plan, [status], signs)[0] for status in statuses]
    assert together[0]["unpublished"] is not together[1]["unpublished"]
