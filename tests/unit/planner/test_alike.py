"""A plan in which members follow their neighbours is the plan that deciding each by itself would give."""

from unittest.mock import patch

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from reconciler.planner import alike, decisions
from tests.support.paper import project_of, request_for
from tests.support.paper_machine import PaperMachine
from tests.support.paper_site import PaperSite, Source

SHAPES = {"sweep": {"run": "a ${{ matrix.n }}", "matrix": {"n": [1, 2, 3, 4]}}, "array": {"run": "a", "array": "0-3"}}
EDITS = [{"time": 5}, {"gpus": 1}, {"setup": "b"}, {"frozen": True}, {"protect": True}, {"on_change": "keep"}]
EDITS += [{"max_parallel": 2}, {"files": ["code"], "track_files": True}, {"schedule": "0 3 * * *"}]
EDITS += [{"needs": ["first"]}, {}]
ONLY = [(), (), ("sweep.n=2",), ("sweep.n=1", "array")]
requests = st.builds(
    request_for, st.sampled_from(["reconcile", "tend", "retry", "retry-force", "cancel"]), st.sampled_from(ONLY)
)
picks = st.integers(0, 20)


class Alike(PaperMachine):
    def __init__(self):
        super().__init__(PaperSite())
        self.manifests, self.max_active = {"first": {"run": "a"}, **SHAPES}, None

    def source(self):
        limits = {"max_active": self.max_active} if self.max_active else {}
        return Source(project_of(self.manifests, {"code": "a"}, limits=limits))

    @initialize(edit=st.sampled_from(EDITS), is_needed=st.booleans())
    def submit(self, edit, is_needed):
        self.edit("sweep", edit)
        if is_needed:
            self.manifests["last"] = {"run": "a", "needs": ["array"]}
        self.make_pass(request_for("reconcile"))

    @rule(name=st.sampled_from(list(SHAPES)), edit=st.sampled_from(EDITS))
    def edit(self, name, edit):
        self.manifests[name] = SHAPES[name] | edit

    @rule(max_active=st.sampled_from([None, None, 6]))
    def limit(self, max_active):
        self.max_active = max_active

    @rule(request=requests, answer=st.sampled_from(["accepted", "limit"]), dies_at=st.sampled_from([None, 1, 2]))
    def a_pass(self, request, answer, dies_at):
        self.paper.now += 1000
        self.make_pass(request, answer, dies_at)

    @rule(pick=picks, state=st.sampled_from(["COMPLETED", "FAILED", "CANCELLED"]))
    def a_job_ends(self, pick, state):
        if ready := [entry for entry in self.paper.ready() if not entry.attempt.pack_size]:
            self.paper.start(ready[pick % len(ready)])
            self.end_one(pick, state)

    @invariant()
    def following_changes_no_plan(self):
        for request in (request_for("reconcile"), request_for("cancel", ["sweep.n=3"]), request_for("retry")):
            with patch.object(alike, "may_follow", return_value=False):
                one_by_one = self.plan(request)
            assert repr(self.plan(request)) == repr(one_by_one)  # An `Awaited` equals only itself.


TestAlike = Alike.case(examples=20, steps=12)


def test_a_neighbour_with_another_attempt_does_not_follow():
    paper, project = PaperSite(), project_of({"sweep": SHAPES["sweep"]})
    paper.reconcile(project)
    third = list(paper.stored)[2]
    paper.stored = paper.stored.put([third._replace(options={"time": "00:05:00"})])
    assert [action.member for action in paper.reconcile(project).actions] == [third.member]


def test_every_neighbour_counts_against_max_active():
    paper, limits = PaperSite(), {"max_active": 5}
    paper.reconcile(project_of({"sweep": SHAPES["sweep"]}, limits=limits))
    assert len(paper.reconcile(project_of(SHAPES, limits=limits)).submissions) == 1


def test_a_queued_sweep_takes_one_decision():
    paper, project = PaperSite(), project_of({"sweep": SHAPES["sweep"]})
    paper.reconcile(project)
    with patch.object(decisions, "rule_for", wraps=decisions.rule_for) as rule_for:
        assert [status.state for status in paper.reconcile(project).statuses] == ["queued"] * 4
    assert rule_for.call_count == 1
