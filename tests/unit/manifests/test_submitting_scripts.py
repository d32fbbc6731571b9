"""A script that calls sbatch ends before its work does."""

import pytest


def warnings(project, line):
    project.write({"slurm/run.sh": f"#!/bin/bash\n{line}\n", "jobs/a.yaml": "script: slurm/run.sh"})
    return [str(each) for each in project.load().project.warnings if "submits" in str(each)]


@pytest.mark.parametrize(
    "line",
    [
        "sbatch $0",
        '[ -e done ] || sbatch --dependency=afterany:$SLURM_JOB_ID "${BASH_SOURCE[0]}"',
        "if true; then /usr/bin/sbatch ../slurm/run.sh; fi",
        """trap 'sbatch "$0"; exit' USR1""",
    ],
)
def test_itself(project, line):
    [warning] = warnings(project, line)
    assert "run.sh:2" in warning and "submits itself" in warning


def test_another_job(project):
    [warning] = warnings(project, "id=$(sbatch --parsable rerun.sh)")
    assert "submits another job" in warning


@pytest.mark.parametrize(
    "line", ["# sbatch run.sh", 'echo "Usage: sbatch $0 N"', "sbatch --wait next.sh", "x # sbatch $0"]
)
def test_no_submission_that_outlasts_it(project, line):
    assert not warnings(project, line)
