"""What the wrapper adds to a job that does nothing."""

import time
from collections.abc import Callable, Iterator

from benchmarks.figures import Figure, alternating, ratio
from benchmarks.rig import Measure, Rig, fresh

POINTS = 300


def overhead(peers: str) -> Iterator[Figure]:
    seconds, plain = alternating(lambda: to_last_end(ours), lambda: to_last_end(array), times=3)
    yield ratio(f"{POINTS} empty points, from command to last end", seconds, "a plain `sbatch` array", plain, 1.4)


def ours(rig: Rig) -> Measure:
    (rig.project / "jobs/sweep.yaml").write_text(f"run: 'true'\npartition: batch\nmatrix: {{n: {[*range(POINTS)]}}}\n")
    return rig.reconciler("reconcile")


def array(rig: Rig) -> Measure:
    return rig.ssh(f"sbatch --partition=batch --array=1-{POINTS} --wrap=true")


def to_last_end(submit: Callable[[Rig], Measure]) -> Measure:
    """It counts only if every job completed."""
    with fresh(MinJobAge=300) as rig:
        started = time.perf_counter()
        measure = submit(rig)
        while rig.sandbox.run("squeue", "--noheader", "--format=%i").stdout:
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        rig.expect_queued(POINTS, states="COMPLETED")
        return Measure(seconds, measure.megabytes)
