"""The soak's project, commit by commit, and the count of what its jobs really did."""

import re
import shutil
from collections import Counter, defaultdict

from tests.support import passes

WORK = """
member=$RECONCILER_JOB${TASK:+.$SLURM_ARRAY_TASK_ID}
echo "$member $RECONCILER_ATTEMPT $SLURM_JOB_ID" >>"$HERE/started"
case $((RANDOM % 40)) in
    0) echo "$member hangs" >>"$HERE/faults"; sleep 600 ;;
    1) echo "$member transient-exits" >>"$HERE/faults"; exit 75 ;;
    2) echo "$member out-of-memory-exits" >>"$HERE/faults"; exit 42 ;;
esac
sleep $((RANDOM % 8 ? RANDOM % 3 : 12))
echo "$member" >>"$HERE/finished"
"""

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


class Workload:
    def __init__(self, project, store, break_claim):
        self.project, self.members, self.checkouts, self.counts = project, [], [], {}
        self._parked, cluster = [], {}
        if break_claim:
            (project.here / "amnesia").write_text(AMNESIA)
            cluster = passes.wrap(project, sbatch='exec "$real" "${@:1:$#-2}" "$HERE/amnesia" "${@: -2}"')
        # Four CPUs each, so that 32 run at a time.
        defaults = {"cpus_per_task": 4, "retries": {"preempted": "unlimited", "stalled": 10}, **HEALING}
        passes.use_store(project, store, cluster=cluster, defaults=defaults)

    def grow(self, count):
        """Commits so many more members, and replaces, updates and removes a queued job each."""
        project, stage = self.project, len(self.checkouts)
        self._finish_stage(stage - 1)
        share = count // 3
        plain = [f"plain{stage}-{number}" for number in range(count - 2 * share)]
        for number, name in enumerate(plain[:-2]):
            needs = {"needs": [plain[number - 1]]} if number % 4 == 3 else {}
            project.job(name, WORK, partition=("spot", "batch")[number % 2], **needs)
        self._parked = plain[-2:]
        for name, work in zip(self._parked, (WORK, "exit 1"), strict=False):
            project.job(name, work, partition="parked")
        project.job(f"removed{stage}", partition="parked")
        self.members += plain
        if share:
            project.job(f"array{stage}", WORK, array=f"0-{share - 1}", partition="spot")
            project.job(f"sweep{stage}", WORK, matrix={"n": list(range(share))}, partition="batch")
            self.members += [name for n in range(share) for name in (f"array{stage}.{n}", f"sweep{stage}.n={n}")]
        self._commit()

    def close(self):
        self._finish_stage(len(self.checkouts) - 1)
        self._commit()

    def finished(self):
        return set(self._lines("finished"))

    def audit(self):
        """The members for which each promise was broken, by the jobs' own word and the controller's log."""
        log = self.project.slurm.log("slurmctld").read_text(errors="replace")
        preempted = Counter(re.findall(r"preempted JobId=(?:\d+_\d+\()?(\d+)", log))
        starts = defaultdict(list)
        for member, attempt, slurm_id in map(str.split, self._lines("started")):
            starts[member].append((attempt, slurm_id))

        faults = [line.split() for line in self._lines("faults")]
        struck = Counter(member for member, _ in faults)

        def ran_twice(member, runs):
            """A member may start once more for each preemption and each fault, and an attempt under one id."""
            ids = {slurm_id for _, slurm_id in runs}
            return len(runs) > 1 + struck[member] + sum(preempted[each] for each in ids) or len(ids) > len(dict(runs))

        states = passes.states(self.project)
        twins = sum(path.read_text().count("does no work") for path in self.project.root.glob("*/*/logs/*/*.err"))
        self.counts = {"preemptions": preempted.total(), "twins that started and did no work": twins}
        self.counts |= Counter(fault.replace("-", " ") for _, fault in faults)
        return {
            "ran twice": {member for member, runs in starts.items() if ran_twice(member, runs)},
            "lost": set(self.members) - self.finished() | {name for name in states if states[name] != "succeeded"},
            "left behind": set(self.project.queue()),
        }

    def explain(self, slurm_id):
        """What Slurm knows of a job that was left behind, before the sandbox goes."""
        slurm, named = self.project.slurm, re.compile(rf"\b{slurm_id.partition('_')[0]}\b")
        logs = (slurm.log(daemon).read_text(errors="replace") for daemon in ("slurmctld", "n1", "n2"))
        lines = [line for log in logs for line in log.splitlines() if named.search(line.partition("] ")[2])]
        return "\n".join([slurm.run("scontrol", "show", "job", slurm_id).stdout, *lines[-60:]])

    def _finish_stage(self, stage):
        if stage >= 0:
            self.project.remove(f"removed{stage}")
            for name in self._parked:
                self.project.job(name, WORK, partition="batch")

    def _commit(self):
        self.project.commit()
        folder = self.project.folder
        self.checkouts.append(shutil.copytree(folder, folder.with_name(f"commit{len(self.checkouts)}")))

    def _lines(self, name):
        path = self.project.here / name
        return path.read_text().splitlines() if path.exists() else []
