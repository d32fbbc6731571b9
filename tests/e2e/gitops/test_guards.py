"""Each guard refuses the whole pass, and names the flag that lifts it."""

import shutil

import pytest

from reconciler.workspace.project import load_project
from tests.support.project import HOLD, eventually


def refusal(project, *args):
    before = project.queue()
    said = project.run(*args, "reconcile", expect=1).stderr
    assert project.queue() == before
    return said


def test_mass_cancellation_and_an_empty_project(project):
    project.configure(limits={"max_cancel": 1})
    project.job("a", HOLD)
    project.job("b", HOLD)
    project.job("c", partition="parked")
    project.reconcile()
    project.await_start("a")
    project.await_start("b")
    project.remove("a")
    project.job("b", "echo new")
    assert "--allow-mass-cancel" in project.json("plan")["refusals"][0]
    assert "2 of the running jobs" in refusal(project)

    project.configure()
    shutil.rmtree(project.folder / "jobs")
    assert "No manifest is left" in refusal(project)
    assert set(project.reconcile("--allow-mass-cancel").values()) == {"cancel"}
    project.await_empty_queue()


@pytest.mark.long
def test_an_old_or_diverged_commit_also_in_a_shallow_clone(project, tmp_path):
    project.job("a", partition="parked")
    old = project.commit()
    project.reconcile()
    project.commit()
    assert project.reconcile() == {}, "a pass with nothing to do must record its commit too"
    project.git("branch", "old", old)
    project.git("checkout", "-b", "side", old)
    project.job("side", partition="parked")
    project.commit()
    project.git("checkout", "main")
    project.commit()
    project.job("b", partition="parked")
    project.commit()
    for branch in ("old", "side", "main"):
        project.git("clone", "--depth=1", f"--branch={branch}", project.folder.as_uri(), tmp_path / branch)

    assert "--allow-rollback" in refusal(project, "-C", tmp_path / "old")
    assert "does not descend" in refusal(project, "-C", tmp_path / "side")
    assert "1 submitted" in project.run("-C", tmp_path / "main", "reconcile").stdout
    shutil.copytree(tmp_path / "old", tmp_path / "tarball", ignore=shutil.ignore_patterns(".git"))
    assert "not in git" in refusal(project, "-C", tmp_path / "tarball")
    assert "1 cancelled" in project.run("-C", tmp_path / "old", "reconcile", "--allow-rollback").stdout


@pytest.mark.long
def test_only_the_branch_applies_but_another_namespace_is_free(project):
    project.configure(branch="main")
    project.job("a", partition="parked")
    project.commit()
    project.reconcile()
    [ours] = project.queue()
    project.job("b", partition="parked")
    assert "uncommitted changes" in refusal(project)
    project.git("checkout", "-b", "idea")
    project.remove("a")
    project.commit()
    assert "is on idea" in refusal(project, "--project", project.name)
    assert "1 submitted." in project.run("--project", f"{project.name}-idea", "reconcile").stdout
    assert ours in project.queue()


def test_an_untracked_file_counts_only_if_the_project_reads_it(project):
    project.configure(policy="policy/hook.py")
    project.write("policy/hook.py", "def job_submit(job_desc, submit_uid): return 0")
    project.write("src/a.py", "")
    project.job("a", files=["src/"])
    project.commit()
    read = {"plan.json": False, "jobs/notes.md": False, "src/b.py": True, "jobs/b.yaml": True, "policy/more.py": True}
    for path, counts in read.items():
        project.write(path, "run: x")
        assert load_project(project.folder).project.checkout.clean is not counts, path
        (project.folder / path).unlink()


def test_a_missing_ledger(project):
    project.job("a")
    project.finish()
    for path in project.root.glob("*/main/ledger*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "--new-ledger" in refusal(project)
    assert project.reconcile("--new-ledger") == {"a": "submit"}
    eventually(lambda: len(project.starts("a")) == 2)
