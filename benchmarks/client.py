"""What the client itself uses: the processor for a large `status`, and memory in a long watch."""

import compileall
import os
import subprocess
import time
from collections.abc import Iterator

import psutil

from benchmarks.figures import Figure, ratio
from benchmarks.rig import RECONCILER, Rig, fresh
from tests.support.release import unpack_release

WARM, LONG = 300, 1500
"""Passes of a watch."""


def status(peers: str) -> Iterator[Figure]:
    with fresh() as rig:
        rig.matrix(100_000)
        rig.reconciler("reconcile")
        rig.expect_queued(100_000)
        rig.reconciler("reconcile")
        compileall.compile_dir(release := unpack_release(rig.folder), quiet=1)
        released = ["env", f"PYTHONPATH={release}", RECONCILER, "status"]
        runs = [(rig.reconciler("status").cpu_seconds, rig.measure(released).cpu_seconds) for _ in range(3)]
        ours, theirs = map(min, zip(*runs, strict=True))
        yield ratio("`status` of 100,000 points, by CPU time", ours, "the first release", theirs, 0.5)


def watch(peers: str) -> Iterator[Figure]:
    with fresh() as rig:
        rig.unlike_jobs(20)
        rig.configure(login_setup=rig.counting_setup())
        command = [RECONCILER, "reconcile", "--watch", "--interval", "0.05"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(command, cwd=rig.project, env=os.environ | rig.sandbox.env, **quiet) as process:
            try:
                warm, late = _megabytes_after(WARM, rig, process), _megabytes_after(LONG - WARM, rig, process)
            finally:
                process.terminate()
        rig.expect_queued(20)
    result = f"{late / warm:.3g}× ({late:.1f} MB, {warm:.1f} MB)"
    yield Figure(
        f"a watch's memory after {LONG:,} passes", f"itself after {WARM}", result, "1.03×", late <= 1.03 * warm
    )


def _megabytes_after(passes: int, rig: Rig, process: psutil.Popen) -> float:
    """Each pass asks for the queue once. Pages of files are left out: the kernel may drop them, and so hide a leak."""
    while passes > 0 and process.poll() is None:
        time.sleep(0.5)
        passes -= rig.calls().count("squeue")
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 2**20
