"""`max_parallel` holds however a manifest's points travel."""

from itertools import accumulate

import pytest

from tests.support import passes
from tests.support.packs import points, starts
from tests.support.project import HOLD, eventually

pytestmark = pytest.mark.slow

OVERLAPS = 'echo 1 >>"$HERE/running"; sleep 2; echo -1 >>"$HERE/running"'


def most_at_once(project):
    return max(accumulate(map(int, (project.here / "running").read_text().split())))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"time": "1${{ matrix.n }}"},
        {"sbatch": {"output": "log"}},
        {"pack": 2},
        {"pack": {"points": 4, "parallel": 4}},
        {"array": "0-1%1"},
    ],
    ids=["one array", "unlike resources", "own logs", "packs", "lanes", "arrays"],
)
def test_one_pass_queues_them_all(project, keys):
    project.job("sweep", OVERLAPS, matrix=points(6), max_parallel=2, **keys)
    passes.reconcile(project)
    project.await_empty_queue()
    assert set(passes.states(project).values()) == {"succeeded"}
    assert most_at_once(project) == 2 or "array" in keys
    assert most_at_once(project) <= 2


def test_a_retry_is_not_one_more(project):
    run = f'[ "$MATRIX_N.$RECONCILER_ATTEMPT" != 0.1 ]; {OVERLAPS}'
    project.job("sweep", run, matrix=points(7), max_parallel=2, retries={"failed": 1})
    project.finish()
    assert most_at_once(project) == 2


def test_an_edit_reaches_the_points_that_have_not_started(project):
    run = f'[ "$MATRIX_N" = 0 ] || {{ {OVERLAPS}; }}; {HOLD}'
    project.job("sweep", run, matrix=points(7), max_parallel=1)
    passes.reconcile(project)
    project.await_start("sweep.n=0")
    project.job("sweep", run, matrix=points(7), max_parallel=3)
    assert list(passes.reconcile(project).values()) == ["replace"] * 6
    project.release()
    eventually(lambda: not project.queue())
    assert (most_at_once(project), starts(project, "sweep", 7)) == (3, [1] * 7)
