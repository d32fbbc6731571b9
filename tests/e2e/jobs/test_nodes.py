"""`node_check`, and keeping away from bad nodes."""

import json

import pytest

from tests.support.project import eventually

NOT_ON_N1 = '[ "$SLURMD_NODENAME" != n1 ]'
WHERE = 'echo "$SLURM_JOB_NODELIST" >> "$HERE/nodes.$RECONCILER_JOB"\n'


def ran_on(project, name):
    return (project.here / f"nodes.{name}").read_text().split()


def excluded(project, slurm_id):
    return project.slurm.run("squeue", "-j", slurm_id, "-ho", "%x").stdout.strip()


def test_a_node_that_fails_its_check_is_avoided_until_that_is_cleared(project, cli):
    project.job("both", nodes=2, node_check=f"echo looked >&2; {NOT_ON_N1}", retries={"bad_node": 0})
    project.job("queued", partition="parked")
    project.job("picky", partition="parked", exclude="n2")
    cli("reconcile")
    eventually(lambda: len(project.queue()) == 2)
    assert cli.actions("reconcile") == {"queued": "update"}
    jobs = cli.status()
    assert (jobs["both"]["reason"], jobs["both"]["exit_code"]) == ("failed its node check on n1", None)
    assert jobs["both"]["stderr"].count("looked") == 2 and not project.starts("both")
    assert [excluded(project, jobs[name]["slurm_id"]) for name in ("queued", "picky")] == ["n1", "n2"]
    assert "it failed the node_check of both" in cli("nodes").stdout

    assert [node["name"] for node in cli.json("nodes", "--clear")["nodes"]] == ["n1"]
    assert not cli.json("nodes")["nodes"]
    assert cli.actions("reconcile") == {"queued": "update"}
    assert not excluded(project, jobs["queued"]["slurm_id"])


@pytest.mark.slow
@pytest.mark.site
def test_jobs_of_every_shape_move_or_say_why_not(project):
    checked = {"node_check": NOT_ON_N1, "retries": {"bad_node": 1}}
    project.job("sweep", WHERE, array="0-3", **checked)
    project.job("pinned", nodelist="n1", **checked)
    project.job("sound", WHERE, nodes=2, ntasks=2, srun=True, node_check='test -e "$HERE"')
    project.job("parts", run="", components=[{"run": "true", "nodelist": node} for node in ("n2", "n1")], **checked)
    jobs = project.finish(expect=3)
    spent = "failed its node check on n1; its one retry is spent"
    assert {name: job["reason"] for name, job in jobs.items()} == {
        "sweep": "",
        "sound": "",
        "pinned": spent,
        "parts": spent,
    }
    assert ran_on(project, "sweep") == ["n2"] * 4


@pytest.mark.slow
def test_cancelling_a_check_that_hangs_blames_no_node(project, cli):
    project.job("train", node_check='touch "$HERE/checking"; sleep 600')
    cli("reconcile")
    eventually((project.here / "checking").exists)
    project.slurm.run("scancel", *project.queue())
    project.await_empty_queue()
    assert cli.status()["train"]["state"] == "cancelled"
    assert not cli.json("nodes")["nodes"]


@pytest.mark.slow
def test_a_broken_node_with_no_new_key(project, cli):
    project.job("sweep", WHERE + NOT_ON_N1, matrix={"n": list(range(8))}, retries={"failed": 1})
    project.job("pinned", "false", nodelist="n1")
    jobs = project.finish(expect=3)
    assert [name for name, job in jobs.items() if job["state"] != "succeeded"] == ["pinned"]
    assert "failed with exit code 1; on n1" in cli("status").stdout
    assert [(node["name"], node["cause"]) for node in cli.json("nodes")["nodes"]] == [("n1", "failures")]
    if project.transport != "rest":
        newest = max(path for path in project.root.glob("*/main/ledger/[0-9]*/*") if path.stat().st_size)
        assert json.loads(newest.read_text().partition("\n")[0])["format"] == 1


@pytest.mark.slow
def test_a_check_that_hangs_has_failed(project, cli):
    project.job("train", nodes=2, node_check=f"{NOT_ON_N1} || sleep 3600", retries={"bad_node": 0})
    cli("reconcile")
    eventually(lambda: not project.queue(), seconds=400, every=5)
    assert cli.status()["train"]["reason"] == "failed its node check on n1"
