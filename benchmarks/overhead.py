"""What the wrapper adds to a job that does nothing, and what a pack saves."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.figures import Figure, alternating, ratio
from benchmarks.rig import PEERS, Measure, Rig, fresh

POINTS, PACKED_POINTS, PACK = 300, 1000, 250
_ARRAY = "a plain `sbatch` array"

# HyperQueue's server listens on every address, so it gets a network of its own.
_OFFLINE = "unshare --map-root-user --net --uts sh -c 'hostname localhost && ip link set lo up && exec \"$@\"' sh"

# The least that a job with a claim, folders and a word from Slurm can run. It hears no signal, and keeps no record.
_BARE_SCRIPT = """#!/bin/bash
n=$SLURM_ARRAY_TASK_ID
ln bare.sh claim.$n
mkdir -p work/$n/version state/$n/revision succeeded/$n
bash -c true
squeue --local --jobs=$SLURM_JOB_ID >/dev/null
rmdir work/$n/version work/$n state/$n/revision state/$n
"""


def overhead(peers: str) -> Iterator[Figure]:
    seconds, plain = alternating(partial(ours, POINTS), partial(array, POINTS), times=3)
    yield ratio(f"{POINTS} empty points, from command to last end", seconds, _ARRAY, plain, 1.4)
    seconds, plain = alternating(partial(bare, POINTS), partial(array, POINTS), times=3)
    yield ratio("the same by a script of five commands, in place of reconciler", seconds, _ARRAY, plain)


def packed(peers: str) -> Iterator[Figure]:
    work = f"{PACKED_POINTS:,} empty points, packed, from command to last end"
    seconds, plain = alternating(partial(ours, PACKED_POINTS, PACK), partial(array, PACKED_POINTS), times=5)
    yield ratio(work, seconds, _ARRAY, plain, 0.5)
    if peers:
        yield ratio(work, seconds, "HyperQueue, with its start-up", hyperqueue(peers).seconds)


def ours(points: int, pack: int = 1) -> Measure:
    """A pack is COMPLETED only if all its points have succeeded."""
    with fresh(MinJobAge=300) as rig:
        manifest = {"run": "true", "partition": "batch", "matrix": {"n": [*range(points)]}, "pack": pack}
        (rig.project / "jobs/sweep.yaml").write_text(json.dumps(manifest))
        return to_last_end(rig, lambda: rig.reconciler("reconcile"), points // pack)


def array(points: int) -> Measure:
    with fresh(MinJobAge=300) as rig:
        return to_last_end(rig, lambda: rig.ssh(f"sbatch --partition=batch --array=1-{points} --wrap=true"), points)


def bare(points: int) -> Measure:
    with fresh(MinJobAge=300) as rig:
        (rig.sandbox.home / "bare.sh").write_text(_BARE_SCRIPT)
        return to_last_end(rig, lambda: rig.ssh(f"sbatch --partition=batch --array=1-{points} bare.sh"), points)


def hyperqueue(peers: str) -> Measure:
    """One job starts its server and a worker, which runs as many tasks at once as we have packs."""
    with fresh(MinJobAge=300) as rig:
        cpus = PACKED_POINTS // PACK
        script = f"#!/bin/sh\n{_OFFLINE} {peers} {PEERS} hyperqueue {PACKED_POINTS} {cpus}\n"
        (rig.sandbox.home / "hq.sh").write_text(script)
        return to_last_end(rig, lambda: rig.ssh(f"sbatch --partition=batch --cpus-per-task={cpus} hq.sh"), 1)


def to_last_end(rig: Rig, submit: Callable[[], Measure], jobs: int) -> Measure:
    """It counts only if every job completed."""
    started = time.perf_counter()
    measure = submit()
    while rig.sandbox.run("squeue", "--noheader", "--format=%i").stdout:
        time.sleep(0.1)
    seconds = time.perf_counter() - started
    rig.expect_queued(jobs, states="COMPLETED")
    return Measure(seconds, measure.megabytes)
