"""Whole passes over jobs that recur, through random edits, orders, outcomes, lost replies, crashes and lapses of time.

SEED picks other histories, and EXAMPLES says how many.
"""

import itertools
import os
from contextlib import suppress
from types import SimpleNamespace

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from reconciler.engine.passes import preview, run_pass
from reconciler.model.request import Request
from tests.support.paper import project_of, request_for
from tests.support.paper_site import Killed, PaperSite

picks = st.integers(0, 20)
ends = st.sampled_from(["COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "PREEMPTED", "CANCELLED"])


@seed(int(os.environ.get("SEED", 1)))
class Schedules(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.paper, self.started, self.was_interfered_with = PaperSite(), [], False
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
        paper, writes = self.paper, itertools.count()

        def before_write():
            if next(writes) == dies_at:
                raise Killed

        paper.now += 5
        self.was_interfered_with |= order == "cancel"
        paper.answer, paper.before_write, paper.cancelled = answer, before_write, []
        with suppress(Killed):
            assert not run_pass(
                self.source(), {"main": paper.site}, request_for(order, only), {}, lambda *_: None
            ).failures
        cut_short = any(state == "RUNNING" for _, state in paper.cancelled)
        assert not cut_short or self.was_interfered_with, "a run was ended for the next"

    @precondition(lambda self: self.paper.in_flight)
    @rule()
    def a_lost_submission_turns_up(self):
        self.paper.entries += self.paper.in_flight.pop(0)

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
                inputs = {each.attempt.task for each in self.completed("ingest", attempt.scheduled)}
                assert inputs == {0, 1}, "it ran without the results of its own slot"
            self.started.append(entry)

    @rule(pick=picks, state=ends)
    def something_ends(self, pick, state):
        if running := self.running():
            self.paper.end(running[pick % len(running)], state)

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
        assert self.completed("report", slot)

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
        return SimpleNamespace(project=project_of(self.manifests), read=lambda file: b"")

    def plan(self):
        return preview(self.source(), {"main": self.paper.site}, Request(), {}).plans[0]

    def running(self):
        return [entry for entry in self.paper.entries if entry.state == "RUNNING"]

    def completed(self, job, slot):
        done = (entry for entry in self.paper.entries if entry.state == "COMPLETED")
        return [entry for entry in done if (entry.attempt.job, entry.attempt.scheduled) == (job, slot)]


TestSchedules = Schedules.TestCase
TestSchedules.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    stateful_step_count=40,
    deadline=None,
    database=None,
    phases=[Phase.generate, *([Phase.shrink] if "SHRINK" in os.environ else [])],
    suppress_health_check=list(HealthCheck),
)
