"""A controller that makes no passes never reads as `ok`."""

import pytest

from reconciler.model.controller import Installation, LastPass, Traces, folder_of
from reconciler.model.observation import Row, Survey
from reconciler.model.project import ClusterConfig
from reconciler.views.controller import controller_status
from tests.support.paper import LAYOUT

NOW, LATELY, LONG_AGO = 100_000, 99_900, 50_000


@pytest.mark.parametrize(
    ("jobs", "began", "exit_code", "state"),
    [
        ([], LATELY, 0, "dead"),
        (["PENDING"], LATELY, 0, "ok"),
        (["PENDING"], LONG_AGO, 0, "late"),
        (["PENDING", "PENDING"], LONG_AGO, None, "late"),  # One was preempted and requeued.
        (["RUNNING", "PENDING"], LATELY, None, "ok"),
        (["SUSPENDED", "PENDING"], LONG_AGO, None, "late"),
        (["PENDING"], LATELY, None, "failing"),
        (["PENDING"], NOW, None, "ok"),  # It began after the queue was read.
    ],
)
def test_how_it_stands(jobs, began, exit_code, state):
    rows = [Row(str(n), None, each, folder_of(LAYOUT), started=began) for n, each in enumerate(jobs, 1)]
    traces = Traces(Installation(every=600, time_limit=600), LastPass(ended=began - 600), began, exit_code)
    assert controller_status(traces, Survey(NOW, "me", LAYOUT, rows), ClusterConfig("main"))["state"] == state
