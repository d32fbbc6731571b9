"""Several clusters in one project, and jobs that move between them."""

from collections import Counter
from dataclasses import replace

import pytest

from reconciler.ledger.cluster import ClusterLedger
from tests.support.passes import Pass
from tests.support.project import HOLD, eventually

SLOW_TO_END = f"""trap 'sleep 1; rm "$HERE/busy"; exit' TERM; touch "$HERE/busy"; {HOLD} & wait; sleep 1"""


@pytest.fixture
def configure(project, new_sandbox):
    """Two real clusters. One that is `down` is given a port on which nothing listens."""
    sandboxes = {"east": project.slurm, "west": new_sandbox()}

    def write(names=("east", "west"), down=""):
        clusters = {name: project.cluster(sandboxes[name]) | ({"port": 1} if name == down else {}) for name in names}
        project.configure(clusters=clusters)

    write.west = lambda: sandboxes["west"].run("squeue", "-h", "-o", "%j").stdout.split()
    return write


@pytest.fixture
def project(new_project, slurm):
    return new_project(slurm, transport="ssh")


def test_a_move_waits_for_the_old_job_and_a_silent_cluster_stops_no_other(project, configure):
    configure()
    project.job("train", SLOW_TO_END, cluster="east")
    project.job("refused", cluster="east", partition="nowhere")
    project.job("both", partition="parked", cluster="${{ matrix.on }}", matrix={"on": ["west", "east"]})
    project.reconcile(expect=1)
    project.await_start("train")
    project.remove("refused")
    project.job("refused", cluster="west", partition="parked")
    assert project.reconcile() == {"refused": "submit"}, "what Slurm never took need not be waited for"

    configure(down="east")
    project.job("train", 'test ! -e "$HERE/busy"', cluster="west")
    project.job("new", cluster="west", partition="parked")
    project.job("both", "echo", partition="parked", cluster="${{ matrix.on }}", matrix={"on": ["west", "east"]})
    document = project.json("reconcile", expect=75)
    assert {action["job"] for action in document["actions"]} == {"new", "both.on=west"}
    assert list(document["unreachable"]) == ["east"]
    held = [(each["job"], each["state"], each["reason"]) for each in document["held"]]
    assert held == [("train", "waiting", "it may still be alive on east")]

    configure(names=["west"])
    project.remove("both")
    assert "no longer names" in project.run("reconcile").stdout
    assert "train" not in configure.west()

    configure()
    assert project.finish("train")["train"]["state"] == "succeeded"
    assert len(project.starts("train")) == 2


def test_a_preempted_job_moves_only_once_its_old_cluster_will_not_resubmit_it(project, configure):
    configure()
    project.job("train", HOLD, cluster="east", partition="spot")
    project.reconcile()
    project.slurm.preempt(project.await_start("train"))
    project.await_empty_queue()
    project.job("train", HOLD, cluster="west", partition="parked")
    assert project.reconcile() == {}
    assert project.reconcile() == {"train": "submit"}
    assert (project.queue(), configure.west()) == ({}, ["train"])


def test_a_move_to_a_cluster_that_is_added_while_the_old_one_is_down(project, configure):
    configure(names=["east"])
    project.job("train", partition="parked")
    project.commit()
    project.reconcile()

    configure(down="east")
    project.job("renamed", partition="parked", cluster="west", renamed_from="train")
    project.remove("train")
    project.job("new", partition="parked", cluster="west")
    project.commit()
    assert project.reconcile(expect=75) == {"new": "submit"}
    assert project.reconcile(expect=75) == {}

    configure()
    assert project.reconcile() == {"train": "cancel"}
    eventually(lambda: not project.queue())
    assert project.reconcile() == {"renamed": "submit"}
    assert sorted(configure.west()) == ["new", "renamed"]


def test_a_busy_cluster_holds_up_no_other_and_is_named(project, configure, cli, monkeypatch):
    configure()
    project.job("slow", cluster="east", partition="parked")
    other = Pass(project.folder, at=("before", "submit"), hold=True).wait()
    monkeypatch.setattr("reconciler.engine.observe.LEASE", 3600)
    monkeypatch.setattr("reconciler.engine.rounds.PATIENCE", 1)
    project.job("free", cluster="west", partition="parked")
    document = cli.json("reconcile", expect=75)
    assert [action["job"] for action in document["actions"]] == configure.west() == ["free"]
    assert "Another pass" in document["unreachable"]["east"]
    other.resume().wait()


def test_a_forced_retry_that_is_overtaken_runs_once_on_each_cluster(project, configure, cli, monkeypatch):
    """On one cluster it loses its first write, so that nothing is on record; on the other, its second."""
    configure()
    project.job("both", cluster="${{ matrix.on }}", matrix={"on": ["west", "east"]})
    cli("reconcile", "--wait", "--interval", "0.3")
    real, writes = ClusterLedger.swap, Counter()

    def swap(store, layout, ledger, archived=None):
        writes[cluster := layout.root.rpartition("/")[2]] += 1
        if (cluster, writes[cluster]) in {("east", 1), ("west", 2)}:
            assert real(store, layout, replace(store.read(layout), serial=ledger.serial))
        return real(store, layout, ledger, archived)

    monkeypatch.setattr(ClusterLedger, "swap", swap)
    assert cli.actions("retry", "both", "--force") == {"both.on=west": "submit", "both.on=east": "submit"}
    cli("reconcile", "--wait", "--interval", "0.3")
    assert [len(project.starts(f"both.on={name}")) for name in ("west", "east")] == [2, 2]
    assert [job["attempt"] for job in cli.status().values()] == [2, 2]
