"""CI where GitHub and GitLab differ from the plain case: other events, other variables, and no login."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.support.runner import ACTION, Runner
from tests.support.web import Comments


@pytest.fixture
def proposed(project):
    """A project whose main branch is empty, with a branch `request` that adds a job."""
    project.commit()
    project.git("checkout", "-b", "request")
    project.job("train", partition="parked")
    project.commit()
    return project


@pytest.mark.slow
def test_github_plans_only_the_head_and_keeps_the_secret_host_out_of_the_comment(proposed, tmp_path):
    with Comments("github", "") as api:
        runner = Runner(proposed, tmp_path, api)
        assert "1 to submit" in runner.github("merge_group", "request")
        assert not api.ours and not proposed.queue()

        runner.github("pull_request_target", "request", checked_out="main", expect=1)
        assert "allow-unsafe-pr-checkout" in api.ours[0] and "No changes" not in api.ours[0]

        proposed.env |= {"RECONCILER_SSH_HOST": "hidden_user@127.0.0.1", "RECONCILER_SSH_PORT": "1"}
        runner.github("pull_request", "request", expect=75)
        assert "***" in api.ours[0] and "127.0.0.1" not in api.ours[0] and "hidden" not in api.ours[0]


@pytest.mark.slow
def test_gitlab_with_file_variables_in_branch_and_child_pipelines(proposed, slurm, tmp_path):
    proposed.env |= {
        "RECONCILER_SSH_HOST": f"{slurm.user}@127.0.0.1",
        "RECONCILER_SSH_PORT": str(slurm.ssh_port),
        "RECONCILER_SSH_PRIVATE_KEY": str(slurm.ssh_key),
        "RECONCILER_SSH_KNOWN_HOSTS": str(slurm.known_hosts),
    }
    with Comments("gitlab", "") as api:
        runner = Runner(proposed, tmp_path, api)
        runner.gitlab("reconciler-plan", "request", source="push")
        runner.gitlab("reconciler-plan", "request", source="parent_pipeline")
        assert ["1 to submit" in comment for comment in api.ours] == [True]
        runner.gitlab("reconciler-reconcile", "request", source="parent_pipeline", expect=1)
        proposed.git("branch", "--force", "main", "request")
        runner.gitlab("reconciler-reconcile", "main", source="parent_pipeline")
        assert len(proposed.queue()) == 1


@pytest.mark.long
def test_a_request_is_planned_from_the_ledger_with_no_login(new_project, slurm, tmp_path):
    project = new_project(slurm, transport="ssh")
    project.add_origin()
    project.configure(ledger="git")
    project.job("done", inputs={"hosts": "/etc/hosts"})
    project.job("waits", partition="parked")
    project.commit()
    project.reconcile()
    project.finish("done")

    project.configure(ledger="git", cluster={"port": 1})
    project.commit()
    project.git("checkout", "-b", "request")
    project.job("done", inputs={"hosts": "/etc/hosts"}, time="5")
    project.job("waits", partition="parked", time="5")
    project.job("new", needs=["done"])
    project.commit()
    assert project.plan("--from-ledger") == {"waits": "update", "new": "submit"}
    with Comments("github", "") as api:
        Runner(project, tmp_path, api).github("pull_request", "request")
        assert "1 to submit, 1 to update" in api.ours[0] and "last written" in api.ours[0]


def test_the_action_gives_its_python_its_library_and_gives_later_steps_nothing(tmp_path):
    """The Python here is a script that fails without the variable, as a relocated build does."""
    python, temp = tmp_path / "tool/bin/python", tmp_path / "temp"
    python.parent.mkdir(parents=True)
    temp.mkdir()
    check = f"#!/bin/bash\n[[ $LD_LIBRARY_PATH == {tmp_path}/tool/lib ]] || exit 127\n"
    python.write_text(check + '[[ $2 != -m ]] || { mkdir -p "$4/bin"; cp "$0" "$4/bin/pip"; cp "$0" "$4/bin/$4"; }\n')
    python.chmod(0o755)
    env = {"PATH": os.environ["PATH"], "PYTHON": str(python), "GITHUB_PATH": str(temp / "path")}
    subprocess.run(["bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][1]["run"]], cwd=temp, env=env, check=True)
    subprocess.run([f"{(temp / 'path').read_text().strip()}/reconciler", "--version"], env=env, check=True)


def test_init_offers_the_controller_and_names_the_owner(tmp_path):
    init = [sys.executable, "-m", "reconciler", "-C", tmp_path, "init", "--host", "ada@login.example.org"]
    assert "controller install" in subprocess.run([*init, "--controller"], capture_output=True, text=True).stderr
    settings = yaml.safe_load((tmp_path / "reconciler.yaml").read_text())
    assert settings["clusters"]["main"] == {"host": "ada@login.example.org", "owner": "ada", "controller": {}}
    assert (settings["ledger"], settings["branch"]) == ("git", "main")
    subprocess.run([*init[:5], "validate"], check=True)
