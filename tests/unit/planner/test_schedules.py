"""Whole passes over jobs that recur, through random edits, orders, outcomes, lost replies, crashes and lost time."""

from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from tests.support.paper import project_of, request_for
from tests.support.paper_machine import PaperMachine
from tests.support.paper_site import PaperSite, Source

picks = st.integers(0, 20)
ends = st.sampled_from(["COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "PREEMPTED", "CANCELLED"])


class Schedules(PaperMachine):
    def __init__(self):
        super().__init__(PaperSite())
        self.started, self.was_interfered_with = [], False
        self.manifests = {
            "ingest": {"run": "a", "schedule": "0 * * * *", "array": "0-1"},
            "report": {"run": "a", "needs": ["ingest"]},
        }

    @rule(name=st.sampled_from(["ingest", "report"]), run=st.sampled_from("ab"), wait=st.booleans())
    def edit_work(self, name, run, wait):
        self.was_interfered_with = True
        self.manifests[name] |= {"run": run, "on_change": "wait" if wait else "replace"}

    @rule(cron=st.sampled_from(["0 * * * *", "*/20 * * * *", "0 3 * * *"]))
    def edit_schedule(self, cron):
        self.manifests["ingest"]["schedule"] = cron

    @rule(seconds=st.sampled_from([5, 700, 4000, 90_000]))
    def time_passes(self, seconds):
        self.paper.now += seconds

    @rule(
        answer=st.sampled_from(["accepted"] * 4 + ["lost", "late", "refused", "limit"]),
        dies_at=st.none() | st.integers(1, 6),
        order=st.sampled_from(["reconcile"] * 5 + ["tend", "retry", "cancel"]),
        only=st.sampled_from([(), (), ("ingest",), ("report",)]),
    )
    def one_pass(self, answer="accepted", dies_at=None, order="reconcile", only=()):
        self.paper.now += 5
        self.was_interfered_with |= order == "cancel"
        self.make_pass(request_for(order, only), answer, dies_at)
        cut_short = any(state == "RUNNING" for _, state in self.paper.cancelled)
        assert not cut_short or self.was_interfered_with, "a run was ended for the next"

    @rule(pick=picks)
    def start(self, pick):
        ready = [entry for entry in self.paper.ready() if entry.attempt.scheduled <= self.paper.now]
        if ready and self.paper.start(entry := ready[pick % len(ready)]):
            attempt = entry.attempt
            earlier = [each for each in self.started if each.attempt.member == attempt.member]
            done = [(each.attempt.scheduled, each.attempt.version) for each in earlier if each.state == "COMPLETED"]
            assert attempt.scheduled, "it ran outside any slot"
            assert (attempt.scheduled, attempt.version) not in done, "a slot ran twice"
            assert all(each.attempt.scheduled <= attempt.scheduled for each in earlier), "it went back to an old slot"
            if attempt.job == "report":
                inputs = {each.attempt.task for each in self.runs_of("ingest", attempt.scheduled)}
                assert inputs == {0, 1}, "it ran without the results of its own slot"
            self.started.append(entry)

    @rule(pick=picks, state=ends)
    def something_ends(self, pick, state):
        self.end_one(pick, state)

    @rule(steps=st.lists(st.tuples(picks, ends), max_size=5))
    def hours_go_by(self, steps):
        for pick, state in steps:
            self.one_pass()
            self.paper.now += 1500
            self.start(pick)
            self.something_ends(pick, state)

    @invariant()
    def runs_never_overlap(self):
        assert len({entry.attempt.scheduled for entry in self.running()}) <= 1

    def teardown(self):
        """Left in peace, it comes to wait for a slot in the future, settles there, and runs that slot whole."""
        while self.paper.in_flight:
            self.a_lost_submission_turns_up()
        self.run_dry()
        (slot,) = {status.job.scheduled for status in self.plan().statuses}
        assert slot > self.paper.now
        self.paper.now = slot
        self.run_dry()
        assert self.runs_of("report", slot)

    def run_dry(self):
        for _ in range(20):
            self.one_pass()
            plan = self.plan()
            if not plan.actions and all(status.ahead for status in plan.statuses):
                return
            if any(status.state == "retrying" for status in plan.statuses):
                self.paper.now += plan.look_again
            for _ in range(4):
                self.start(0)
                self.something_ends(0, "COMPLETED")
        raise AssertionError("it never came to rest")

    def source(self):
        return Source(project_of(self.manifests))

    def runs_of(self, job, slot):
        return [entry for entry in self.completed() if (entry.attempt.job, entry.attempt.scheduled) == (job, slot)]


TestSchedules = Schedules.case(examples=40, steps=40)
