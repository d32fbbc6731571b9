"""Jobs that recur, on real Slurm."""

import time
from datetime import datetime

import pytest

from tests.support.project import eventually

RUN = (
    'echo "$RECONCILER_SCHEDULED $PWD $(date +%s)" >> "$HERE/runs.$RECONCILER_JOB"; echo "run of $RECONCILER_SCHEDULED"'
)


def runs(project, name):
    path = project.here / f"runs.{name}"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def moment(due):
    return datetime.fromisoformat(due).timestamp()


def test_a_run_is_queued_ahead_and_not_waited_for(project):
    project.job("yearly", RUN, schedule="30 2 1 1 *", timezone="Asia/Kolkata")
    project.job("after", f"""{RUN}; echo '{{"rows": 7}}' > m.json""", needs=["yearly"], metrics="m.json")
    job = project.finish()["yearly"]
    assert job["state"] == "queued" and job["schedule"]["next"].endswith("-12-31T21:00:00Z")
    begins = project.slurm.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-j", job["slurm_id"], "-o", "%S").stdout
    assert int(begins) == moment(job["schedule"]["next"])

    project.run("retry", "yearly", "--force")
    after = project.finish()["after"]
    assert (after["schedule"]["last_state"], after["schedule"]["next"]) == ("succeeded", job["schedule"]["next"])
    assert [due for due, *_ in runs(project, "yearly") + runs(project, "after")] == [after["schedule"]["last"]] * 2
    assert len(project.queue()) == 2
    assert [each["metrics"] for each in project.json("results")["jobs"]] == [{"rows": 7}]


@pytest.mark.slow
def test_racing_passes_run_each_occurrence_once_and_gc_takes_the_old_runs(project):
    project.job("tick", RUN, schedule="* * * * *")
    project.job("after", RUN, needs=["tick"])

    def race():
        racers = [project.start("reconcile") for _ in range(2)]
        assert not any("Traceback" in racer.communicate()[1] for racer in racers)
        time.sleep(5)
        return len(runs(project, "after")) >= 3

    eventually(race, seconds=400)
    project.job("tick", RUN, schedule="0 0 1 1 *")
    status = project.finish()
    occurrences, folders, starts = zip(*runs(project, "tick"), strict=True)
    assert len(set(occurrences)) == len(set(folders)) == len(occurrences) >= 3
    assert all(int(start) >= moment(due) for due, start in zip(occurrences, starts, strict=True))
    assert tuple(due for due, *_ in runs(project, "after")) == occurrences
    assert status["tick"]["schedule"]["last"] == occurrences[-1] and not status["tick"]["outdated"]
    assert f"last run {occurrences[-1]} succeeded; next run" in project.run("status").stdout
    assert project.run("logs", "tick").stdout == f"run of {occurrences[-1]}\n"

    project.run("gc", "--yes")
    assert [project.slurm.run("test", "-d", folder).returncode for folder in folders] == [1] * (
        len(occurrences) - 1
    ) + [0]


@pytest.mark.slow
def test_each_point_begins_at_its_own_occurrence(project):
    project.job("yearly", schedule="0 0 1 ${{ matrix.month }} *", matrix={"month": [3, 9]})
    for name, job in project.finish().items():
        shown = project.slurm.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-j", job["slurm_id"], "-o", "%S")
        assert time.gmtime(int(shown.stdout))[1:4] == (int(name[-1]), 1, 0)
