"""Packs in a pipeline: a point starts only after what it needs, and a failure holds up only its own chain."""

import pytest

from tests.support import passes
from tests.support.packs import allocations, points, starts

pytestmark = pytest.mark.slow

OUTPUT = {"outputs": {"out": "out"}}


def chain(project, packs, first='echo "$MATRIX_N" >out'):
    project.job("a", first, matrix=points(6), **OUTPUT, **packs[0])
    for name, parent, keys in zip("bc", "ab", packs[1:], strict=True):
        run = f'grep -x "$MATRIX_N" "$RECONCILER_INPUT_{parent.upper()}_OUT" >out'
        project.job(name, run, matrix=points(6), needs=[{"job": parent, "each": True}], **OUTPUT, **keys)
    project.job("report", '[ "$(wc -l <"$RECONCILER_LIST_C_OUT")" = 6 ]', needs=["c"])
    project.job("tidy", needs=[{"job": "c", "allow_failed": True}])


def test_a_pipeline_of_packs_needs_no_second_pass_unless_something_fails(project):
    chain(project, [{"pack": 3}] * 3)
    passes.reconcile(project)
    assert len({slurm_id.partition("_")[0] for slurm_id in project.queue()}) <= 5
    project.await_empty_queue()
    assert set(passes.states(project).values()) == {"succeeded"}
    assert len(allocations(project)) == 8


@pytest.mark.parametrize("packs", [[{"pack": 3}] * 3, [{"pack": 4}, {}, {"pack": 6}], [{}, {"pack": 4}, {}]])
def test_a_failure_blocks_only_its_own_chain_until_it_is_retried(project, cli, packs):
    chain(project, packs, first='[ "$MATRIX_N" != 1 ] || [ -e "$HERE/mended" ]; echo "$MATRIX_N" >out')
    states = {name: job["state"] for name, job in project.finish(expect=3).items()}
    unfinished = {name: state for name, state in states.items() if state != "succeeded"}
    assert unfinished == {"a.n=1": "failed", "b.n=1": "blocked", "c.n=1": "blocked", "report": "blocked"}

    (project.here / "mended").touch()
    cli("retry", "a.n=1")
    assert {job["state"] for job in project.finish().values()} == {"succeeded"}
    assert [starts(project, name, 6) for name in "abc"] == [[1, 2, 1, 1, 1, 1], [1] * 6, [1] * 6]
    assert not project.queue()
