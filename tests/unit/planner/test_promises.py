"""Whole passes, driven through random edits, orders, outcomes, lost replies and crashes."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from reconciler.manifests.faults import Faults
from reconciler.model.packages import digest_of
from reconciler.planner.needs import Versions
from reconciler.policy.hook import apply_policy
from reconciler.slurm.units import parse_memory
from tests.support.paper import project_of, request_for
from tests.support.paper_machine import PaperMachine
from tests.support.paper_site import VERDICTS, PaperSite, Source

SHAPES = {
    "prep": {"files": ["code"]},
    "train": {"needs": ["prep"]},
    "score": {"needs": ["train"], "matrix": {"n": [1, 2]}},
    "report": {"needs": [{"job": "prep", "allow_failed": True}]},
    "sweep": {"array": "0-1"},
}
POLICY = b"import time\ndef job_submit(job, uid):\n    job.comment = str(time.time_ns())\n    return 0\n"
"""It never answers the same twice."""
ORDERS = ["reconcile"] * 6 + ["tend", "retry", "retry-latest", "retry-force", "cancel"]
ORDERS += ["retry fresh", "retry-latest resume"]
ENDS = ("succeeded", "failed", "cancelled", "unknown")

names = st.sampled_from(list(SHAPES))
picks = st.integers(0, 50)


class Promises(PaperMachine):
    def __init__(self):
        super().__init__(PaperSite())
        self.manifests = {
            name: {"run": "a", "retries": {"failed": 2}, "mem": "1G", **shape} for name, shape in SHAPES.items()
        }
        self.removed, self.files, self.forced = set(), {"code": "a", "r.txt": "a"}, False
        self.ended_by_us = set()

    @initialize(max_active=st.sampled_from([None, None, 2, 3, 4]), has_policy=st.booleans(), grows=st.booleans())
    def configure(self, max_active, has_policy, grows):
        self.max_active, self.has_policy = max_active, has_policy
        for keys in self.manifests.values() if grows else ():
            keys["grow"] = {"mem": "5G"}

    # What people do.

    @rule(name=names, run=st.sampled_from("ab"), on_change=st.sampled_from(["replace", "wait", "keep"]))
    def edit_work(self, name, run, on_change):
        self.manifests[name] |= {"run": run, "on_change": on_change}

    @rule(name=names, key=st.sampled_from(["time", "gpus"]), value=st.sampled_from("12"))
    def edit_resources(self, name, key, value):
        self.manifests[name][key] = value

    @rule(name=names, mem=st.sampled_from(["1G", "2G"]), cap=st.sampled_from(["2G", "5G", None]))
    def edit_growth(self, name, mem, cap):
        self.manifests[name] |= {"mem": mem, "grow": {"mem": cap}}

    @rule(code=st.sampled_from("ab"), tracked=st.booleans())
    def edit_files(self, code, tracked):
        self.files["code"], self.manifests["prep"]["track_files"] = code, tracked

    @rule(name=names, wanted=st.sampled_from("ab"), build=st.sampled_from(["login", "job"]))
    def edit_packages(self, name, wanted, build):
        self.files["r.txt"], self.manifests[name]["packages"] = wanted, {"file": "r.txt", "build": build}

    @rule(name=names, key=st.sampled_from(["", "protect", "frozen"]))
    def guard_or_release(self, name, key):
        self.manifests[name] |= {"protect": key == "protect", "frozen": key == "frozen"}

    @rule(name=st.sampled_from(["score", "report", "sweep"]))
    def remove_or_restore(self, name):
        self.removed ^= {name}

    # Passes.

    @rule()
    def whole_pass(self):
        # Under a limit, the places of the jobs that one pass ends are filled by the next.
        for _ in range(2 if self.max_active else 1):
            self.one_pass()
        assert not self.plan().actions, "it did not settle"

    @rule(
        answer=st.sampled_from(["accepted"] * 3 + ["lost", "late", "refused", "limit"]),
        dies_at=st.none() | st.integers(1, 8),
        meanwhile=st.none() | picks,
        order=st.sampled_from(ORDERS),
        only=st.none() | st.sampled_from(["prep", "prep", "train"]),
    )
    def one_pass(self, answer="accepted", dies_at=None, meanwhile=None, order="reconcile", only=None):
        paper, request = self.paper, request_for(order, [only] if only else [])
        source, before, known = self.source(), self.live_members(), {each.ticket for each in paper.stored}
        paper.now += 1000
        self.forced |= order.startswith(("retry-latest", "retry-force"))
        self.make_pass(request, answer, dies_at, lambda: meanwhile is None or self.start(meanwhile))

        if self.max_active and self.live_members() - before:
            assert len(self.live_members()) <= self.max_active, "it queued a job past max_active"
        for entry in (each for each in paper.entries if each.attempt.ticket not in known):
            self.check_growth(entry)
        for entry, state in paper.cancelled:
            self.ended_by_us.add(entry)
            self.check_cancellation(entry, state, source.project, request)

    # What Slurm does.

    @rule(pick=picks)
    def start(self, pick):
        if (ready := self.paper.ready()) and self.paper.start(entry := ready[pick % len(ready)]):
            assert self.work_of(entry) not in map(self.work_of, self.completed()), "finished work ran again"
            self.check_needs(entry.attempt)
            self.check_packages(entry.attempt)

    @rule(pick=picks, state=st.sampled_from([*VERDICTS, "COMPLETED", "PENDING"]))
    def something_ends(self, pick, state):
        self.end_one(pick, state)

    @rule(ends=st.lists(st.tuples(picks, st.sampled_from([*VERDICTS, "COMPLETED", "COMPLETED"])), max_size=4))
    def hours_go_by(self, ends):
        """Without this, few histories would get far down the pipeline."""
        for pick, state in ends:
            self.one_pass()
            self.builds_end("ready")
            self.start(pick)
            self.something_ends(pick, state)

    @rule(state=st.sampled_from(["ready", "failed", "killed"]))
    def builds_end(self, state):
        self.paper.builder.end_builds(state)

    @rule(is_seen_at_a_glance=st.booleans())
    def a_purge(self, is_seen_at_a_glance):
        self.paper.builder.purge(is_seen_at_a_glance)

    @rule()
    def the_controller_forgets(self):
        for entry in self.paper.entries:
            entry.known = entry.live

    # What must hold.

    @invariant()
    def every_queued_job_has_a_place_to_run(self):
        assert all(self.paper.places(entry) for entry in self.paper.entries if entry.state == "PENDING")

    @invariant()
    def only_an_order_changes_the_state_folder(self):
        for history in self.paper.stored.attempts.values() if self.paper.stored else ():
            sent = [each for each in history if each.slurm_id and not each.is_void]
            for before, after in pairwise(sent):
                assert after.fresh == before.fresh or after.fresh > before.number, "it went back to an old state"

    def check_growth(self, entry):
        """It gets what is declared, or else twice what ran out, or what it had: never more than the cap."""
        attempt, keys = entry.attempt, self.manifests[entry.attempt.manifest]
        mem, declared = parse_memory(entry.options["mem"]), parse_memory(keys["mem"])
        cap = parse_memory(keys.get("grow", {}).get("mem") or keys["mem"])
        earlier = [each for each in self.paper.stored.attempts[attempt.member] if each.number < attempt.number]
        reached = [parse_memory(each.options["mem"]) << (each.outcome == "oom") for each in earlier]
        assert declared <= mem <= max(declared, min(cap, max(reached, default=0))), "it grew without cause"
        if "grows to" in attempt.why or (
            attempt.why.startswith("preempted") and earlier[-1].grown.get("mem") == keys["mem"]
        ):
            assert mem >= min(cap, reached[-1]), "it lost its growth"

    def check_needs(self, attempt):
        """It starts only after the very version that it was submitted for has succeeded or, if it may fail, ended."""
        if not (needs := SHAPES[attempt.manifest].get("needs")):
            return
        if attempt.manifest == "report":
            ended = [entry.attempt for entry in self.paper.entries if not entry.live and entry not in self.ended_by_us]
            ended += [each for each in self.paper.stored if each.stop == "cancelled"]
            parents = [each for each in ended if each.job == "prep"]
        else:
            parents = [entry.attempt for entry in self.completed() if entry.attempt.job == needs[0]]
        assert attempt.version in (version_after(parent, attempt) for parent in parents), "it ran ahead of its needs"

    def check_packages(self, attempt):
        """A resubmission has the packages that its work began with."""
        before = [
            each for each in self.paper.stored.attempts[attempt.member] if each.runs and each.token != attempt.token
        ]
        if attempt.spent and before:
            assert digest_of(attempt.packages) == digest_of(before[-1].packages), "its packages changed under it"

    def check_cancellation(self, entry, state, project, request):
        attempt, job = self.recorded(entry), next((j for j in project.jobs if j.name == entry.attempt.job), None)
        assert request.mode != "tend", "a pass that only tends ended a job"
        assert request.selection.holds(attempt.job, attempt.manifest, "main", {}), "it was not selected"
        assert not (job and job.handling.frozen), "it is frozen"
        if state == "RUNNING":
            assert not attempt.is_wanted, "it ran, and was not given up"

    def teardown(self):
        """Left in peace, every job comes to an end or is shown as stuck. Unguarded, none is stuck but for a failure."""
        if not hasattr(self, "max_active"):
            return
        while self.paper.in_flight:
            self.a_lost_submission_turns_up()
        for status in self.run_dry():
            is_stuck = status.state in ("blocked", "rejected") or status.stuck or status.behind
            assert status.state in ENDS or is_stuck or self.is_crowded_out(status)
        for keys in self.manifests.values():
            keys |= {"protect": False, "frozen": False}
        statuses = [status for status in self.run_dry() if status.job]
        if any(status.state in ENDS[1:] for status in statuses if status.manifest in ("prep", "train")):
            statuses = [status for status in statuses if status.manifest in ("prep", "sweep")]
        assert all(status.state in ENDS for status in statuses)

    def run_dry(self):
        """Makes passes and lets every job succeed, until nothing moves. Gives how the members stand then."""
        for _ in range(30):
            self.paper.now += 24 * 3600  # A build that failed is made again by then.
            self.whole_pass()
            if not (self.paper.ready() or self.running()) and self.paper.builder.are_all_over():
                return self.plan().statuses
            self.builds_end("ready")
            for _ in range(8):
                self.start(0)
                self.something_ends(0, "COMPLETED")
        raise AssertionError("it never came to rest")

    def is_crowded_out(self, status):
        """Jobs that may not be cancelled can take every place."""
        return "max_active" in status.reason and len(self.live_members()) >= self.max_active

    # Helpers.

    def source(self):
        declared = {name: keys for name, keys in self.manifests.items() if name not in self.removed}
        project = project_of(declared, self.files, limits={"max_active": self.max_active})
        if self.has_policy:
            jobs = apply_policy(project.jobs, POLICY, "policy.py", home=Path(), checkout=Path(), faults=Faults())
            project = replace(project, jobs=tuple(jobs))
        return Source(project)

    def live_members(self):
        return {entry.attempt.member for entry in self.paper.entries if entry.live}

    def recorded(self, entry):
        return next(each for each in self.paper.stored if each.ticket == entry.attempt.ticket)

    def work_of(self, entry):
        """Until a rerun is ordered, `prep` is the same work with the same manifest and files, whatever its edition."""
        attempt = entry.attempt
        if attempt.job == "prep" and not self.forced:
            return attempt.member, attempt.fingerprint[-16:], attempt.files
        return attempt.member, attempt.version


def version_after(parent, attempt):
    """The version that the attempt would have, had it been submitted for that parent."""
    jobs = {
        job.name: job for job in project_of({name: {"run": "a"} | SHAPES[name] for name in SHAPES}, {"code": ""}).jobs
    }
    versions = Versions(jobs)
    versions.note(parent.member, parent.version)
    return versions.declared(jobs[attempt.job]._replace(fingerprint=attempt.fingerprint), None)


TestPromises = Promises.case(examples=120, steps=40)
