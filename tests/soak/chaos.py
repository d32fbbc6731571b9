"""What is done to the soak's jobs, and to the passes that look after them."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from reconciler.engine.observe import LEASE
from reconciler.errors import ReconcilerError
from tests.support import passes
from tests.support.passes import Pass

RACERS = 4
STAGES = 20
LEAST_STAGE = 50
"""Members that each commit adds."""
STALL = 120
"""Seconds without a finished job, after which what is left counts as lost."""


class Chaos:
    def __init__(self, workload, random):
        self._workload, self._project, self._random = workload, workload.project, random
        self._over, self._lock = threading.Event(), threading.Lock()
        self.counts = Counter({"passes": 0, "killed": 0, "held past their lease": 0})

    def run(self, jobs):
        workload, stage = self._workload, max(jobs // STAGES, LEAST_STAGE)
        with ThreadPoolExecutor(RACERS + 1) as pool:
            threads = []
            try:
                while left := jobs - len(workload.members):
                    workload.grow(min(left, stage))
                    # It is there before the racers, and wakes once they have sent its drafts: a batch of twins.
                    slow = Pass(workload.checkouts[-1], at=("before", "submit"), hold=True).wait()
                    threads = threads or [pool.submit(each) for each in (*[self._race] * RACERS, self._preempt)]
                    self._wake(slow)
                    self._await(len(workload.members) - stage * 2 // 3)
                    self._cancel(workload.doomed())
                    print(f"{len(workload.finished())} of {jobs} have finished", flush=True)
                workload.close()
                self._await(jobs)
            finally:
                self._over.set()
        for thread in threads:
            thread.result()
        # Calm passes, as CI would go on making. The audit reports whatever they cannot bring to an end.
        with suppress(AssertionError):
            passes.finish(self._project)

    def _race(self):
        random = self._random
        took = 0
        # A pass over many jobs rests for longer, or the racers would leave the jobs no processor.
        while not self._over.wait(random.uniform(0.5, 4 + RACERS * took)):
            checkouts = self._workload.checkouts
            folder = random.choice(checkouts[-2:]) if random.random() < 0.3 else checkouts[-1]
            fate = random.choice(["lives", "dies at a step", "dies at a step", "dies at any time", "is slow"])
            at = random.choice(["before", "after"]), random.choice([*range(2, 10), "swap", "unpack", "submit", "each"])
            started = time.monotonic()
            racer = Pass(folder, at if fate in ("dies at a step", "is slow") else None, hold=fate == "is slow")
            if fate == "dies at any time":
                time.sleep(random.uniform(0, max(took, 1.5)))
                racer.kill()
            racer.wait()
            took = min(time.monotonic() - started, STALL / 10)
            self._wake(racer)

    def _cancel(self, point):
        """As a person would, who tries again if the command fails."""
        for _ in range(10 if point else 0):
            if (done := self._project.run("cancel", point, "--yes", expect=None)).returncode == 0:
                self.counts["points cancelled"] += 1
                return
            print(f"cancel failed: {done.stderr}", flush=True)

    def _wake(self, racer):
        if held := racer.is_held:
            time.sleep(LEASE + self._random.uniform(2, 5))
            racer.resume().wait()
        if racer.error and not any(words in racer.error for words in ("--allow-rollback", "Overtaken")):
            print(f"a pass failed: {racer.error}", flush=True)
        with self._lock:
            self.counts.update({"passes": 1, "killed": int(racer.was_killed), "held past their lease": int(held)})

    def _preempt(self):
        while not self._over.wait(self._random.uniform(1, 4)):
            if running := sorted(self._project.queue("RUNNING")):
                with suppress(ReconcilerError):  # It has ended by itself.
                    self._project.slurm.preempt(self._random.choice(running))

    def _release(self):
        """To preempt one job, the sandbox may hold others for a moment. What replaces one of those is held as well."""
        slurm = self._project.slurm
        for line in slurm.run("squeue", "--noheader", "--states=PENDING", "--format=%i %r").stdout.splitlines():
            if line.endswith(" JobHeldUser"):
                slurm.run("scontrol", "release", line.split()[0])
                self.counts["held replacements released"] += 1

    def _await(self, count):
        finished, moved = 0, time.monotonic()
        while finished < count and time.monotonic() - moved < STALL:
            time.sleep(1)
            if time.monotonic() - moved > STALL / 4:
                self._release()
            if finished < (finished := len(self._workload.finished())):
                moved = time.monotonic()
