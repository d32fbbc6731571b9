"""Whole passes over jobs that recur, through random edits, orders, outcomes, lost replies, crashes and lost time."""

from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from reconciler.planner import upkeep
from tests.support.paper import project_of, request_for
from tests.support.paper_machine import PaperMachine
from tests.support.paper_site import PaperSite, Source

picks = st.integers(0, 20)
ends = st.sampled_from(["COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "PREEMPTED", "CANCELLED"])


class Deliveries(PaperSite):
    """A site with one file, /feed."""

    def __init__(self):
        super().__init__()
        files = SimpleNamespace(stamps=lambda paths: lambda: {"/feed": self.stamp}, entries=lambda paths: {})
        self.site, self.stamp = replace(self.site, files=files), "1 1"

    def deliver(self):
        self.stamp = f"1 {self.now}"

    def start(self, entry):
        """The wrapper starts no work on an input that has changed."""
        if (began := super().start(entry)) and set(entry.attempt.inputs.values()) - {f"{self.stamp} /feed"}:
            self.end(entry, "FAILED")
            return False
        return began


class Schedules(PaperMachine):
    def __init__(self):
        super().__init__(Deliveries())
        self.started, self.was_interfered_with, self.code = [], False, "a"
        self.manifests = {
            "ingest": {"run": "a", "schedule": "0 * * * *", "array": "0-1", "files": ["code"]},
            "report": {"run": "a", "needs": ["ingest"]},
        }

    @initialize(only=st.booleans(), has_input=st.booleans(), archive_at=st.sampled_from([1, 1000]))
    def configure(self, only, has_input, archive_at):
        self.only, self.has_input, self.archive_at = only, has_input, archive_at
        self.manifests["ingest"] |= {"inputs": {"feed": "/feed"}} if has_input else {}
        self.manifests["report"] |= {"needs": [{"job": "ingest", "only": "succeeded"}]} if only else {}

    @rule()
    def the_input_changes(self):
        self.was_interfered_with |= self.has_input
        self.paper.deliver()

    @rule(name=st.sampled_from(["ingest", "report"]), run=st.sampled_from("ab"), wait=st.booleans())
    def edit_work(self, name, run, wait):
        self.was_interfered_with = True
        self.manifests[name] |= {"run": run, "on_change": "wait" if wait else "replace"}

    @rule(code=st.sampled_from("ab"))
    def edit_files(self, code):
        self.code = code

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
        with patch.object(upkeep, "ARCHIVE_AT", self.archive_at):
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
            assert attempt.scheduled, "it ran outside any occurrence"
            assert (attempt.scheduled, attempt.version) not in done, "an occurrence ran twice"
            assert all(each.attempt.scheduled <= attempt.scheduled for each in earlier), (
                "it went back to an old occurrence"
            )
            if attempt.job == "report":
                inputs = {each.attempt.task for each in self.runs_of("ingest", attempt.scheduled)}
                assert inputs == {0, 1} or (inputs and self.only), "it ran without the results of its own occurrence"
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
        """Left in peace, it comes to wait for an occurrence in the future, settles there, and runs it whole."""
        if not hasattr(self, "only"):
            return
        while self.paper.in_flight:
            self.a_lost_submission_turns_up()
        self.run_dry()
        (due,) = {status.job.scheduled for status in self.plan().statuses}
        assert due > self.paper.now
        self.paper.now = due
        self.run_dry()
        declared = self.source().project.jobs[0].files.digest
        assert {each.attempt.files for each in self.runs_of("ingest", due)} == {declared}, "it ran on older files"
        if not any((each.job, each.scheduled, each.stop) == ("report", due, "cancelled") for each in self.paper.stored):
            assert self.runs_of("report", due)
            assert {status.last_run.scheduled for status in self.plan().statuses} == {due}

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
        return Source(project_of(self.manifests, {"code": self.code}))

    def runs_of(self, job, due):
        return [entry for entry in self.completed() if (entry.attempt.job, entry.attempt.scheduled) == (job, due)]


TestSchedules = Schedules.case(examples=40, steps=40)

FED = {
    "ingest": {"run": "a", "schedule": "0 3 * * *", "inputs": {"feed": "/feed"}},
    "report": {"run": "a", "needs": ["ingest"]},
}
CHOOSY = {"run": "a", "needs": [{"job": "ingest", "only": "succeeded"}]}


def at_its_first_occurrence(project):
    paper = Deliveries()
    paper.reconcile(project)
    paper.now = paper.entries[0].attempt.scheduled
    return paper


def submitted(plan):
    return {each.job.name: each.draft.scheduled for each in plan.submissions}


def test_an_input_that_comes_between_the_last_pass_and_the_occurrence_costs_no_run():
    paper = at_its_first_occurrence(project := project_of(FED))
    due = paper.now
    paper.deliver()
    paper.run_all()
    assert submitted(paper.reconcile(project)) == {"ingest": due, "report": due}


def test_an_input_that_changes_once_it_has_been_read_is_for_the_next_occurrence():
    paper = at_its_first_occurrence(project := project_of(FED))
    due, (ingest, report) = paper.now, paper.entries
    paper.start(ingest)
    paper.end(ingest, "COMPLETED")
    paper.start(report)
    paper.deliver()
    assert not paper.reconcile(project).actions
    paper.end(report, "COMPLETED")
    assert set(submitted(paper.reconcile(project)).values()) == {due + 86400}


def test_the_last_run_is_never_archived(monkeypatch):
    monkeypatch.setattr(upkeep, "ARCHIVE_AT", 1)
    paper = at_its_first_occurrence(project := project_of(FED))
    due = paper.now
    paper.run_all()
    for _ in range(4):  # Each run that is queued ahead is skipped.
        paper.reconcile(project)
        for entry in paper.entries[-2:]:
            paper.end(entry, "CANCELLED")
    assert paper.archive
    assert [status.last_run.scheduled for status in paper.reconcile(project).statuses] == [due, due]


def test_a_job_that_was_refused_at_one_occurrence_is_tried_at_the_next():
    paper = at_its_first_occurrence(project := project_of(FED | {"report": CHOOSY}))
    paper.run_all()
    paper.answer = "refused"
    paper.reconcile(project)
    paper.answer = "accepted"
    paper.now = due = submitted(paper.reconcile(project))["ingest"]
    paper.run_all()
    assert submitted(paper.reconcile(project)) == {"report": due}


def once_through(project):
    """One whole run, and the pass that queues the next."""
    paper = at_its_first_occurrence(project)
    for _ in range(2):
        paper.run_all()
        paper.reconcile(project)
    return paper


def test_a_job_that_is_kept_out_of_the_queue_until_its_next_run_is_not_outdated():
    paper = once_through(project := project_of(FED | {"report": CHOOSY}))
    statuses = paper.reconcile(project).statuses
    assert [(each.state, each.outdated) for each in statuses] == [("queued", ""), ("waiting", "")]


def test_a_job_that_lags_when_the_schedule_is_removed_runs_for_the_occurrence_that_it_reads():
    paper = once_through(project_of(FED | {"report": CHOOSY}))
    paper.now = due = paper.entries[-1].attempt.scheduled
    paper.run_all()
    project = project_of({"ingest": {"run": "a", "inputs": {"feed": "/feed"}}, "report": CHOOSY})
    assert submitted(paper.reconcile(project)) == {"report": due}
    paper.run_all()
    assert not paper.reconcile(project).actions
