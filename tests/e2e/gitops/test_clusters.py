"""Several clusters in one project, and jobs that move between them."""

import pytest

from tests.support.project import HOLD, eventually

SLOW_TO_END = f"""trap 'sleep 1; rm "$HERE/busy"; exit' TERM; touch "$HERE/busy"; {HOLD} & wait"""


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
    assert document["held"] == [{"job": "train", "state": "waiting", "reason": "it may still be alive on east"}]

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
