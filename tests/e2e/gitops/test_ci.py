"""The Action's and the GitLab template's own steps, on real Slurm, and what `init` writes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.runner import ACTION, TOP, Runner
from tests.support.web import Comments

MARKER = "<!-- reconciler plan: .  -->"


@pytest.fixture
def proposed(project):
    """A project whose main branch is empty, with a branch `request` checked out."""
    project.configure(branch="main")
    project.commit()
    project.git("checkout", "-b", "request")
    return project


@pytest.mark.long
def test_the_action_from_pull_request_to_merge(proposed, tmp_path):
    with Comments("github", f"{MARKER}\nNo changes.") as api:
        runner = Runner(proposed, tmp_path, api)
        proposed.write("jobs/a,b.yaml", "run: x\nmemory: 4G\n")
        proposed.commit()
        log = runner.github("pull_request", "request", expect=1)
        assert "\n::error file=jobs/a%2Cb.yaml,line=2,col=1,title=reconciler::" in log
        assert ["The project is not valid" in comment for comment in api.ours] == [True]

        proposed.remove("a,b")
        proposed.job("train", "::error::forged", partition="parked")
        proposed.write("yaml.py", "raise SystemExit('imported from the checkout')")
        proposed.commit()
        stop, *lines, resume = runner.github("pull_request", "request").splitlines()
        assert resume == f"::{stop.removeprefix('::stop-commands::')}::"
        assert any("forged" in line for line in lines)
        assert api.ours == [f"{MARKER}\n{(runner.temp / 'summary').read_text()}"]
        assert "Plan: 1 to submit." in api.ours[0]
        assert "check:" in api.ours[0]
        assert "refused" not in api.ours[0]
        assert (runner.temp / "output").read_text() == "actions=1\n"

        proposed.env["RECONCILER_SSH_PORT"], api.may_write = "1", False
        runner.github("pull_request", "request", fork=True)
        assert "No cluster was asked" in (runner.temp / "summary").read_text()
        del proposed.env["RECONCILER_SSH_PORT"]
        runner.github("pull_request_target", "request", command="reconcile", expect=1)
        assert proposed.queue() == {}

        proposed.git("branch", "--force", "main", "request")
        runner.github("push", "main")
        assert "Done: 1 submitted." in (runner.temp / "summary").read_text()
        runner.github("schedule", "main")
        assert len(proposed.queue()) == len(api.ours) == 1


def test_the_gitlab_template_from_merge_request_to_merge(proposed, tmp_path):
    with Comments("gitlab", MARKER) as api:
        runner = Runner(proposed, tmp_path, api)
        proposed.write("jobs/train.yaml", "run: x\nmemory: 4G\n")
        proposed.commit()
        runner.gitlab("reconciler-plan", "request", expect=1)
        [fault] = json.loads((runner.top / "reconciler-code-quality.json").read_text())
        assert fault["location"] == {"path": "jobs/train.yaml", "lines": {"begin": 2}}

        proposed.job("train", partition="parked")
        proposed.commit()
        runner.gitlab("reconciler-plan", "request")
        assert api.ours == [f"{MARKER}\n{(runner.top / 'reconciler-summary.md').read_text()}"]
        assert "Plan: 1 to submit." in api.ours[0]

        proposed.git("branch", "--force", "main", "request")
        runner.gitlab("reconciler-reconcile", "main")
        assert len(proposed.queue()) == 1


@pytest.mark.slow
def test_both_install_reconciler_by_themselves(proposed, tmp_path):
    proposed.job("train", partition="parked")
    proposed.commit()
    pip = {name: value for name, value in os.environ.items() if re.match(r"(?i)PIP_|HOME|\w+_proxy|SSL_|REQ", name)}
    path = f"{Path(sys.base_prefix) / 'bin'}:/usr/bin:/bin"
    with Comments("github", "") as api:
        runner = Runner(proposed, tmp_path, api)
        runner.clone("request")
        env = pip | {"PYTHON": sys.executable, "GITHUB_ACTION_PATH": TOP, "GITHUB_PATH": runner.temp / "path"}
        runner.bash(ACTION["runs"]["steps"][1]["run"], env, 0, cwd=runner.temp)
        runner.github("pull_request", "request", path=f"{(runner.temp / 'path').read_text().strip()}:{path}")
        assert len(api.ours) == 1
    with Comments("gitlab", "") as runner.api:
        install = pip | {"RECONCILER_PACKAGE": TOP, "PATH": path, "TMPDIR": tmp_path}
        runner.gitlab("reconciler-plan", "request", install=install)
        assert len(runner.api.ours) == 1


def test_init_starts_a_project_that_runs_and_overwrites_nothing(new_project, slurm):
    project = new_project(slurm, transport="local")
    project.commit()
    assert "RECONCILER_" in project.run("-C", "a b", "init", "--action", "lab/tool@v1").stderr
    workflow = yaml.safe_load((project.folder / ".github/workflows/reconciler-a-b.yml").read_text())
    assert workflow["jobs"]["reconciler"]["steps"][1]["with"] == {"directory": "a b"}
    assert workflow["jobs"]["reconciler"]["steps"][0]["with"] == {"lfs": True}

    [hook] = yaml.safe_load((TOP / ".pre-commit-hooks.yaml").read_text())
    assert project.run("-C", "a b", *hook["args"]).stdout == "Valid: 1 job.\n"
    project.env["HOME"] = str(project.folder.parent)
    assert "1 to submit" in project.run("-C", "a b", "plan", "--check").stdout

    project.write(".gitlab-ci.yml", "theirs: {script: x}")
    before = (project.folder / "reconciler.yaml").read_text()
    assert "include" in project.run("init").stderr
    assert (project.folder / "reconciler.yaml").read_text() == before
    assert (project.folder / ".gitlab-ci.yml").read_text() == "theirs: {script: x}"
    assert (project.folder / ".gitlab/reconciler.yml").exists()
    assert not list((project.folder / "jobs").iterdir())
