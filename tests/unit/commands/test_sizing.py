"""When `usage` suggests, and when it holds back."""

import pytest

from reconciler.commands.usage.sizing import Measured, size_up
from reconciler.model.ledger import Attempt, Run
from reconciler.model.observation import Used
from reconciler.model.plan import Status
from tests.support.paper import project_of

DONE = Attempt("a", 0, "", outcome="succeeded", runs=(Run(0, 3600, "n[1-2]", "succeeded"),))
"""An hour on two nodes, which used 8 GiB of each."""


@pytest.mark.parametrize(
    ("keys", "other", "suggested"),
    [
        ({"mem": "64G", "time": "1d"}, ("succeeded", "succeeded"), {"mem": "10G", "time": "1h30m"}),
        ({"mem": "12G", "time": "80m"}, ("succeeded", "succeeded"), {}),
        ({"mem": "4G", "time": "62m"}, ("succeeded", "succeeded"), {"mem": "10G", "time": "1h30m"}),
        ({"mem_per_cpu": "8G", "ntasks": 8, "checkpoint": True}, ("succeeded", "succeeded"), {"mem_per_cpu": "2560M"}),
        ({"mem": "64G", "time": "1d"}, ("running", ""), {}),
        ({"mem": "64G", "time": "1d"}, ("failed", "oom"), {"time": "1h30m"}),
        ({"mem": "64G", "time": "1d"}, ("failed", "timeout"), {"mem": "10G"}),
    ],
)
def test_suggestions(keys, other, suggested):
    [job], (state, outcome) = project_of({"a": {"run": "a", "array": "0-1", **keys}}).jobs, other
    statuses = [
        Status(("a", 0), job, "succeeded", "", DONE),
        Status(("a", 1), job, state, "", DONE._replace(outcome=outcome)),
    ]
    assert size_up("a", job, statuses, [Measured(DONE, Used(8 << 20, 1))])["suggest"] == suggested
