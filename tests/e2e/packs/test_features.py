"""What a job can do, a packed point can."""

import pytest

from tests.support import passes
from tests.support.packs import allocations, held, points, starts
from tests.support.project import HOLD, eventually

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("parallel", [1, 2])]

LEAVES_ITS_GROUP = """
    setsid -f sh -c 'echo $$ >>"$HERE/pids.$MATRIX_N"; exec sleep 600'
    timeout 600 sh -c 'echo $$ >>"$HERE/pids.$MATRIX_N"; exec sleep 600'
"""


def pack(size, parallel):
    return {"matrix": points(size), "pack": {"points": size, "parallel": parallel}}


def test_nothing_of_a_cancelled_point_lives_on(project, cli, parallel):
    def alive():
        pids = path.read_text().split() if (path := project.here / "pids.0").exists() else []
        return project.slurm.run("ps", "-o", "stat=", "-p", ",".join(pids)).stdout.replace("Z", "").count("S")

    project.job("sweep", f'if [ "$MATRIX_N" = 0 ]; then {LEAVES_ITS_GROUP} fi; {HOLD}', **pack(3, parallel))
    held(project, "sweep.n=0")
    eventually(lambda: alive() == 2)
    cli("cancel", "sweep.n=0", "--yes")
    project.await_start(f"sweep.n={parallel}")
    assert alive() == 0


def test_a_point_that_is_cancelled_while_it_prepares_does_no_work(project, cli, parallel):
    check = f'touch "$HERE/checking"; {HOLD}'
    project.job("sweep", node_check=check, **pack(2, parallel))
    passes.reconcile(project)
    eventually((project.here / "checking").exists)
    eventually(lambda: passes.states(project)["sweep.n=0"] == "running")
    cli("cancel", "sweep.n=0", "--yes")
    project.release()
    assert list(passes.finish(project).values()) == ["cancelled", "succeeded"]
    assert starts(project, "sweep", 2) == [0, 1]


@pytest.mark.parametrize("partition", ["grace", "batch"])
def test_a_point_that_saves_at_a_preemption_has_not_succeeded(project, parallel, partition):
    waits = "while :; do sleep 100 & wait; done"  # TERM may reach the sleep well before the shell.
    saves = f'trap \': >"$RECONCILER_STATE/saved"; exit 0\' USR1 TERM; touch "$HERE/ready"; {waits}'
    run = f'[ "$MATRIX_N" != 1 ] || [ -e "$RECONCILER_STATE/saved" ] || {{ {saves}; }}'
    project.job("sweep", run, checkpoint=True, time="10m", partition=partition, **pack(3, parallel))
    slurm_id = held(project, "sweep.n=1")
    eventually((project.here / "ready").exists)
    eventually(lambda: parallel == 1 or passes.states(project)["sweep.n=2"] == "succeeded")
    project.slurm.preempt(slurm_id)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert starts(project, "sweep", 3) == [1, 2, 1]


def test_a_revert_in_mid_pack_keeps_what_has_succeeded(project, cli, parallel):
    def declare(word):
        run = f'[ "$MATRIX_N" = 0 ] || {HOLD}; echo {word} >out'
        project.job("sweep", run, outputs={"out": "out"}, publish=published, **pack(4, parallel))
        project.job("sum", 'xargs cat <"$RECONCILER_LIST_SWEEP_OUT"', needs=["sweep"])

    published = {"out": f"{project.here}/results/${{{{ matrix.n }}}}"}
    for times, word in enumerate(("old", "new"), 1):
        declare(word)
        passes.reconcile(project)
        project.await_start(f"sweep.n={parallel}", times)
        eventually(lambda: passes.states(project)["sweep.n=0"] == "succeeded")
    declare("old")
    passes.reconcile(project)
    project.release()
    assert set(passes.finish(project).values()) == {"succeeded"}
    passes.reconcile(project)
    assert cli("logs", "sum").stdout == "old\n" * 4
    assert [path.read_text() for path in (project.here / "results").glob("[0-9]")] == ["old\n"] * 4
    assert len(project.starts("sweep.n=3")) == 1


def test_dependents_that_bear_a_failure_and_a_fold(project, cli, parallel):
    project.write("data/word", "shipped\n")
    run = '[ "$MATRIX_N" != 1 ] || [ -e "$HERE/mended" ]; cat data/word >out; echo "point $MATRIX_N"'
    keys = {"files": ["data/"], "copy_files": False, "outputs": {"out": "out"}, "retries": {"failed": 1}}
    project.job("sweep", run, **keys, **pack(4, parallel))
    count = 'xargs cat <"$RECONCILER_LIST_SWEEP_OUT" | grep -c shipped || true'
    project.job("some", count, needs=[{"job": "sweep", "only": "succeeded"}])
    project.job("any", count, needs=[{"job": "sweep", "allow_failed": True}])
    project.job("each", needs=[{"job": "sweep", "each": True, "allow_failed": True}], **pack(4, parallel))
    project.finish(expect=3)
    assert [cli("logs", name).stdout for name in ("some", "any")] == ["3\n"] * 2
    assert (starts(project, "sweep", 4), starts(project, "each", 4)) == ([1, 2, 1, 1], [1] * 4)

    assert cli.json("gc", "--yes")["folded"]
    assert cli("logs", "sweep.n=2").stdout == "point 2\n"
    assert passes.plan(project) == {}
    (project.here / "mended").touch()
    cli("retry", "sweep.n=1")
    project.finish(expect=None)
    assert (cli("logs", "some").stdout, starts(project, "sweep", 4)) == ("4\n", [1, 3, 1, 1])


def test_a_point_that_stalls_is_ended_alone(project, parallel):
    run = '[ "$MATRIX_N.$RECONCILER_ATTEMPT" != 1.1 ] || { trap "exit 0" TERM; sleep 600 & wait; }'
    project.job("sweep", run, watchdog="5s", **pack(3, parallel))
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert (starts(project, "sweep", 3), len(allocations(project))) == ([1, 2, 1], 2)
