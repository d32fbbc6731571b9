"""retry, cancel and gc."""

from pathlib import Path

from reconciler.cluster.files import Files
from tests.support.project import HOLD, eventually

ONCE_MENDED = '[ -e "$HERE/mended" ]'


def stamps(project):
    return {path: path.stat().st_mtime_ns for top in (project.root, project.folder) for path in top.rglob("*")}


def test_retry_runs_only_what_failed_and_dependents_follow(project, cli):
    project.job("fine")
    project.job("flaky", ONCE_MENDED)
    project.job("tasks", f'[ "$SLURM_ARRAY_TASK_ID" != 1 ] || {ONCE_MENDED}', array="0-2")
    project.job("last", needs=["flaky", "tasks"])
    cli("reconcile")
    eventually(lambda: len(project.queue()) == 1)
    assert cli.status()["last"]["state"] == "blocked"
    cli.refuses("Which jobs", "retry")
    cli.refuses("succeeded, so there is nothing to retry", "retry", "fine")
    cli.refuses("it needs flaky", "retry", "last")
    cli.refuses("no job nope", "retry", "nope")
    cli.refuses("succeeded, so there is nothing to retry", "retry", "fine", "--dry-run")
    files, queue = stamps(project), project.queue()
    widened = cli.actions("retry", "last", "--with-needs", "--dry-run")
    assert widened == {"flaky": "resubmit", "tasks": "resubmit", "last": "update"}
    assert cli.actions("cancel", "last", "--dry-run") == {"last": "cancel"}
    assert (stamps(project), project.queue()) == (files, queue)

    (project.here / "mended").touch()
    project.job("unrelated")
    assert cli.actions("retry", "flaky")["flaky"] == "resubmit"
    assert cli.actions("retry", "--state", "failed") == {"tasks": "resubmit", "last": "update"}
    project.await_empty_queue()
    runs = {name: len(project.starts(name)) for name in ("fine", "flaky", "tasks.0", "tasks.1", "last", "unrelated")}
    assert runs == {"fine": 1, "flaky": 2, "tasks.0": 1, "tasks.1": 2, "last": 1, "unrelated": 0}
    assert cli.actions("retry", "--state", "failed") == {}
    assert cli.actions("plan") == {"unrelated": "submit"}


def test_retry_latest_takes_the_new_version(project, cli):
    project.write("code", "old")
    project.job("done", "cat code", files=["code"])
    project.job("alive", HOLD, on_change="keep")
    cli("reconcile")
    project.await_start("done"), project.await_start("alive")
    eventually(lambda: len(project.queue()) == 1)
    project.write("code", "new")
    project.job("alive", "echo second", on_change="keep")
    assert cli.actions("plan") == {}
    cli.refuses("--latest", "retry", "alive")
    assert cli.actions("retry", "*", "--latest") == {"done": "submit", "alive": "replace"}
    assert {(job["state"], job["outdated"]) for job in cli.settle().values()} == {("succeeded", False)}
    assert (cli("logs", "done").stdout, cli("logs", "alive").stdout) == ("new", "second\n")


def test_retry_force_runs_one_finished_sample_and_what_needs_it(project, cli):
    project.job("align", 'cat "$HERE/data" > bam', matrix={"s": ["A", "B"], "lane": [1]}, outputs={"bam": "bam"})
    each = [{"job": "align", "each": True}]
    project.job("call", 'cat "$RECONCILER_INPUT_ALIGN_BAM"', matrix={"s": ["A", "B"]}, needs=each)
    (project.here / "data").write_text("old")
    cli.settle()
    (project.here / "data").write_text("new")
    assert cli.actions("retry", "align.s=B", "--force") == {"align.lane=1,s=B": "submit"}
    assert {(job["state"], job["outdated"]) for job in cli.settle().values()} == {("succeeded", False)}
    assert [cli("logs", f"call.s={sample}").stdout for sample in "AB"] == ["old", "new"]
    assert [len(project.starts(name)) for name in cli.status()] == [1, 2, 1, 2]
    assert cli.actions("plan") == {}


def test_cancelled_stays_cancelled_until_retried(project, cli):
    project.job("train", HOLD, retries={"cancelled": 3})
    project.job("sweep", matrix={"n": [1, 2]}, partition="parked", labels={"kind": "trial"})
    project.job("precious", partition="parked", protect=True)
    cli("reconcile")
    project.await_start("train")
    project.job("unsent")
    cli.refuses("protect: true", "cancel", "precious")
    assert cli.actions("cancel", "train", "sweep.n=1", "unsent").keys() == {"train", "sweep.n=1", "unsent"}
    eventually(lambda: len(project.queue()) == 2)
    assert cli.actions("reconcile") == cli.actions("cancel", "train") == {}
    assert {name for name, job in cli.status().items() if job["state"] == "queued"} == {"sweep.n=2", "precious"}
    assert "precious has `protect: true`" in cli("cancel", "sweep", "precious", expect=1).stderr
    assert len(project.queue()) == 1
    assert cli.actions("retry", "--label", "kind=trial").keys() == {"sweep.n=1", "sweep.n=2"}
    assert cli.actions("retry", "--state", "cancelled").keys() == {"train", "unsent"}
    project.await_start("train", times=2)


def test_an_order_can_be_for_some_indices(project, cli):
    project.job("tasks", array="0-3", partition="parked")
    project.job("tasks2", partition="parked")
    cli("reconcile")
    cli.refuses("tasks --index 2", "cancel", "tasks[2]")
    cli.refuses("has the index 4", "cancel", "tasks", "--index", "3-4")
    cli("cancel", "tasks*", "--index", "1-2")
    cli("retry", "tasks", "--index", "2")
    status = cli.status()
    assert (status["tasks"]["counts"], status["tasks2"]["state"]) == ({"queued": 3, "cancelled": 1}, "queued")
    assert len(project.queue()) == 4 and cli.actions("plan") == {}


def contents(project):
    return {path.read_text() for path in project.root.rglob("*") if path.name == "made" or path.parent.name == "blobs"}


def test_gc_deletes_only_what_nothing_needs(project, cli):
    def job(name, text, then="true", **keys):
        project.job(name, f'printf {text} > made; printf {name}-state > "$RECONCILER_STATE/made"; {then}', **keys)

    for file in ("shared", "own"):
        project.write(file, f"{file}-blob")
    job("edited", "edited-1", files=["shared"])
    job("removed", "removed-1", "mkdir sealed; touch sealed/x; chmod a-w sealed", files=["shared", "own"])
    job("lodger", "lodger-1")
    job("parent", "parent-1")
    job("child", "child-1", HOLD, needs=["parent"], on_change="keep")
    job("visitor", "visitor-1", workdir=str(project.here))
    cli("reconcile")
    project.await_start("child")
    eventually(lambda: len(project.queue()) == 1)
    before = cli.status()
    assert cli.json("gc")["items"] == []

    for name in ("removed", "lodger", "visitor"):
        project.remove(name)
    job("edited", "edited-2", files=["shared"])
    job("parent", "parent-2")
    project.job("tenant", workdir=before["lodger"]["workdir"], partition="parked")
    cli("reconcile")
    project.await_start("edited", times=2), project.await_start("parent", times=2)
    eventually(lambda: len(project.queue()) == 2)
    everything, records = contents(project), sorted(project.root.glob("*/*/attempts/*/*"))

    assert {item["job"] for item in cli.json("gc", "rem*", "--dry-run")["items"]} == {"removed"}
    listing = cli("gc", input="n\n", expect=1)
    assert before["removed"]["workdir"] in listing.stdout and "would not run it again" in listing.stderr
    cli.refuses("Nobody is there", "gc")
    assert contents(project) == everything

    ledger = {path: path.stat().st_mtime_ns for path in project.root.glob("*/*/ledger/**/*")}
    project.configure(cluster={"login_setup": "ulimit -f 0"})  # As on a full disk, no file can grow.
    assert cli.json("gc", "--yes")["deleted"]
    gone = {"edited-1", "removed-1", "own-blob", "removed-state", "lodger-state", "visitor-state"}
    assert everything - contents(project) == gone
    assert not Path(before["removed"]["workdir"]).exists() and (project.here / "made").exists()
    assert ledger == {path: path.stat().st_mtime_ns for path in project.root.glob("*/*/ledger/**/*")}
    assert records == sorted(project.root.glob("*/*/attempts/*/*"))
    assert cli.json("gc")["items"] == [] and cli.actions("plan") == {}
    job("edited", "edited-1", files=["shared"])
    assert cli.actions("plan") == {}


def test_gc_spares_what_a_concurrent_pass_has_taken_up(project, cli, monkeypatch):
    project.write("data", "blob")
    project.job("train", "echo saved > made; false", files=["data"])
    project.job("other", partition="parked")
    cli("reconcile")
    eventually(lambda: len(project.queue()) == 1)
    project.remove("train")
    everything, rename = contents(project), Files.rename

    def pass_first(*args):
        monkeypatch.setattr(Files, "rename", rename)
        project.job("train", "echo saved > made; false", files=["data"], partition="parked")
        assert project.reconcile() == {"train": "submit"}
        return rename(*args)

    monkeypatch.setattr(Files, "rename", pass_first)
    assert "come into use" in cli("gc", "--yes").stderr
    assert contents(project) == everything and not list(project.root.rglob("*.gc"))


def test_gc_and_adopt_refuse_a_stale_checkout(project, cli):
    project.job("first", partition="parked")
    old = project.commit()
    project.job("second", partition="parked")
    project.commit()
    cli("reconcile")
    project.git("checkout", old)
    cli.refuses("does not descend", "gc", "--yes")
    cli.refuses("does not descend", "adopt", "first", "--succeeded")
