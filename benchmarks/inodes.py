"""What a project leaves on the cluster's file system, as a quota of files counts it."""

import time
from collections.abc import Iterator

from benchmarks.figures import Figure, count
from benchmarks.rig import Rig, fresh

POINTS = 100
PASSES = 16
"""Each writes the ledger three times, which comes to whole rounds of deleting its old versions."""


def inodes(peers: str) -> Iterator[Figure]:
    for work, keys, own, most in (
        ("a finished point", "run: echo done", 0, 3),
        ("a finished point, besides its one output", "run: echo done >out\noutputs: {out: out}", 1, 5),
    ):
        with fresh() as rig:
            finish(rig, "first", keys)  # This one also makes what all jobs share.
            before = used(rig)
            finish(rig, "second", keys)
            each = (used(rig) - before) / POINTS - own
            yield Figure(work, "", f"{each:.1f} inodes", str(most), each <= most)

    with fresh() as rig:
        rig.unlike_jobs(1)
        rig.matrix(2000)
        rig.reconciler("reconcile")
        before = used(rig)
        (rig.project / "jobs/sweep.yaml").unlink()
        rig.reconciler("reconcile")
        rig.expect_queued(1)
        yield count("removing 2,000 queued points", used(rig) - before, "inodes", 50)

    with fresh() as rig:
        counts = [passes_and_gc(rig, range(start, start + PASSES)) for start in (0, PASSES)]
        yield count(f"{PASSES} more passes that each run a job, and `gc`", counts[1] - counts[0], "inodes", 5)


def passes_and_gc(rig: Rig, revisions: range) -> int:
    for revision in revisions:
        (rig.project / "jobs/again.yaml").write_text(f"run: echo done\npartition: batch\nrevision: '{revision}'\n")
        settle(rig)
    rig.reconciler("gc", "--yes")
    return used(rig)


def finish(rig: Rig, name: str, keys: str) -> None:
    (rig.project / f"jobs/{name}.yaml").write_text(f"{keys}\npartition: batch\nmatrix: {{n: {[*range(POINTS)]}}}\n")
    settle(rig)


def settle(rig: Rig) -> None:
    rig.reconciler("reconcile")
    while rig.sandbox.run("squeue", "--noheader").stdout:
        time.sleep(0.5)
    rig.reconciler("reconcile", "--wait")


def used(rig: Rig) -> int:
    return len({path.lstat().st_ino for path in (rig.sandbox.home / ".reconciler").rglob("*")})
