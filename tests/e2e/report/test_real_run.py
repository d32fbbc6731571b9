"""`history` and `report` of jobs that really ran, were preempted, failed and were removed."""

import pytest

from reconciler.commands.history import history, report
from reconciler.commands.plan import look
from reconciler.commands.reconcile import reconcile
from reconciler.errors import Permanent
from reconciler.model.request import Request, Selection
from reconciler.planner import upkeep
from reconciler.workspace.workspace import Workspace
from tests.support.project import HOLD
from tests.support.reports import NAMES, table


def story(attempts):
    return [(each["job"], each["attempt"], each["state"], [run["state"] for run in each["runs"]]) for each in attempts]


def files(project):
    return {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}


@pytest.mark.long
def test_preemptions_and_their_commits_reach_the_history_and_the_page(project, browser, tmp_path):
    project.job("spot", HOLD, partition="spot", gpus=1, labels={"team": "vision"})
    project.job("train", HOLD, partition="batch")
    project.job("dropped", partition="parked")
    project.job("score", "exit 3", needs=["train"])
    first = project.commit()
    project.reconcile()
    train, spot = project.await_start("train"), project.await_start("spot")
    project.slurm.preempt(spot)
    project.slurm.preempt(train)
    project.remove("dropped")
    second = project.commit()
    project.reconcile()
    project.await_start("train", times=2)
    resumed = project.await_start("spot", times=2)

    before = files(project)
    live = project.json("history")
    assert files(project) == before
    assert live["version"] == 1
    assert sorted(story(live["attempts"])) == [
        ("dropped", 1, "removed", []),
        ("score", 1, "queued", []),
        ("spot", 1, "preempted", ["preempted"]),
        ("spot", 2, "running", ["running"]),
        ("train", 1, "running", ["preempted", "running"]),
    ]

    project.release()
    project.finish(expect=3)
    [found] = project.json("history", resumed)["attempts"]
    assert (found["job"], found["commit"], found["gpus"]) == ("spot", second, 1)
    assert found["why"].startswith("preempted") and found["nodes"] in ("n1", "n2")
    _, start, restart, failure, *_ = project.run("history", "--slurm-id", train, "score").stdout.splitlines()
    assert start.split()[:5] == ["train", "preempted", "1", train, first[:8]]
    assert restart.split()[:2] == ["train", "succeeded"] and restart.endswith("restart 1")
    assert failure.endswith("new → failed: exit code 3")

    project.run("report", "--out", tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    assert sorted(browser.texts("#table .badge")) == ["failed", "removed", "succeeded", "succeeded"]
    assert browser.texts("#card-attempts .notes > *") == ["2 preemptions", "1 restart"]
    assert len(browser.texts("#lanes .run.preempted")) == 2
    assert [title[:8] for title in browser.texts("#commits .commit", "title")] == [first[:8], second[:8]]
    assert browser.texts("#graph .arrow", "dataset.from") == ["train"]
    browser.open(tmp_path / "report.html", "q=team=vision")
    assert browser.texts(NAMES) == ["spot"]
    assert not browser.complaints()


@pytest.mark.slow
def test_saves_packs_and_an_edit_reach_the_page(project, browser, tmp_path):
    def cut_short(save):
        return f"trap '{save}; exit' USR1; sleep 2; scancel --batch --signal=USR1 $SLURM_JOB_ID; sleep 600 & wait"

    once = {"checkpoint": True, "retries": {"timeout": 0}}
    project.job("saving", cut_short("date >model"), **once)
    project.job("silent", cut_short(":"), **once)
    project.job("sweep", "sleep 1", matrix={"seed": [2, 20, 21, 22]}, pack={"points": 4, "parallel": 2})
    project.job("score", matrix={"seed": [2, 20]}, needs=["sweep"])
    project.finish(expect=3)
    project.job("score", "echo mended", matrix={"seed": [2, 20]}, needs=["sweep"], on_change="keep")

    project.run("report", "--out", tmp_path / "report.html")
    browser.open(tmp_path / "report.html", "job=saving")
    rows = table(browser, "Useful", "Note")
    assert [rows[name][0] for name in ("saving", "silent", "sweep.seed=2")] == ["100%", "0%", "100%"]
    assert rows["score.seed=2"][1].count("outdated") == 1
    assert browser.texts("#details li")[0].endswith("(saved; nothing lost)")
    browser.open(tmp_path / "report.html", "job=silent")
    assert browser.texts("#details li")[0].endswith("(all lost: no save was seen)")
    browser.open(tmp_path / "report.html", "q=seed=2&job=sweep.seed=2")
    assert browser.texts(NAMES) == ["sweep.seed=2", "score.seed=2"]
    assert "1 CPU" in browser.texts(".attempt dd"), "its own, and not its pack's two"
    assert not browser.complaints()


def test_the_archive_a_rename_and_the_ids_of_an_array(project, monkeypatch):
    def attempts(*names, ids=(), **narrowing):
        with Workspace(project.folder) as workspace:
            return history(workspace, Selection(names, **narrowing), ids)["attempts"]

    def one_pass():
        with Workspace(project.folder) as workspace:
            reconcile(workspace, Request())
        project.await_empty_queue()

    monkeypatch.setattr(upkeep, "ARCHIVE_AT", 1)
    for name, value in project.slurm.env.items():
        monkeypatch.setenv(name, value)
    project.job("shards", array="0-1")
    assert attempts("shards") == []
    for revision in "abc":
        project.job("old", revision=revision)
        one_pass()
    project.remove("shards")
    one_pass()
    project.remove("old")
    project.job("new", revision="c", renamed_from="old", labels={"keep": "yes"})
    one_pass()
    with Workspace(project.folder) as workspace:
        assert len(list(look(workspace, Request()).plans[0].ledger)) == 2, "the rest is archived"
        assert [(job["name"], job["state"]) for job in report(workspace, Selection(("sh*",)))["jobs"]] == [
            ("shards[0]", "removed"),
            ("shards[1]", "removed"),
        ]
    assert story(attempts(labels={"keep": "yes"})) == [("new", n, "succeeded", ["succeeded"]) for n in (1, 2, 3)]

    project.write("jobs/broken.yaml", "run: [")
    zero, one = attempts("shards")
    assert attempts(ids=[zero["slurm_id"].partition("_")[0]]) == [zero, one]
    assert attempts(one["slurm_id"]) == [one]
    assert attempts(*project.starts("shards.0")) == [zero], "a task's own $SLURM_JOB_ID"
    project.remove("broken")
    for asked, words in [
        ({"ids": ["12x"]}, "not a Slurm id"),
        ({"ids": ["99999999"]}, "no attempt with the Slurm id 99999999"),
        ({"clusters": ("mars",)}, "no cluster mars"),
    ]:
        with pytest.raises(Permanent, match=words):
            attempts(**asked)
    with pytest.raises(Permanent, match="Did you mean shards"):
        attempts("shard")

    clusters = {"main": project.cluster(), "down": project.cluster() | {"login_setup": "exit 1"}}
    project.configure(defaults={"cluster": "main"}, clusters=clusters)
    partial = project.run("history", "new", "--format", "markdown", expect=75)
    assert "| new | succeeded | 3 |" in partial.stdout and "Cluster down is left out" in partial.stderr
    assert '"unreachable":{"down":' in project.run("report", "--out", "-", expect=75).stdout
