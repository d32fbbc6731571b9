"""A ledger that is damaged or gone stops every pass, and says how to go on."""

import shutil

import pytest

from reconciler.commands.ledger.recover import recover
from reconciler.errors import Permanent
from reconciler.workspace.workspace import Workspace
from tests.support import passes
from tests.support.project import HOLD, eventually

STATES = {"finished": "succeeded", "failed": "failed", "running": "running", "queued": "queued"}


@pytest.fixture
def project(project):
    project.job("finished")
    project.job("failed", "exit 3")
    project.job("running", HOLD)
    project.job("queued", needs=["running"])
    project.ledger = project.root / project.name / "main" / "ledger"
    return project


def start(project):
    passes.reconcile(project)
    eventually(lambda: sorted(project.queue("all").values()) == ["COMPLETED", "FAILED", "PENDING", "RUNNING"])
    project.await_start("running")
    passes.reconcile(project)
    return project.queue("all")


def newest(project):
    return max(project.ledger.glob("0*/*"))


def rebuild(project):
    with Workspace(project.folder) as workspace:
        return recover(workspace.sites["main"])


def check_nothing_ran_again(project, jobs):
    assert passes.states(project) == STATES
    assert passes.reconcile(project) == {}
    assert project.queue("all") == jobs


def test_each_kind_of_damage_is_refused_and_recovered_from(project):
    jobs = start(project)
    assert rebuild(project) is None
    damage = {
        "cut short": lambda path: path.write_bytes(path.read_bytes()[:-90]),
        "checksum": lambda path: path.write_bytes(path.read_bytes().replace(b'"succeeded"', b'"preempted"')),
        "not in the form": lambda path: path.write_bytes(b"\xff\x00 rubbish"),
        "holds version": lambda path: path.rename(path.with_name(f"{int(path.name) + 1:09}")),
        "is empty": lambda path: path.unlink(),
        "is missing": lambda path: shutil.rmtree(project.ledger),
    }
    for words, harm in damage.items():
        harm(newest(project))
        with pytest.raises(Permanent, match=f"(?s){words}.*reconciler ledger recover"):
            passes.reconcile(project, new_ledger=words != "is missing")
        assert len(list(rebuild(project))) == 4
        check_nothing_ran_again(project, jobs)
    project.release()
    assert passes.finish(project)["queued"] == "succeeded"
    assert [len(project.starts(name)) for name in STATES] == [1] * 4


def test_a_deleted_ledger_is_recovered_by_the_command(project, store):
    passes.use_store(project, store)
    jobs = start(project)
    if store == "git":
        project.git("push", "origin", f":refs/reconciler/{project.name}/main")
    else:
        shutil.rmtree(project.ledger)
    assert "--new-ledger" in project.run("reconcile", expect=1).stderr
    assert "4 attempts" in project.run("ledger", "recover").stderr
    check_nothing_ran_again(project, jobs)


def test_a_ledger_of_a_newer_format_is_left_alone(project):
    start(project)
    path = newest(project)
    path.write_bytes(newer := path.read_bytes().replace(b'"format":1', b'"format":99'))
    for action in (passes.reconcile, passes.status, rebuild):
        with pytest.raises(Permanent, match=r"(?s)format 99.*Upgrade"):
            action(project)
    assert (newest(project), path.read_bytes()) == (path, newer)


def test_with_the_records_gone_too_only_new_ledger_goes_on(project):
    jobs = start(project)
    shutil.rmtree(project.ledger.parent)
    with pytest.raises(Permanent, match="--new-ledger"):
        passes.reconcile(project)
    with pytest.raises(Permanent, match="no record of the project's live jobs"):
        rebuild(project)
    assert project.queue("all") == jobs

    [old] = project.starts("running")
    assert f"reconciler adopt running {old}" in project.run("reconcile", "--new-ledger").stdout
    project.await_start("finished", times=2)
    assert project.queue()[old] == "RUNNING"

    project.run("cancel", "running")
    eventually(lambda: [each for each, state in project.queue().items() if state != "PENDING"] == [old])
    project.run("adopt", "running", old)
    assert (passes.status(project)["running"]["slurm_id"], passes.plan(project)) == (old, {"queued": "update"})


def test_what_was_archived_stays_finished_through_a_recovery(project, monkeypatch):
    monkeypatch.setattr("reconciler.planner.upkeep.ARCHIVE_AT", 1)
    jobs = start(project)
    project.remove("finished")
    passes.reconcile(project)
    project.job("finished")
    [part] = project.ledger.glob("archive/*")
    part.write_bytes(part.read_bytes()[:-9])
    with pytest.raises(Permanent, match=r"(?s)archive.*reconciler ledger recover"):
        passes.reconcile(project)
    assert rebuild(project)
    check_nothing_ran_again(project, jobs)
