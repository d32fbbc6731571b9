"""The soak's project, commit by commit."""

import shutil

from tests.support import passes
from tests.support.packs import points

WORK = """
member=$RECONCILER_JOB${TASK:+.$SLURM_ARRAY_TASK_ID} start=$$.$RANDOM
echo "$member $start $RECONCILER_ATTEMPT $SLURM_JOB_ID" >>"$HERE/started"
case $((RANDOM % 40)) in
    0) echo "$start hangs" >>"$HERE/faults"; sleep 600 ;;
    1) echo "$start transient-exits" >>"$HERE/faults"; exit 75 ;;
    2) echo "$start out-of-memory-exits" >>"$HERE/faults"; exit 42 ;;
esac
sleep $((RANDOM % 8 ? RANDOM % 3 : 12))
echo "$member" >>"$HERE/finished"
"""

ENDLESS = """
trap 'exit 0' TERM
while [ ${{ matrix.kind }} = endless ]; do echo still here; sleep 1; done
"""
"""Such a point keeps the others of its lane waiting until a pass ends it. Then it exits as if it had succeeded."""

HEALING = {
    "watchdog": "40s",
    "exit_codes": {75: "retry", 42: "oom"},
    "mem": "10M",
    "grow": {"mem": "10G"},
    "node_check": '((RANDOM % 100)) || { echo "- failed-node-checks" >>"$HERE/faults"; false; }',
}

AMNESIA = """#!/bin/bash
rm -f "${2%/*}"/{claim,record}."${SLURM_ARRAY_TASK_ID:-0}"
exec bash "$@"
"""
"""Goes before the real wrapper, so that every twin finds its attempt unclaimed."""

LANES = 3
_MOST_PLAIN = 40
_SURVIVORS = ("edited", "a", "b", "c")
"""The points of a disturbed pack that must succeed."""


class Workload:
    def __init__(self, project, store, break_claim):
        self.project, self.checkouts = project, []
        self.members, self.packed, self.cancelled = [], [], []
        self._parked, self._disturbed, cluster = [], None, {}
        if break_claim:
            (project.here / "amnesia").write_text(AMNESIA)
            cluster = passes.wrap(project, sbatch='exec "$real" "${@:1:$#-2}" "$HERE/amnesia" "${@: -2}"')
        # Three CPUs each, so that 42 run at a time.
        defaults = {"cpus_per_task": 3, "retries": {"preempted": "unlimited", "stalled": 10}, **HEALING}
        passes.use_store(project, store, cluster=cluster, defaults=defaults)

    def grow(self, count):
        """Commits so many more members. It replaces, updates and removes a queued job each, and points of a pack."""
        self._finish_stage()
        stage, goal = len(self.checkouts), len(self.members) + count
        if count >= 4 * len(_SURVIVORS):
            self._add_disturbed_pack(stage)
        left = goal - len(self.members)
        if share := (left - min(left // 4, _MOST_PLAIN)) // 5:
            self._add_arrays(stage, share)
            self._add_packs(stage, share)
        self._add_plain_jobs(stage, goal - len(self.members))
        self._commit()

    def close(self):
        self._finish_stage()
        self._commit()

    def doomed(self):
        """The point of the latest commit that a person is to cancel, if it has one."""
        return self._disturbed and f"{self._disturbed}.n=cancelled"

    def finished(self):
        return set(self.lines("finished"))

    def lines(self, name):
        path = self.project.here / name
        return path.read_text().splitlines() if path.exists() else []

    def _add_plain_jobs(self, stage, count):
        project, plain = self.project, [f"plain{stage}-{number}" for number in range(count)]
        for number, name in enumerate(plain[:-2]):
            needs = {"needs": [plain[number - 1]]} if number % 4 == 3 else {}
            project.job(name, WORK, partition=("spot", "batch")[number % 2], **needs)
        self._parked = plain[-2:]
        for name, work in zip(self._parked, (WORK, "exit 1"), strict=False):
            project.job(name, work, partition="parked")
        project.job(f"removed{stage}", partition="parked")
        self.members += plain

    def _add_arrays(self, stage, size):
        self.project.job(f"array{stage}", WORK, array=f"0-{size - 1}", partition="spot")
        self.project.job(f"sweep{stage}", WORK, matrix=points(size), partition="batch")
        self.members += [name for n in range(size) for name in (f"array{stage}.{n}", f"sweep{stage}.n={n}")]

    def _add_packs(self, stage, size):
        """Each kind is by turns cancelled and requeued when it is preempted."""
        project, (one, other) = self.project, ("spot", "batch")[:: 1 if stage % 2 else -1]
        lanes, after = {"points": 4 * LANES, "parallel": LANES}, [{"job": f"lanes{stage}", "each": True}]
        project.job(f"serial{stage}", WORK, array=f"0-{size - 1}", pack=5, time="10m", partition=one)
        project.job(f"lanes{stage}", WORK, matrix=points(size), pack=lanes, time="10m", partition=other)
        project.job(f"after{stage}", WORK, matrix=points(size), pack=4, needs=after, partition=one)
        self._count_packed(
            [name for n in range(size) for name in (f"serial{stage}.{n}", f"lanes{stage}.n={n}", f"after{stage}.n={n}")]
        )

    def _add_disturbed_pack(self, stage):
        name = f"disturbed{stage}"
        self._disturbed = name
        self._write_sheet(name, {"cancelled": "endless", "a": "work", "edited": "endless", "removed": "endless"})
        pack, sheet = {"points": 6, "parallel": 1 + stage % 2}, {"from": {"file": f"{name}.csv", "key": "n"}}
        self.project.job(name, ENDLESS + WORK, matrix=sheet, pack=pack, partition=("spot", "batch")[stage // 2 % 2])
        self._count_packed([f"{name}.n={point}" for point in _SURVIVORS])
        self.cancelled.append(self.doomed())

    def _write_sheet(self, name, kinds):
        rows = kinds | {point: "work" for point in _SURVIVORS if point not in kinds}
        self.project.write(f"{name}.csv", "n,kind\n" + "".join(f"{point},{kind}\n" for point, kind in rows.items()))

    def _count_packed(self, members):
        self.members += members
        self.packed += members

    def _finish_stage(self):
        if self.checkouts:
            self.project.remove(f"removed{len(self.checkouts) - 1}")
        for name in self._parked:
            self.project.job(name, WORK, partition="batch")
        if self._disturbed:
            self._write_sheet(self._disturbed, {"cancelled": "endless"})
        self._disturbed = None

    def _commit(self):
        self.project.commit()
        folder = self.project.folder
        self.checkouts.append(shutil.copytree(folder, folder.with_name(f"commit{len(self.checkouts)}")))
