"""Slurm's ways to track a job's processes, which decide whom its signals reach."""

import pytest


@pytest.fixture(params=[pytest.param("usual", marks=pytest.mark.site), "pgid"])
def tracked(request, new_project, new_sandbox):
    """A project under each of them. The usual one is linuxproc on the sandbox, and cgroup on the site."""
    if request.param == "usual":
        return new_project(request.getfixturevalue("slurm"))
    return new_project(new_sandbox(settings={"ProctrackType": "proctrack/pgid"}))
