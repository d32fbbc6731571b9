"""Promise 8, over random histories: what is `succeeded` and not `outdated` holds what a run from scratch would give.

Each job that starts works out its output from its own text and what it finds at the paths that its recipe names.
SEED, EXAMPLES and SHRINK are as for test_promises.py.
"""

import itertools
import os
from contextlib import suppress
from dataclasses import dataclass, replace

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from reconciler.engine.passes import preview, run_pass
from reconciler.model.layout import output_path, work_folder
from reconciler.model.project import Project
from reconciler.model.request import Request
from tests.support.paper import project_of, request_for
from tests.support.paper_site import Killed, PaperSite

SAMPLES = "AB"
SHAPES = {
    "align": {"matrix": {"from": {"file": "sheet.csv", "key": "sample"}}, "inputs": {"r": "/raw/${{ matrix.sample }}"}},
    "call": {"matrix": {"from": {"job": "align"}}, "needs": [{"job": "align", "each": True}]},
    "report": {"needs": [{"job": "call", "only": "succeeded"}]},
    "qc": {"needs": [{"job": "align", "allow_failed": True}]},
    "mail": {"needs": ["report", "qc"]},
}
HALF_WRITTEN = "half written"

names, samples, picks = st.sampled_from(list(SHAPES)), st.sampled_from(SAMPLES), st.integers(0, 50)


@dataclass
class Source:
    project: Project

    def read(self, file):
        return b""


class Disk(PaperSite):
    """A site with files, which notes what each submission was to read and write."""

    def __init__(self):
        super().__init__()
        self.contents, self.times = {}, {}
        self.site = replace(self.site, files=_Files(self))

    def deliver(self, path, content):
        self.now += 1
        self.contents[path], self.times[path] = content, self.now


@dataclass
class _Files:
    disk: Disk

    def stamps(self, paths):
        return {path: f"1 {self.disk.times[path]}" for path in paths if path in self.disk.contents}

    def entries(self, paths):
        return {path: 1 for path in paths if path in self.disk.contents}


@seed(int(os.environ.get("SEED", 1)))
class Results(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.disk, self.samples, self.note = Disk(), set(SAMPLES), ""
        self.manifests = {name: {"run": "a", **shape} for name, shape in SHAPES.items()}
        self.recipes, self.results = {}, {}
        for sample in SAMPLES:
            self.disk.deliver(f"/raw/{sample}", "first")

    @initialize(shared=st.sets(names), remade=st.sets(names))
    def configure(self, shared, remade):
        for name, keys in self.manifests.items():
            path = f"/results/{name}{'${{ matrix.sample }}' * ('matrix' in keys)}" if name in shared else "out"
            keys |= {"outputs": {"out": path}, "on_missing": "remake" if name in remade else "block"}

    # What people do.

    @rule(name=names, run=st.sampled_from("ab"), on_change=st.sampled_from(["replace", "replace", "wait"]))
    def edit_or_go_back(self, name, run, on_change):
        self.manifests[name] |= {"run": run, "on_change": on_change}

    @rule(sample=samples, content=st.sampled_from(["first", "second"]))
    def deliver_again(self, sample, content):
        self.disk.deliver(f"/raw/{sample}", content)

    @rule(note=st.sampled_from(["", "looks fine"]), drops=st.booleans())
    def edit_the_sheet(self, note, drops):
        self.note, self.samples = note, set(SAMPLES[: 2 - drops])

    @rule(pick=picks)
    def purge(self, pick):
        if made := sorted(path for path in self.disk.contents if not path.startswith("/raw/")):
            del self.disk.contents[made[pick % len(made)]]

    @rule(
        order=st.sampled_from(["reconcile", "reconcile", "retry", "remake", "retry-latest", "retry-force"]),
        only=st.none() | names,
        dies_at=st.none() | st.integers(1, 6),
    )
    def one_pass(self, order="reconcile", only=None, dies_at=None):
        request = replace(request_for(order.replace("remake", "retry"), [only] * bool(only)), remake=order == "remake")
        writes, source = itertools.count(), self.source()

        def before_write():
            if next(writes) == dies_at:
                raise Killed

        self.disk.now += 1000
        self.disk.before_write = before_write
        planned = preview(source, {"main": self.disk.site}, request, {}).plans[0]
        with suppress(Killed):
            assert not run_pass(source, {"main": self.disk.site}, request, {}, lambda *_: None).failures
        for submit in planned.submissions:
            key = submit.member, submit.draft.number, submit.draft.version
            self.recipes[key] = self.recipe(submit, planned, source.project)

    # What jobs do.

    @rule(pick=picks)
    def start(self, pick):
        self.disk.now += 10
        if not ((ready := self.disk.ready()) and self.disk.start(entry := ready[pick % len(ready)])):
            return
        attempt = entry.attempt
        run, needed, optional, output = self.recipes[attempt.member, attempt.number, attempt.version]
        stamps = _Files(self.disk).stamps(needed)
        is_as_planned = all(
            f"{stamps.get(stamp.split()[2])} {stamp.split()[2]}" == stamp for stamp in attempt.inputs.values()
        )
        if not (is_as_planned and self.disk.contents.keys() >= set(needed)):  # The wrapper refuses to start.
            self.disk.end(entry, "FAILED")
            return
        found = [content for path in (*needed, *optional) if (content := self.disk.contents.get(path))]
        self.results[entry] = output, content_of(attempt.job, run, found, lenient=bool(optional))
        self.disk.contents[output] = HALF_WRITTEN

    @rule(pick=picks, state=st.sampled_from(["COMPLETED", "COMPLETED", "COMPLETED", "FAILED", "PREEMPTED"]))
    def something_ends(self, pick, state):
        self.disk.now += 10
        if running := [entry for entry in self.disk.entries if entry.state == "RUNNING"]:
            self.disk.end(entry := running[pick % len(running)], state)
            if state == "COMPLETED":
                self.disk.deliver(*self.results[entry])

    @rule(rounds=st.integers(1, 3))
    def all_goes_well(self, rounds):
        for _ in range(rounds):
            self.one_pass()
            while self.disk.ready() or any(entry.state == "RUNNING" for entry in self.disk.entries):
                self.start(0)
                self.something_ends(0, "COMPLETED")

    # What must hold.

    @invariant()
    def succeeded_is_true(self):
        if not self.disk.entries:
            return
        plan = self.plan(Request(verify=True))
        states = {status.member[0]: status.state for status in plan.statuses}
        acting = {action.member for action in plan.actions}
        for status in plan.statuses:
            if status.state == "succeeded" and not (status.outdated or status.missing or status.member in acting):
                held = self.disk.contents[path_of(status.job, status.attempt)]
                assert held in self.from_scratch(status.member[0], states), f"{status.member[0]} holds {held}"

    def teardown(self):
        """Once what is wrong has been ordered to run again, everything is there, and nothing is outdated."""
        if not self.disk.entries:
            return
        for order in ("reconcile", "remake", "retry-latest") * 2:
            self.one_pass(order)
            self.all_goes_well(3)
        plan = self.plan(Request(verify=True))
        assert not plan.actions
        assert {(each.state, each.outdated, each.missing) for each in plan.statuses} == {("succeeded", "", "")}
        self.succeeded_is_true()

    # Helpers.

    def from_scratch(self, name, states):
        """Every content that will do. A job that may go without a member has it, unless that has not succeeded."""
        manifest, _, sample = name.partition(".sample=")
        run = self.manifests[manifest]["run"]
        if manifest == "align":
            choices = [[self.disk.contents[f"/raw/{sample}"]]]
        elif manifest in ("call", "mail"):
            parents = [f"align.sample={sample}"] if sample else ["qc", "report"]
            choices = [self.from_scratch(parent, states) for parent in parents]
        else:
            parents = [f"{'align' if manifest == 'qc' else 'call'}.sample={each}" for each in sorted(self.samples)]
            choices = [[*self.from_scratch(each, states), *[""] * (states[each] != "succeeded")] for each in parents]
        return [content_of(name, run, filter(None, found)) for found in itertools.product(*choices)]

    def recipe(self, submit, plan, project):
        """Its text, the paths that it must find, those that it may, and its output."""
        jobs, job = {each.name: each for each in project.jobs}, submit.job
        needed, optional = list(job.inputs.values()), []
        for need in job.needs:
            for name in need.jobs:
                attempt = plan.current.get((name, None))
                if attempt and (attempt.has_succeeded or not need.only):
                    (optional if need.allow_failed else needed).append(path_of(jobs[name], attempt))
        return job.work.run, needed, optional, path_of(job, submit.draft)

    def source(self):
        sheet = "sample,note\n" + "".join(f"{sample},{self.note}\n" for sample in sorted(self.samples))
        return Source(project_of(self.manifests, {"sheet.csv": sheet}))

    def plan(self, request):
        return preview(self.source(), {"main": self.disk.site}, request, {}).plans[0]


def path_of(job, attempt):
    return output_path(work_folder(attempt), job.work.outputs["out"], None)


def content_of(name, run, found, lenient=False):
    """A job with `allow_failed` passes over what a failed member left half written."""
    return f"{name}:{run}({', '.join(each for each in found if not (lenient and each == HALF_WRITTEN))})"


TestResults = Results.TestCase
TestResults.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 12)),
    stateful_step_count=30,
    deadline=None,
    database=None,
    phases=[Phase.generate, *([Phase.shrink] if "SHRINK" in os.environ else [])],
    suppress_health_check=list(HealthCheck),
)
