"""Promise 8, over random histories: what is `succeeded` and not `outdated` holds what a run from scratch would give.

Each job that starts works out its output from its own text and what it finds at the paths that its recipe names.
SEED, EXAMPLES and SHRINK are as for test_promises.py.
"""

import itertools
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from reconciler.engine.execute import execute
from reconciler.engine.passes import preview
from reconciler.model.layout import output_path, work_folder
from reconciler.model.request import Request
from reconciler.planner import upkeep
from tests.support.paper import project_of, request_for
from tests.support.paper_site import Killed, PaperSite, Source

pytestmark = pytest.mark.long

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


class Recipe(NamedTuple):
    run: str
    needed: list[str]
    optional: list[str]
    """The outputs of jobs that may yet fail, or have."""
    watched: set[tuple]
    """Those of their versions for whose retry it steps aside."""
    output: str


class Disk(PaperSite):
    """A site with files."""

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
        return lambda: {path: f"1 {self.disk.times[path]}" for path in paths if path in self.disk.contents}

    def entries(self, paths):
        return {path: 1 for path in paths if path in self.disk.contents}


@seed(int(os.environ.get("SEED", 1)))
class Results(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.disk, self.samples, self.note, self.traded = Disk(), set(SAMPLES), "", False
        self.manifests = {name: {"run": "a", **shape} for name, shape in SHAPES.items()}
        self.recipes, self.works, self.results, self.unfinished = {}, {}, {}, set()
        self.undeclared, self.checked, self.acted = defaultdict(str), None, False
        for sample in SAMPLES:
            self.disk.deliver(f"/raw/{sample}", "first")

    @initialize(shared=st.sets(names, min_size=1), remade=st.sets(names), archives=st.booleans(), has_run=st.booleans())
    def configure(self, shared, remade, archives, has_run):
        self.archive_at = 1 if archives else upkeep.ARCHIVE_AT
        for name, keys in self.manifests.items():
            place = "${{ matrix.place }}" if name == "align" else "${{ matrix.sample }}" * ("matrix" in keys)
            path = f"/results/{name}{place}" if name in shared else "out"
            keys |= {"outputs": {"out": path}, "on_missing": "remake" if name in remade else "block"}
        if has_run:
            self.run_on()

    # What people do.

    @rule(name=names, on_change=st.sampled_from(["replace", "replace", "wait", "keep"]))
    def edit_or_go_back(self, name, on_change):
        self.manifests[name] |= {"run": "b" if self.manifests[name]["run"] == "a" else "a", "on_change": on_change}

    @rule(name=names, finishes=st.booleans())
    def try_an_edit_and_go_back(self, name, finishes):
        self.edit_or_go_back(name, "replace")
        if finishes:
            self.run_on()
        else:
            self.one_pass()
            self.start(0)
        self.edit_or_go_back(name, "replace")

    @rule(sample=samples, content=st.sampled_from(["first", "second"]))
    def deliver_again(self, sample, content):
        self.disk.deliver(f"/raw/{sample}", content)

    @rule(edits=st.booleans())
    def replace_undeclared_data_and_force(self, edits):
        if edits:
            self.edit_or_go_back("align", "replace")
        self.one_pass()
        for sample in self.samples:
            self.undeclared[f"align.sample={sample}"] += "+"
        self.one_pass("retry-force", "align")
        if edits:
            self.edit_or_go_back("align", "replace")

    @rule(drops=st.booleans(), traded=st.booleans())
    def edit_the_sheet(self, drops, traded):
        self.samples, self.traded = set(SAMPLES[: 2 - drops]), traded

    @rule(drops=st.booleans())
    def trade_paths_and_go_back(self, drops):
        self.edit_the_sheet(drops, not self.traded)
        self.run_on()
        self.edit_the_sheet(False, not self.traded)

    @rule(pick=picks)
    def purge(self, pick):
        """It spares what was made while an `allow_failed` job waited, which that job cannot tell from a failure."""
        fresh = {path for each in self.disk.entries if each.state == "PENDING" for path in self.recipe(each).optional}
        if made := sorted(path for path in self.disk.contents.keys() - fresh if not path.startswith("/raw/")):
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
        seen = preview(source, {"main": self.disk.site}, request, {})
        [plan], jobs = seen.plans, {each.name: each for each in source.project.jobs}
        for submit in plan.submissions:
            key, recipe = (submit.member, submit.draft.number, submit.draft.version), recipe_of(submit, plan, jobs)
            self.recipes[key] = self.works[submit.member, submit.draft.version] if submit.draft.replays else recipe
            self.works[submit.member, submit.draft.version] = self.recipes[key]
        with suppress(Killed), patch.object(upkeep, "ARCHIVE_AT", self.archive_at):
            execute(self.disk.site, source, plan, seen.observations["main"], {}, lambda *_: None, "")
        self.acted = bool(plan.actions)

    # What jobs do.

    @rule(pick=picks)
    def start(self, pick):
        self.disk.now += 10
        if not ((ready := self.disk.ready()) and self.disk.start(entry := ready[pick % len(ready)])):
            return
        attempt, recipe = entry.attempt, self.recipe(entry)
        self.unfinished.add((attempt.member, attempt.version))
        stamps = _Files(self.disk).stamps(recipe.needed)()
        is_as_planned = all(
            f"{stamps.get(stamp.split()[2])} {stamp.split()[2]}" == stamp for stamp in attempt.inputs.values()
        )
        if recipe.watched & self.unfinished:
            self.disk.end(entry, "FAILED")
            entry.restarts[-1] = entry.restarts[-1]._replace(verdict="early")
        elif not (is_as_planned and self.disk.contents.keys() >= set(recipe.needed)):  # The wrapper refuses to start.
            self.end(entry, "FAILED")
        else:
            found = filter(None, map(self.disk.contents.get, (*recipe.needed, *recipe.optional)))
            run = recipe.run + self.undeclared[attempt.job]
            self.results[entry] = recipe.output, content_of(attempt.job, run, sorted(found), bool(recipe.optional))
            self.disk.contents[recipe.output] = HALF_WRITTEN

    @rule(pick=picks, state=st.sampled_from(["COMPLETED", "COMPLETED", "FAILED", "PREEMPTED"]))
    def something_ends(self, pick, state):
        if not self.running():
            self.start(pick)
        self.disk.now += 10
        if running := self.running():
            self.end(running[pick % len(running)], state)

    @rule(step=st.sampled_from(["align", "call"]), is_retried=st.booleans())
    def a_new_delivery_fails(self, step, is_retried):
        self.deliver_again("B", "damaged")
        self.run_on(failing=f"{step}.sample=B")
        if is_retried:
            self.one_pass("retry")

    @rule()
    def the_queue_drains(self, failing=""):
        while self.disk.ready() or self.running():
            self.start(0)
            for entry in self.running()[:1]:
                self.disk.now += 10
                self.end(entry, "FAILED" if entry.attempt.job == failing else "COMPLETED")

    @rule()
    def run_on(self, failing=""):
        for _ in range(10):
            self.one_pass()
            if not (self.acted or self.disk.ready() or self.running()):
                return
            self.the_queue_drains(failing)
        raise AssertionError("it never comes to rest")

    # What must hold.

    @invariant()
    def succeeded_is_true(self):
        world = repr([self.manifests, self.samples, self.traded, self.disk.contents, self.disk.times])
        world += f"{self.disk.stored.serial} {[entry.state for entry in self.disk.entries]}"
        if world == self.checked or not any(entry.state == "COMPLETED" for entry in self.disk.entries):
            return
        self.checked, plan = world, self.plan(Request(verify=True))
        acting = {action.member for action in plan.actions}
        states = {each.member[0]: "new" if each.member in acting else each.state for each in plan.statuses}
        for status in plan.statuses:
            if status.state == "succeeded" and not (status.outdated or status.missing or status.member in acting):
                held = self.disk.contents[path_of(status.job, status.attempt)]
                assert held in self.from_scratch(status.member[0], states), f"{status.member[0]} holds {held}"

    def teardown(self):
        """Once what is wrong has been ordered to run again, all is sound, and a note in the sheet reruns nothing."""
        if not self.disk.entries:
            return
        self.run_on()
        self.succeeded_is_true()
        for order in ("retry-latest", "remake") * 2:
            self.one_pass(order)
            if self.acted:
                self.run_on()
        self.note = "looks fine"
        plan = self.plan(Request(verify=True))
        assert not plan.actions
        assert {(each.state, each.outdated, each.missing) for each in plan.statuses} == {("succeeded", "", "")}
        self.succeeded_is_true()

    # Helpers.

    def from_scratch(self, name, states):
        """Every content that will do. A job that may go without a member has it, unless that has not succeeded."""
        manifest, _, sample = name.partition(".sample=")
        run = self.manifests[manifest]["run"] + self.undeclared[name]
        if manifest == "align":
            choices = [[self.disk.contents[f"/raw/{sample}"]]]
        elif manifest in ("call", "mail"):
            parents = [f"align.sample={sample}"] if sample else ["qc", "report"]
            choices = [self.from_scratch(parent, states) for parent in parents]
        else:
            parents = [f"{'align' if manifest == 'qc' else 'call'}.sample={each}" for each in sorted(self.samples)]
            choices = [[*self.from_scratch(each, states), *[""] * (states[each] != "succeeded")] for each in parents]
        return [content_of(name, run, sorted(filter(None, found))) for found in itertools.product(*choices)]

    def recipe(self, entry):
        return self.recipes[entry.attempt.member, entry.attempt.number, entry.attempt.version]

    def running(self):
        return [entry for entry in self.disk.entries if entry.state == "RUNNING"]

    def end(self, entry, state):
        self.disk.end(entry, state)
        if state != "PREEMPTED":
            self.unfinished.discard((entry.attempt.member, entry.attempt.version))
        if state == "COMPLETED":
            self.disk.deliver(*self.results[entry])

    def source(self):
        places = dict(zip(SAMPLES, SAMPLES[:: -1 if self.traded else 1], strict=True))
        rows = "".join(f"{sample},{places[sample]},{self.note}\n" for sample in sorted(self.samples))
        return Source(project_of(self.manifests, {"sheet.csv": f"sample,place,note\n{rows}"}))

    def plan(self, request):
        return preview(self.source(), {"main": self.disk.site}, request, {}).plans[0]


def recipe_of(submit, plan, jobs):
    job = submit.job
    needed, optional, watched = list(job.inputs.values()), [], set()
    for need in job.needs:
        for attempt in filter(None, (plan.current.get((name, None)) for name in need.jobs)):
            if attempt.has_succeeded or not need.only:
                may_fail = need.allow_failed and not attempt.has_succeeded
                (optional if may_fail else needed).append(path_of(jobs[attempt.job], attempt))
            if need.allow_failed and attempt.may_work:
                watched.add((attempt.member, attempt.version))
    return Recipe(job.work.run, needed, optional, watched, path_of(job, submit.draft))


def path_of(job, attempt):
    return output_path(work_folder(attempt), job.work.outputs["out"], None)


def content_of(name, run, found, lenient=False):
    """A job with `allow_failed` passes over what a failed member left half written."""
    return f"{name}:{run}({', '.join(each for each in found if not (lenient and each == HALF_WRITTEN))})"


TestResults = Results.TestCase
TestResults.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    stateful_step_count=15,
    deadline=None,
    database=None,
    phases=[Phase.generate, *([Phase.shrink] if "SHRINK" in os.environ else [])],
    suppress_health_check=list(HealthCheck),
)
