"""The client's memory while a large file travels."""

import os
import time
from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.rig import RECONCILER, Measure, fresh

MEGABYTES = 1000
_MOST = 150


def transfers(peers: str) -> Iterator[Figure]:
    with fresh() as rig:
        with open(rig.project / "data", "wb") as file:
            for _ in range(MEGABYTES):
                file.write(os.urandom(1_000_000))
        idle = rig.reconciler("status").megabytes

        def figure(work: str, measure: Measure) -> Figure:
            result = f"{measure.megabytes:.0f} MB, and {idle:.0f} MB"
            return Figure(work, "`status` of an empty project", result, f"{_MOST} MB", measure.megabytes <= _MOST)

        (rig.project / "jobs/large.yaml").write_text("run: cat data\nfiles: data\npartition: batch\n")
        yield figure("client memory to ship 1 GB", rig.reconciler("reconcile"))
        while rig.sandbox.run("squeue", "--noheader").stdout:
            time.sleep(0.5)
        yield figure("client memory to `fetch` 1 GB", rig.reconciler("fetch", "large", "data", "--to", "back"))
        rig.measure(["cmp", "data", "back/data"])
        slowly = f"{RECONCILER} logs large | (sleep 10; cmp - data)"
        yield figure("client memory for `logs` of 1 GB, to a slow reader", rig.measure(["sh", "-c", slowly]))
