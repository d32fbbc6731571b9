"""A plan folds a sweep, and says nothing of a fold that is not true of all its points."""

import pytest

from reconciler.cli.watch_log import action_lines
from reconciler.engine.preview import preview
from reconciler.model.plan import Result
from reconciler.model.request import Request, Selection
from reconciler.views.plan_document import plan_document
from reconciler.views.plan_markdown import plan_markdown
from reconciler.views.plan_order import describe_order
from reconciler.views.plan_text import plan_text
from tests.support.paper import Paper, project_of
from tests.support.paper_site import PaperSite, Source


def sweep(points=200, run="train $MATRIX_N", **keys):
    return {"run": run, "matrix": {"n": list(range(points))}, **keys}


def site_with(manifests, files=None):
    site = PaperSite()
    site.reconcile(project_of(manifests, files))
    return site


def document(site, manifests, files=None, request=None):

    project, request = project_of(manifests, files), request or Request()
    plans = preview(Source(project), {"main": site.site}, request, ()).plans
    described = plan_document(project, plans, request.selection)
    describe_order(described, plans, request)
    return described


def answered(manifests, answer):
    project = project_of(manifests)
    plan = Paper().plan(project, [])
    return plan_document(project, [plan], Selection(), {"main": {e.member: answer(e.member) for e in plan.actions}})


def text(described, **how):
    return [line.text.strip() for line in plan_text(described, **how) if line.text]


def test_points_with_resources_of_their_own_are_one_entry():
    lines = text(document(PaperSite(), {"a": sweep(time="1${{ matrix.n }}m")}))
    assert lines[0] == "+ submit a (200 points): new"
    assert {"resources: time=00:10:00 (for a.n=0)", "… and 195 points with other resources"} <= set(lines)
    assert len(lines) < 15


def test_each_reason_of_a_sweep_has_its_count():
    site = site_with({"a": sweep()})
    for entry, state in zip(site.entries, ["PREEMPTED"] * 50 + ["transient"] * 4 + ["bad_node"] * 3, strict=False):
        site.start(entry)
        site.end(entry, state)
    described = document(site, {"a": sweep()})
    lines = text(described)
    assert "↻ resubmit a (50 points): preempted; retry 1 of 20" in lines
    assert "↻ resubmit a (7 points): for several reasons" in lines
    assert [line.partition(":")[0] for line in lines if line[0].isdigit()] == ["4 points", "3 points"]
    assert {fields["reason"] for _, fields in action_lines(described)} >= {"for several reasons"}


def test_what_ends_jobs_has_an_entry_of_its_own_with_their_ids():
    site = site_with({"a": sweep()})
    for entry in site.entries[-3:]:
        site.start(entry)
    described = document(site, {"a": sweep(180, time="1h")})
    lines = text(described)
    assert lines[0] == "- cancel a (20 points): its manifest no longer has this point"
    assert lines[1].endswith("a.n=189 and 10 more")
    assert lines[2:4] == ["ends job 101_[180-199]", "3 of them running"]
    assert "~ update a (180 points): resources changed" in lines
    assert "- cancel a (20 points)" in plan_markdown(described)
    assert sum(line.startswith("- cancel a.n=") for line in text(described, unfold=True)) == 20


@pytest.mark.parametrize("manifests", [{"a": sweep(3)}, {"a": sweep(), "b": sweep(), "c": {"run": "c"}}])
def test_equal_refusals_are_said_once(manifests):
    described = answered(manifests, lambda _: Result("rejected", "", "Invalid account"))
    for shown in ("\n".join(text(described, applied=True)), plan_markdown(described, applied=True)):
        assert shown.count("Invalid account") == 1
        assert f"Rejected by Slurm, for {len(described['actions'])} jobs" in shown


def test_unequal_refusals_are_not_passed_off_as_the_first():
    described = answered(
        {"a": sweep()}, lambda member: Result("rejected", "", "mem" if member[0] == "a.n=7" else "qos")
    )
    assert text(described, applied=True)[2:4] == [
        "rejected by Slurm: qos (for 199 points)",
        "rejected by Slurm: mem (for a.n=7)",
    ]
    assert [fields["message"] for _, fields in action_lines(described)] == ["qos (for 199 of them)"]


def test_the_files_that_changed_are_named_and_so_is_what_follows():
    manifests = {"a": sweep(files=["a.py", "b.py"]), "b": {"run": "b", "needs": ["a"]}}
    site = site_with(manifests, {"a.py": "1", "b.py": "1"})
    site.run_all()
    edited = {"a.py": "1", "b.py": "2"}
    assert text(document(site, manifests, edited))[:2] == [
        "Outdated: a.n=0 and 199 more: its files changed: b.py",
        "Outdated: b: it needs a.n=0, which is outdated; `reconciler retry --latest` runs them again",
    ]
    lines = text(document(site, manifests, edited, Request(Selection(("a",)), "retry", "retry-latest")))
    assert {"files that changed: b.py", "The next pass runs again what needs these, 1 job: b"} <= set(lines)


def test_points_that_each_wait_for_their_own_are_one_note():
    manifests = {"a": sweep(), "b": sweep(needs=[{"job": "a", "each": True}])}
    assert text(document(PaperSite(), manifests, request=Request(Selection(("b",))))) == [
        "Waiting: b (200 points), such as b.n=0: it needs a.n=0, which is not in the queue",
        "Some jobs that they need are not selected: --with-needs adds them.",
        "No changes.",
    ]


def test_only_the_indices_that_had_succeeded_are_called_a_rerun():
    site = site_with({"a": {"run": "one", "array": "0-3"}})
    for entry, state in zip(site.entries, ("COMPLETED", "COMPLETED", "FAILED", "FAILED"), strict=True):
        site.start(entry)
        site.end(entry, state)
    described = document(site, {"a": {"run": "two", "array": "0-3"}})
    assert [line for line in text(described) if "a[" in line] == [
        "! rerun a[0-1]: work changed",
        "+ submit a[2-3]: work changed",
    ]
    assert len({action["digest"] for action in described["actions"]}) == 1  # As a saved plan has it.


def test_a_retry_with_nothing_to_do_does_not_vouch_for_the_cluster():
    order = Request(mode="retry", order="retry", states=frozenset({"failed"}))
    assert text(document(PaperSite(), {"a": sweep(1)}, request=order)) == ["No changes. There is nothing to retry."]


def test_a_plan_counts_the_outputs_that_it_would_publish_and_a_pass_those_that_it_did():
    copy = {"job": "a", "output": "out", "target": "/results/a", "done": False, "error": ""}
    described = document(PaperSite(), {}) | {"publish": [copy]}
    assert text(described)[-1] == "No changes to jobs. 1 output to publish."
    assert text(described, applied=True)[-1] == "No changes to jobs. 0 of 1 output published."
