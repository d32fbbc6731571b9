"""`each` takes a few calls of sbatch, and still lets each sample go on by itself."""

import pytest

from tests.support import passes
from tests.support.project import HOLD


def pipeline(project, lanes, align="true", **keys):
    rows = (f"{sample},{lane}\n" for sample, count in enumerate(lanes) for lane in range(count))
    project.write("lanes.csv", "sample,lane\n" + "".join(rows))
    project.job("align", align, matrix={"from": {"file": "lanes.csv", "key": ["sample", "lane"]}}, **keys)
    for name, parent in (("merge", "align"), ("call", "merge")):
        matrix = {"from": {"job": parent, "key": ["sample"]}}
        project.job(name, matrix=matrix, needs=[{"job": parent, "each": True}])


def submissions(project):
    return len({slurm_id.partition("_")[0] for slurm_id in project.queue()})


@pytest.mark.parametrize(
    ("lanes", "calls"), [([2] * 200, 4), pytest.param([1, 3, 2, 2] * 50, 9, marks=pytest.mark.slow)]
)
def test_200_samples_in_three_stages(project, lanes, calls):
    pipeline(project, lanes, partition="parked")
    passes.reconcile(project)
    assert submissions(project) == calls
    assert passes.plan(project) == {}


@pytest.mark.slow
def test_a_sample_waits_for_all_its_lanes_and_for_no_other(project):
    late, broken = '"$MATRIX_SAMPLE.$MATRIX_LANE" = 1.1', '"$MATRIX_SAMPLE.$MATRIX_LANE.$RECONCILER_ATTEMPT" != 2.0.1'
    pipeline(project, [2, 2, 2, 1], f"if [ {late} ]; then {HOLD}; fi; [ {broken} ]", retries={"failed": 1})
    passes.reconcile(project)
    project.await_start("call.sample=0")
    project.await_start("call.sample=3")
    assert project.starts("merge.sample=1") == project.starts("merge.sample=2") == []
    project.release()
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
