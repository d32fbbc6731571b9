"""When `usage` suggests, and when it holds back."""

import pytest

from reconciler.commands.usage.measured import Measured, leading_to
from reconciler.commands.usage.sizing import size_up
from reconciler.model.attempt import Attempt, Run
from reconciler.model.observation import Used
from reconciler.model.plan import Status
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.forecast import Partition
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
    assert size_up("a", job, statuses, [Measured(DONE, Used(8 << 20, 1))], Capacity)["suggest"] == suggested


def suggestion(keys, earlier=(), capacity=Capacity):
    [job], last = project_of({"a": {"run": "a", **keys}}).jobs, DONE._replace(number=9)
    measured = Measured(last, Used(8 << 20, 1), earlier=leading_to(last, [*earlier, last]))
    found = size_up("a", job, [Status(("a", None), job, "succeeded", "", last)], [measured], capacity)
    return found["suggest"], found["notes"]


def cut_short(outcome, hours, **fields):
    return DONE._replace(outcome=outcome, runs=(Run(0, hours * 3600, "n1", outcome),), **fields)


@pytest.mark.parametrize(
    ("asked", "earlier", "suggested"),
    [
        ({"time": "1d"}, [cut_short("preempted", 5)], {"time": "9h"}),
        ({"time": "8h"}, [cut_short("preempted", 5), cut_short("preempted", 5)], {}),
        ({"time": "1d"}, [cut_short("failed", 5, version="older")], {"time": "1h30m"}),
        ({"time": "1d"}, [cut_short("preempted", 5), DONE], {"time": "1h30m"}),
        ({"time": "4h"}, [cut_short("timeout", 4, options={"time": "4:00:00"})], {"time": "6h"}),
        ({"mem": "16G"}, [cut_short("oom", 0, options={"mem": "16G"})], {"mem": "20G"}),
        ({"mem": "64G"}, [cut_short("oom", 0, options={"mem": "32G"}, files="leaky")], {"mem": "10G"}),
    ],
)
def test_the_attempts_before_a_success_count(asked, earlier, suggested):
    assert suggestion({"mem": "12G", "time": "80m"} | asked, earlier)[0] == suggested


@pytest.mark.parametrize(("option", "time"), [({"time-min": "4h"}, "4h"), ({"signal": "B:USR1@3600"}, "3h")])
def test_the_time_suits_the_job_s_other_options(option, time):
    assert suggestion({"mem": "12G", "time": "1d", "sbatch": option})[0] == {"time": time}


def test_nothing_is_suggested_that_the_site_would_not_run():
    site = Capacity({"short": Partition(max_seconds=3720, max_mem=9216)})
    found = suggestion({"mem": "8G", "time": "62m", "partition": "short"}, capacity=lambda: site)
    assert found == ({"mem": "9G"}, ["9G is the cap of partition short", "1h2m is the cap of partition short"])


def test_a_figure_above_the_request_is_explained_by_growth():
    [job] = project_of({"a": {"run": "a", "array": "0-1", "mem": "4G", "grow": {"mem": "64G"}}}).jobs
    grown = [DONE._replace(options={"mem": mem}, grown={"mem": "4G"}) for mem in ("16G", "8G")]
    statuses = [Status(("a", index), job, "succeeded", "", each) for index, each in enumerate(grown)]
    found = size_up("a", job, statuses, [Measured(each, Used(8 << 20, 1)) for each in grown], Capacity)
    assert (found["mem"], found["notes"]) == (4096, ["mem grew to 16G"])
