"""The promises, for points that are in packs at one time and not at another, under random histories."""

import itertools

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, rule

from reconciler.planner.needs import Versions, members_of
from tests.support.paper import project_of, request_for
from tests.support.paper_machine import PaperMachine
from tests.support.paper_packs import PackedPaperSite
from tests.support.paper_site import VERDICTS, Source

pytestmark = pytest.mark.long

POINTS = 4
SHAPES = {
    "align": {"run": "${{ matrix.value }}", "matrix": {"from": {"file": "samples.csv", "key": "n"}}},
    "call": {"run": "$MATRIX_N", "matrix": {"from": {"job": "align"}}, "needs": [{"job": "align", "each": True}]},
    "report": {"run": "a", "needs": ["call"]},
    "tidy": {"run": "a", "needs": [{"job": "align", "allow_failed": True}]},
}
ORDERS = ["reconcile"] * 6 + ["tend", "retry", "retry-force", "cancel"]
ENDS = ("succeeded", "failed", "cancelled", "unknown")

matrices = st.sampled_from(["align", "call"])
packs = st.sampled_from([None, 2, 3, 4, {"points": 4, "parallel": 2}])
points = st.integers(0, POINTS - 1)
picks = st.integers(0, 50)


class PackedPromises(PaperMachine):
    def __init__(self):
        super().__init__(PackedPaperSite())
        self.manifests = {name: {"retries": {"failed": 1}, **shape} for name, shape in SHAPES.items()}
        self.values = ["a"] * POINTS

    @initialize(max_active=st.sampled_from([None, None, 2, 4]), align=packs, call=packs)
    def configure(self, max_active, align, call):
        self.max_active, self.manifests["align"]["pack"], self.manifests["call"]["pack"] = max_active, align, call

    # What people do.

    @rule(n=points, value=st.sampled_from("ab"), on_change=st.sampled_from(["replace", "wait"]))
    def edit_one_point(self, n, value, on_change):
        self.values[n], self.manifests["align"]["on_change"] = value, on_change

    @rule(name=matrices, pack=packs)
    def repack(self, name, pack):
        self.manifests[name]["pack"] = pack

    @rule(name=matrices, most=st.sampled_from([None, 1, 2]))
    def limit_parallel(self, name, most):
        self.manifests[name]["max_parallel"] = most

    @rule(name=matrices, time=st.sampled_from("12"), protect=st.booleans())
    def edit_resources_or_protect(self, name, time, protect):
        self.manifests[name] |= {"time": time, "protect": protect}

    # Passes.

    @rule()
    def whole_pass(self):
        """What one pass ends can make room, or fail the dependency of a pack, which only the next can see."""
        for _ in range(3):
            self.one_pass()
        assert not self.plan().actions, "it did not settle"

    @rule(
        answer=st.sampled_from(["accepted"] * 3 + ["lost", "late", "refused", "limit"]),
        dies_at=st.none() | st.integers(1, 8),
        meanwhile=st.none() | picks,
        order=st.sampled_from(ORDERS),
        only=st.none() | st.tuples(matrices, points).map("{0[0]}.n={0[1]}".format),
    )
    def one_pass(self, answer="accepted", dies_at=None, meanwhile=None, order="reconcile", only=None):
        request, before = request_for(order, [only] if only else []), self.live_jobs()
        self.paper.now += 1000
        self.make_pass(request, answer, dies_at, lambda: meanwhile is None or self.start(meanwhile))
        for entry, state in self.paper.cancelled:
            attempt = next(each for each in self.paper.stored if each.ticket == entry.attempt.ticket)
            assert state != "RUNNING" or not attempt.is_wanted, "it ran, and was not given up"
            is_twin = attempt.slurm_id != entry.slurm_id
            assert attempt.stop or attempt.outcome or is_twin, "it was cancelled with its pack"
        if self.max_active and not before and answer == "accepted":
            assert len(self.live_jobs()) <= self.max_active, "it queued a job past max_active"

    # What Slurm does.

    @rule(pick=picks)
    def start(self, pick):
        if (ready := self.paper.ready()) and self.paper.start(entry := ready[pick % len(ready)]):
            done = {(each.attempt.member, each.attempt.version) for each in self.completed()}
            assert (entry.attempt.member, entry.attempt.version) not in done, "finished work ran again"
            self.check_needs(entry.attempt)

    @rule(pick=picks, state=st.sampled_from([*VERDICTS, "COMPLETED", "PENDING"]))
    def something_ends(self, pick, state):
        self.end_one(pick, state)

    @rule(ends=st.lists(st.tuples(picks, st.sampled_from([*VERDICTS, *["COMPLETED"] * 4])), max_size=6))
    def hours_go_by(self, ends):
        self.one_pass()
        for pick, state in ends:
            self.start(pick)
            self.end_one(pick, state)

    @rule()
    def the_controller_forgets(self):
        for job in self.paper.jobs():
            job.known = job.live

    # What must hold.

    def check_needs(self, attempt):
        """It starts only after the very versions that it was submitted for have succeeded or, if allowed, ended."""
        jobs = {job.name: job for job in self.source().project.jobs}
        job = jobs[attempt.job]._replace(fingerprint=attempt.fingerprint)
        for need in job.needs:
            if need.allow_failed:
                ended = [each.attempt for each in self.paper.entries if each.restarts and not each.live]
                ended += [each for each in self.paper.stored if each.outcome not in ("", "displaced") or each.stop]
            else:
                ended = [entry.attempt for entry in self.completed()]
            members = members_of(need, None, jobs)
            choices = itertools.product(*({each.version for each in ended if each.member == m} for m in members))
            assert attempt.version in (version_of(job, jobs, members, each) for each in choices), "it ran too early"

    def teardown(self):
        """Left in peace, every job ends or is blocked by one that ended badly, and no pack is left behind."""
        if not hasattr(self, "max_active"):
            return
        while self.paper.in_flight:
            self.a_lost_submission_turns_up()
        for keys in self.manifests.values():
            keys["protect"] = False
        for _ in range(30):
            self.whole_pass()
            if not (self.paper.ready() or self.running()):
                break
            for _ in range(12):
                self.start(0)
                self.end_one(0, "COMPLETED")
        statuses = self.plan().statuses
        has_doubt = any(status.state == "unknown" for status in statuses)
        assert [each for each in statuses if each.state not in (*ENDS, "blocked") and not has_doubt] == []
        queued = {status.row.slurm_ref for status in statuses if status.row}
        assert self.live_jobs() <= queued, "a pack was left behind"

    # Helpers.

    def source(self):
        sheet = "n,value\n" + "".join(f"{n},{value}\n" for n, value in enumerate(self.values))
        return Source(project_of(self.manifests, {"samples.csv": sheet}, limits={"max_active": self.max_active}))

    def live_jobs(self):
        return {job.attempt._replace(slurm_id=job.slurm_id).slurm_ref for job in self.paper.jobs() if job.live}


def version_of(job, jobs, members, their_versions):
    versions = Versions(jobs)
    for member, version in zip(members, their_versions, strict=True):
        versions.note(member, version)
    return versions.declared(job, None)


TestPackedPromises = PackedPromises.case(examples=60, steps=30)
