"""Which earlier attempt counts towards the restarts that saved nothing."""

import pytest

from reconciler.model.attempt import Attempt, Run
from reconciler.script.parts import for_wrapper
from tests.support.paper import LAYOUT, project_of


@pytest.mark.parametrize(("mem", "earlier"), [("2G", "first/0"), ("4G", "")])
def test_growth_begins_the_count_anew(mem, earlier):
    [job] = project_of({"a": {"run": "a", "checkpoint": {"path": "model"}}}).jobs
    first = Attempt("a", None, "first", options={"mem": "2G"}, grown={"mem": "1G"}, runs=(Run(0, 1, "n1", "oom"),))
    second = first._replace(token="second", number=2, options={"mem": mem}, spent={"preempted": 1}, runs=())
    assert for_wrapper(job, second, [first, second], LAYOUT, {})["saves"][-1] == earlier
