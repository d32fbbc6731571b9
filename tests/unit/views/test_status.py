"""The table puts trouble first, and says nothing of a fold that is not true of it."""

from dataclasses import replace

import pytest

from reconciler.engine.preview import preview
from reconciler.errors import Diagnostic, Invalid, Permanent
from reconciler.model.request import Request, Selection, states_named
from reconciler.planner import on_record
from reconciler.views import status_text
from reconciler.views.job_errors import last_words
from reconciler.views.status_document import status_document
from reconciler.views.status_entries import Signs
from tests.support.paper import project_of
from tests.support.paper_site import PaperSite, Source


def sweep(points=15, **keys):
    return {"run": "train $MATRIX_N", "matrix": {"n": list(range(points))}, **keys}


def site_with(manifests, files=None, **config):
    site = PaperSite()
    site.reconcile(project_of(manifests, files, **config))
    return site


def end(site, state, *names):
    for entry in site.entries:
        if entry.live and {entry.attempt.job, f"{entry.attempt.job}[{entry.attempt.task}]"} & set(names):
            site.start(entry)
            site.end(entry, state)
            entry.exit_code = int(state == "FAILED")


def points(numbers):
    return [f"a.n={n}" for n in numbers]


def document(site, project, selection=None, stderr=None):
    plans = preview(Source(project), {"main": site.site}, Request(), ()).plans
    return status_document(project, plans, selection or Selection(), {"main": Signs({}, (), stderr or {})})


def table(*args, **options):
    return [cells for _, cells in status_text.rows(document(*args, **options))]


def test_trouble_comes_first_and_success_last():
    manifests = {name: {"run": name} for name in ("done", "queued", "runs", "wrong")}
    site = site_with(manifests)
    end(site, "COMPLETED", "done")
    end(site, "FAILED", "wrong")
    site.start(next(entry for entry in site.entries if entry.attempt.job == "runs"))
    assert [row[0] for row in table(site, project_of(manifests))] == ["wrong", "runs", "queued", "done"]


def test_a_fold_counts_what_is_outdated_and_has_no_single_points_attempt_or_id():
    site = site_with({"a": sweep(8, files=["t.py"])}, {"t.py": "old"})
    end(site, "COMPLETED", *points(range(8)))
    grown = project_of({"a": sweep(15, files=["t.py"])}, {"t.py": "new"})
    site.reconcile(grown)
    end(site, "COMPLETED", *points(range(8, 14)))
    end(site, "PREEMPTED", "a.n=14")
    site.reconcile(grown)
    end(site, "FAILED", "a.n=14")
    note = "n=14: failed with exit code 1; 8 of 15 outdated: its files changed (t.py)"
    assert table(site, grown) == [("a (15 points)", "1 failed, 14 succeeded", "1-2", "3 ids", "", note)]
    assert len(document(site, grown, Selection(states=states_named(["Outdated,failed"])))["jobs"]) == 9


def test_an_array_names_the_indices_that_failed():
    manifests = {"a": {"run": "x", "array": "0-5"}}
    site = site_with(manifests)
    end(site, "FAILED", "a[1]", "a[4]")
    end(site, "COMPLETED", "a")
    ((_, states, *_, note),) = table(site, project_of(manifests))
    assert (states, note) == ("2 failed, 4 succeeded", "[1,4]: failed with exit code 1")
    (failed,) = document(site, project_of(manifests), Selection(states=frozenset({"failed"})))["jobs"]
    assert (failed["counts"], failed["reason"]) == ({"failed": 2}, "a[1]: failed with exit code 1")


def test_a_run_whose_end_nobody_saw_has_no_length():
    manifests = {name: {"run": name} for name in ("done", "lost")}
    site = site_with(manifests)
    for entry in site.entries:
        site.start(entry)
    site.now += 60
    done, lost = sorted(site.entries, key=lambda entry: entry.attempt.job)
    site.end(done, "COMPLETED")
    lost.state, lost.known = "NODE_FAIL", False
    site.now += 3600
    jobs = document(site, project_of(manifests))["jobs"]
    assert [(job["state"], job["seconds"]) for job in jobs] == [("succeeded", 60), ("unknown", None)]


def test_a_wait_for_a_limit_needs_nobody():
    project = project_of({"a": sweep()}, limits={"max_active": 5})
    site = site_with({"a": sweep()}, limits={"max_active": 5})
    ((style, (_, states, *_, note)),) = status_text.rows(shown := document(site, project))
    assert (style, states) == ("", "5 queued, 10 waiting")
    assert note.endswith("10× it waits its turn, as limits.max_active is 5")
    assert not any(job["needs_attention"] for job in shown["jobs"])


def test_a_job_behind_one_that_runs_again_is_not_said_never_to_start():
    site = site_with({"a": {"run": "x"}, "b": {"run": "y", "needs": ["a"]}})
    end(site, "FAILED", "a")
    _, behind = table(site, project_of({"a": {"run": "x", "mem": "2G"}, "b": {"run": "y", "needs": ["a"]}}))
    assert behind[1::4] == ("queued", "it waits for a pass, as a job that it needs is to run again")


def test_equal_errors_are_told_once_with_a_count():
    site = site_with({"a": sweep()})
    end(site, "FAILED", *points(range(15)))
    said = {(name, None): f"12:00:{n:02} {name}: no data\n" for n, name in enumerate(points(range(12)))}
    shown = document(site, project_of({"a": sweep()}), stderr=said | {("a.n=12", None): "no disk\n"})
    assert [line.text for line in status_text.troubles(shown, with_reasons=False)] == [
        "12 jobs (a.n=0, a.n=1, a.n=2, …):",
        "  │ 12:00:00 a.n=0: no data",
        "a.n=12:",
        "  │ no disk",
        "For the errors of 2 more: reconciler logs --state failed --stderr -n 10",
    ]


@pytest.mark.parametrize(
    ("stderr", "words"),
    [
        (
            "oops\noops\nsrun: error: n1: tasks 0-1: Exited with exit code 1\nsrun: Terminating StepId=5.0\n",
            "oops (2 times)",
        ),
        ("slurmstepd-n1: error: *** JOB 5 ON n1 CANCELLED AT 2030-01-01T00:00:00 DUE TO TIME LIMIT ***\n", ""),
        ("srun: error: Unable to create step for job 5\n", "srun: error: Unable to create step for job 5"),
        ("10%\r50%\r\nKilled by the user's own guard\n", "50%\nKilled by the user's own guard"),
        (
            "/r/attempts/ab/work.6.sh: line 9: bwa: command not found\nreconciler: `bwa` gave exit code 127{}",
            "bwa: command not found",
        ),
        (
            "/r/work.0.sh: line 9:   290 Segmentation fault      ./a\nreconciler: `./a` gave exit code 139{}",
            "reconciler: `./a` got SIGSEGV",
        ),
    ],
)
def test_last_words_are_without_what_only_repeats_the_failure(stderr, words):
    assert last_words(stderr.format(", which under set -eo pipefail ends the work\n")) == words


@pytest.mark.parametrize(
    ("pattern", "chosen"),
    [
        ("sample=S4", ["align.lane=1,sample=S4", "align.lane=2,sample=S4", "merge.sample=S4"]),
        ("SAMPLE=S4*,lane=2", ["align.lane=2,sample=S4", "align.lane=2,sample=S40"]),
        ("merge.sample=S4", ["merge.sample=S4"]),
        ("ample=S4", []),
    ],
)
def test_a_value_selects_across_manifests(pattern, chosen):
    samples = {"sample": ["S4", "S40"]}
    manifests = {"align": {"run": "x", "matrix": samples | {"lane": [1, 2]}}, "merge": {"run": "y", "matrix": samples}}
    shown = document(PaperSite(), project_of(manifests), Selection((pattern,)))
    assert sorted(job["name"] for job in shown["jobs"]) == chosen


def test_a_state_that_there_is_not_is_refused_with_those_that_there_are():
    with pytest.raises(Permanent, match=r"(?s)no state 'pending'.*queued"):
        states_named(["failed,pending"])


def test_jobs_stand_by_their_record_while_their_manifests_are_broken_and_no_pass_acts():
    manifests = {name: {"run": name} for name in ("sound", "done", "failed", "preempted", "queued", "removed")}
    site = site_with(manifests)
    for name, state in (("done", "COMPLETED"), ("failed", "FAILED")):
        end(site, state, name)
    whole = project_of({name: keys for name, keys in manifests.items() if name != "removed"})
    site.reconcile(whole)
    end(site, "PREEMPTED", "preempted")
    part = replace(project_of({"sound": manifests["sound"]}), faults=(Diagnostic("jobs/done.yaml", 1, 1, "Bad."),))

    seen = preview(Source(part), {"main": site.site}, Request(), ())
    shown = on_record.statuses(part, seen.plans[0], seen.observations["main"].findings.rows)
    expected = {job["name"]: (job["state"], job["name"] != "sound") for job in document(site, whole)["jobs"]}
    assert {each.member[0]: (each.state, each.unread) for each in shown} == expected
    with pytest.raises(Invalid):
        site.reconcile(part)
