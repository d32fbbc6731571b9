"""What the soak's jobs really did, by their own word and the controller's log."""

import re
import shutil
import tempfile
from collections import Counter, defaultdict

from tests.soak.workload import LANES
from tests.support import passes


class Audit:
    def __init__(self, workload):
        self._workload, self._project = workload, workload.project
        log = self._project.slurm.log("slurmctld").read_text(errors="replace")
        self._preempted = Counter(re.findall(r"preempted JobId=(?:\d+_\d+\()?(\d+)", log))
        self._faults = [line.split() for line in workload.lines("faults")]

    def broken(self):
        """The members for which each promise was broken."""
        workload, states = self._workload, passes.states(self._project)
        wanted = dict.fromkeys(states, "succeeded") | dict.fromkeys(workload.cancelled, "cancelled")
        wrong = {name for name, state in wanted.items() if states.get(name) != state}
        return {
            "ran twice": self._ran_twice(),
            "lost": set(workload.members) - workload.finished() | wrong,
            "left behind": set(self._project.queue()),
        }

    def counts(self):
        twins = sum(path.read_text().count("does no work") for path in self._project.root.glob("*/*/logs/*/*.err"))
        return {
            "jobs in packs": len(self._workload.packed),
            "preemptions": self._preempted.total(),
            "twins that started and did no work": twins,
            **Counter(fault.replace("-", " ") for _, fault in self._faults),
        }

    def explain(self, slurm_id):
        """What Slurm knows of a job that was left behind, before the sandbox goes."""
        slurm, named = self._project.slurm, re.compile(rf"\b{slurm_id.partition('_')[0]}\b")
        logs = (slurm.log(daemon).read_text(errors="replace") for daemon in ("slurmctld", "n1", "n2"))
        lines = [line for log in logs for line in log.splitlines() if named.search(line.partition("] ")[2])]
        return "\n".join([slurm.run("scontrol", "show", "job", slurm_id).stdout, *lines[-60:]])

    def keep(self):
        """Copies the evidence to a folder that outlives the sandbox."""
        folder = tempfile.mkdtemp(prefix="reconciler-broken-")
        shutil.copytree(self._project.here, folder, symlinks=True, dirs_exist_ok=True)
        shutil.copy(self._project.slurm.log("slurmctld"), folder)
        return folder

    def _ran_twice(self):
        """An attempt has one Slurm id. Work starts again only after a fault, or once a lane for each preemption."""
        starts, repeated = defaultdict(list), defaultdict(list)
        for member, *start in map(str.split, self._workload.lines("started")):
            starts[member].append(start)
        struck, twice = {start for start, _ in self._faults}, set()
        for member, runs in starts.items():
            if len({(attempt, slurm_id) for _, attempt, slurm_id in runs}) > len({attempt for _, attempt, _ in runs}):
                twice.add(member)
            for start, _, slurm_id in runs[:-1]:
                if start not in struck:
                    repeated[slurm_id].append(member)
        for slurm_id, members in repeated.items():
            lanes = LANES if members[0].startswith(("lanes", "disturbed")) else 1
            preemptions = self._preempted[slurm_id]
            if len(members) > preemptions * lanes or max(Counter(members).values()) > preemptions:
                twice.update(members)
        return twice
