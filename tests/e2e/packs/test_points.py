"""Points that share an allocation keep their own state, log, resources and retries."""

import pytest

from tests.support import passes
from tests.support.packs import allocations, held, points, starts
from tests.support.project import HOLD, eventually

FAILS_ONCE = '[ "$MATRIX_N" != 2 ] || [ "$RECONCILER_ATTEMPT" = 2 ] || exit 7'


@pytest.mark.site
@pytest.mark.parametrize("pack", [4, pytest.param({"points": 4, "parallel": 2}, marks=pytest.mark.slow)])
def test_each_point_has_its_own_end_log_and_retry(project, cli, pack):
    run = f'echo "out $MATRIX_N $SLURM_ARRAY_TASK_ID"; echo "err $MATRIX_N" >&2; {FAILS_ONCE}; [ "$MATRIX_N" != 5 ]'
    project.job("sweep", run, matrix=points(7), pack=pack, time="5m", retries={"failed": 1})
    states = passes.finish(project)

    assert states == {f"sweep.n={n}": "failed" if n == 5 else "succeeded" for n in range(7)}
    assert starts(project, "sweep", 7) == [1, 1, 2, 1, 1, 2, 1]
    assert len({project.starts(name)[0] for name in states}) == 2
    assert cli("logs", "sweep.n=6").stdout == "out 6 \n"
    assert cli("logs", "sweep.n=6", "--stderr").stdout == "err 6\n"

    project.job("sweep", run, matrix=points(7), pack=2, time="5m", retries={"failed": 1})
    assert passes.plan(project) == {}


@pytest.mark.slow
def test_an_index_is_a_task_of_its_declared_array(project, cli):
    script = """
        #!/bin/bash
        #SBATCH --array=5000-5040:10 --error=%a.%2b.err
        echo $SLURM_ARRAY_TASK_{ID,COUNT,MIN,MAX,STEP} "${SLURM_RESTART_COUNT-none}"
        echo "$SLURM_ARRAY_TASK_ID" >&2
        [ "$SLURM_ARRAY_TASK_ID.$RECONCILER_ATTEMPT" != 5010.1 ]
    """
    project.write("scan.sbatch", script)
    project.job("scan", None, script="scan.sbatch", pack=3, retries={"failed": 1})
    assert "MaxArraySize" not in cli("plan", "--check").output
    assert passes.finish(project) == {"scan": "succeeded"}
    assert cli("logs", "scan", "--index", 5030).stdout == "5030 5 5000 5040 10 none\n"
    [log] = project.root.glob("*/*/work/scan/*/5040.00.err")
    assert log.read_text() == "5040\n"


@pytest.mark.slow
def test_points_that_log_by_job_id_to_one_folder_do_not_overwrite_each_other(project, cli):
    project.job("sweep", 'echo "$MATRIX_N"', matrix=points(3), pack=3, sbatch={"output": f"{project.here}/%j/out"})
    passes.finish(project)
    assert [cli("logs", f"sweep.n={n}").stdout for n in range(3)] == ["0\n", "1\n", "2\n"]


@pytest.mark.site
def test_points_side_by_side_have_their_own_cpus_and_gpus(project, on_site):
    cpus, run = 1 if on_site else 3, 'echo "$CUDA_VISIBLE_DEVICES $SLURM_CPUS_ON_NODE $SLURM_MEM_PER_NODE"'
    run = f'{{ {run}; echo "step $SLURM_STEP_ID"; }} >"$HERE/has.$MATRIX_N"\n{HOLD}'
    resources = {"gpus": 1, "cpus_per_task": cpus, "mem": "100M", "time": "10m"}
    project.job("sweep", run, matrix=points(3), pack={"points": 4, "parallel": 2}, **resources)
    passes.reconcile(project)
    eventually(lambda: all((path := project.here / f"has.{n}").exists() and "step" in path.read_text() for n in (0, 1)))

    [pack] = project.queue()
    asked = project.slurm.run("squeue", "-h", "-j", pack, "-o", "%C %m %l %D").stdout.split()
    assert asked == [str(2 * cpus), "200M", "21:00", "1"]
    first, second = ((project.here / f"has.{n}").read_text().split() for n in (0, 1))
    assert sorted([first[:3], second[:3]]) == [[gpu, str(cpus), "100"] for gpu in "01"]
    assert first[-1] != second[-1]
    assert list(passes.states(project).values()) == ["running", "running", "queued"]
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}


@pytest.mark.parametrize("parallel", [1, pytest.param(2, marks=[pytest.mark.slow, pytest.mark.site])])
def test_a_running_pack_goes_on_when_points_are_cancelled_or_edited(project, cli, parallel):
    def declare(values):
        run = f"trap 'exit 0' TERM; : ${{{{ matrix.value }}}}\n{HOLD}"
        project.write("points.csv", "n,value\n" + "".join(f"{n},{value}\n" for n, value in enumerate(values)))
        sheet = {"from": {"file": "points.csv", "key": "n"}}
        project.job("sweep", run, matrix=sheet, pack={"points": 6, "parallel": parallel})

    declare("aaaaaa")
    pack = held(project, "sweep.n=0")
    cli("cancel", "sweep.n=0", "sweep.n=3", "--yes")
    assert project.await_start("sweep.n=1") == project.await_start(f"sweep.n={parallel}") == pack

    declare("abaab")
    assert passes.reconcile(project) == {"sweep.n=1": "replace", "sweep.n=4": "replace", "sweep.n=5": "cancel"}
    assert passes.plan(project) == {}
    assert project.await_start("sweep.n=2") == pack != project.await_start("sweep.n=1", times=2)
    project.release()
    states = passes.finish(project)
    assert list(states.values()) == ["cancelled", "succeeded", "succeeded", "cancelled", "succeeded"]
    assert starts(project, "sweep", 6) == [1, 2, 1, 0, 1, 0]


@pytest.mark.slow
def test_a_queued_pack_is_replaced_for_new_resources_and_leaves_with_its_last_point(project, cli):
    project.job("sweep", matrix=points(4), partition="parked")
    passes.reconcile(project)
    for keys in ({}, {"mem": "1G"}):
        before = project.queue()
        project.job("sweep", matrix=points(4), pack=2, partition="parked", **keys)
        assert set(passes.reconcile(project).values()) == {"replace"}
        assert len(now := project.queue()) == 2 and now.keys().isdisjoint(before)
        assert passes.plan(project) == {}

    for n, left in enumerate((2, 1, 1, 0)):
        cli("cancel", f"sweep.n={n}", "--yes")
        assert len(project.queue()) == left
    assert set(passes.states(project).values()) == {"cancelled"}


@pytest.mark.slow
def test_a_pack_is_cut_to_fit_its_partition(project, cli):
    project.job("sweep", matrix=points(20), pack={"points": 20, "parallel": 4}, time="2-0", mem="500G")
    plan = cli("plan").output
    assert "gets `pack.parallel: 2`" in plan and "gets `pack.points: 6`" in plan
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert len(allocations(project)) == 4  # Two lanes fit in 1 TB, and three rounds in a week.


@pytest.mark.slow
def test_a_pack_is_one_job_to_the_limits(project):
    project.configure(limits={"max_active": 2})
    project.job("sweep", HOLD, matrix=points(8), pack=3)
    assert len(passes.reconcile(project)) == 6
    assert len(project.queue()) == 2 and passes.plan(project) == {}
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert len(allocations(project)) == 3


@pytest.mark.slow
def test_plan_suggests_packs_after_many_short_jobs(project, cli):
    project.job("sweep", matrix=points(30))
    assert "`pack" not in cli("plan").output
    passes.finish(project)
    assert "`pack: 30`" in cli("plan").output
    project.job("sweep", matrix=points(30), pack=30)
    assert "`pack" not in cli("plan").output
