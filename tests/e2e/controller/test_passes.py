"""What the controller does for a project, with nobody logged in."""

import os
import subprocess

import pytest

from tests.support.project import HOLD, eventually


@pytest.mark.slow
def test_a_merge_arrives_and_a_preempted_job_returns_whatever_the_branch_holds(controller):
    project = controller.project
    project.job("train", f'env > "$HERE/env"; {HOLD}', partition="spot", secrets=["API_KEY"])
    good = controller.merge()
    project.env["API_KEY"] = "it's a\nsecret"
    assert "API_KEY" in controller.install().stdout
    del project.env["API_KEY"]
    first = project.await_start("train")
    assert controller.await_status(state="ok")["commit"] == good
    assert f"commit {good[:10]}" in project.run("status").stdout

    project.write("jobs/train.yaml", "run: [")
    bad = controller.merge()
    failing = controller.await_status(state="failing")
    assert (failing["commit"], failing["tending"]) == (good, True)
    assert bad[:10] in failing["reason"] and "jobs/train.yaml" in failing["reason"]
    os.rename(controller.remote, project.here / "away")
    controller.slurm.preempt(first)
    project.await_start("train", 2)
    eventually(lambda: "cannot be fetched" in controller.status()["reason"])

    os.rename(project.here / "away", controller.remote)
    project.git("checkout", good, "--", ".")
    project.job("plain", 'env > "$HERE/plain"')
    controller.await_status(state="ok", commit=controller.merge(), tending=False)
    project.await_start("plain")
    assert "API_KEY=it's a\nsecret" in (project.here / "env").read_text()
    seen = eventually(lambda: (project.here / "plain").exists() and (project.here / "plain").read_text())
    assert "API_KEY" not in seen and "reconciler-controller" not in seen
    readable = controller.slurm.run("grep", "-rl", "it's a", controller.folder).stdout.split()
    assert [os.stat(path).st_mode & 0o777 for path in readable] == [0o600]
    assert "event=resubmit job=train" in project.run("controller", "logs").stdout

    project.run("controller", "remove")
    assert not controller.jobs() and not controller.folder.exists()
    assert project.json("status")["controllers"] == []
    assert list(project.queue().values()) == ["RUNNING"] and len(project.starts("train")) == 2


@pytest.mark.slow
def test_what_cannot_work_is_refused_before_anything_is_queued(controller):
    project = controller.project
    controller.merge()
    for args, said in [
        (("--ref", "mian"), "It has main."),
        (("--repo", project.here / "missing"), "cannot fetch"),
        (("--command", "/bin/false"), "is not a reconciler"),
        (("--every", "often"), "not a duration"),
        (("--every", "7m", "--scrontab"), "divide an hour"),
    ]:
        assert said in controller.install(*args, expect=1).stderr
    project.configure(cluster={"controller": {"partition": "nowhere"}})
    assert "clusters.main.controller" in controller.install(expect=1).stderr
    assert not controller.jobs()
    assert "No controller" in project.run("controller", "status").stdout


@pytest.mark.slow
def test_a_commit_that_moves_the_project_is_not_applied(controller):
    project = controller.project
    project.job("once")
    controller.merge()
    controller.install()
    controller.await_status(state="ok")
    project.configure(project=f"{project.name}-new")
    controller.merge()
    project.configure()
    assert "changes `project`" in controller.await_status(state="failing")["reason"]
    assert len(eventually(lambda: project.starts("once"))) == 1


@pytest.mark.slow
def test_it_is_safe_beside_a_watch_and_a_laptop(controller):
    project = controller.project
    project.job("sweep", matrix={"n": list(range(12))})
    project.job("after", needs=["sweep"])
    controller.merge()
    with project.start("reconcile", "--watch", "--interval", "0.5", stderr=subprocess.DEVNULL) as watch:
        try:
            controller.install(every="1s")
            states = {job["state"] for job in project.finish().values()}
            controller.await_pass()
        finally:
            watch.terminate()
    assert states == {"succeeded"} and controller.status()["state"] == "ok"
    assert {len(project.starts(name)) for name in project.status()} == {1}


@pytest.mark.slow
def test_a_private_repository_is_fetched_by_the_deploy_key(controller):
    project, slurm = controller.project, controller.slurm
    project.job("hello")
    controller.merge()
    keys = project.here / "deploy_keys"
    service = slurm.add_sshd(f"AuthorizedKeysFile {keys}")
    try:
        url = f"ssh://{slurm.user}@127.0.0.1:{service.port}{controller.remote}"
        said = controller.install("--repo", url, "--ref", "main").stdout
        assert "cannot fetch yet" in said and "host key SHA256:" in said and "PRIVATE" not in said
        assert "Permission denied" in controller.await_status(state="failing")["reason"]
        keys.write_text(said.splitlines()[-1])
        project.await_start("hello")
        again = controller.install("--repo", url).stdout
        assert "upgraded" in again and again.splitlines()[-1] == said.splitlines()[-1]
    finally:
        slurm.stop(service.name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "login_setup", [None, "export PIP_CONFIG_FILE=/dev/null PIP_NO_INDEX=1"], ids=["index", "none"]
)
def test_it_sets_up_a_private_copy(controller, login_setup):
    project = controller.project
    project.configure(cluster={"login_setup": login_setup})
    project.job("hello")
    controller.merge()
    install = ("controller", "install", "--repo", controller.remote, "--every", "5s")
    said = project.run(*install).stderr
    assert "Installing reconciler" in said and (not login_setup or "this machine's are sent" in said)
    project.await_start("hello")
    assert "Installing reconciler" not in project.run(*install).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("program", "said"), [("git", "needs git"), ("python", "no Python 3.11")])
def test_what_the_cluster_lacks_is_named(controller, program, said):
    project, folder = controller.project, controller.project.here / "bin"
    folder.mkdir()
    for path in os.scandir("/usr/bin"):
        if not path.name.startswith((program, "uv", "conda", "mamba", "micromamba")):
            (folder / path.name).symlink_to(path)
    project.configure(cluster={"login_setup": f"PATH={folder}"})
    controller.merge()
    assert said in project.run("controller", "install", "--repo", controller.remote, expect=1).stderr
