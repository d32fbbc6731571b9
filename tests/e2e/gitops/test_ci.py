"""The Action's and the GitLab template's own steps, on real Slurm, and what `init` writes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.web import Comments

TOP = Path(__file__).parents[3]
BIN = Path(sys.executable).parent
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
TEMPLATE = TOP / "reconciler/scaffold/gitlab-ci.yml"
MARKER = "<!-- reconciler plan: .  -->"


class Runner:
    """Runs a step as the services do: in a fresh clone of depth 1, with an empty home."""

    def __init__(self, project, tmp_path, api):
        self.project, self.tmp, self.api, self.runs = project, tmp_path, api, 0

    def clone(self, branch):
        self.runs += 1
        self.top, self.temp = self.tmp / f"checkout{self.runs}", self.tmp / f"temp{self.runs}"
        self.temp.mkdir()
        self.project.git("clone", "--depth=1", f"--branch={branch}", self.project.folder.as_uri(), self.top)
        self.project.git("-C", self.top, "checkout", "--detach")
        return self.project.git("rev-parse", branch)

    def bash(self, script, env, expect, cwd=None):
        env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": self.temp, "CI": "true", **self.project.env, **env}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        env = {**self.project.slurm.env, **env}
        done = subprocess.run(command, cwd=cwd or self.top, env=env, capture_output=True, text=True)
        assert done.returncode == expect, done.stdout + done.stderr
        assert Comments.TOKEN not in done.stdout + done.stderr
        return done.stdout

    def github(self, event, branch, *, fork=False, expect=0, path=None, **inputs):
        commit = self.clone(branch)
        head = {"sha": commit, "repo": {"full_name": "other/vision" if fork else "lab/vision"}}
        request = {"number": 7, "head": head, "base": {"sha": self.project.git("rev-parse", "main")}}
        (self.temp / "event").write_text(json.dumps({"pull_request": request}))
        inputs = {name: each["default"] for name, each in ACTION["inputs"].items()} | {"token": Comments.TOKEN} | inputs
        step = ACTION["runs"]["steps"][-1]
        env = {name: inputs[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]] for name, value in step["env"].items()}
        env |= {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": self.api.url,
            "GITHUB_REPOSITORY": "lab/vision",
            "GITHUB_WORKSPACE": self.top,
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": self.temp / "event",
            "GITHUB_SHA": commit,
            "GITHUB_REF": "refs/pull/7/merge" if event == "pull_request" else f"refs/heads/{branch}",
            "GITHUB_STEP_SUMMARY": self.temp / "summary",
            "GITHUB_OUTPUT": self.temp / "output",
        }
        return self.bash(step["run"], env | ({"PATH": path} if path else {}), expect)

    def gitlab(self, job, branch, *, expect=0, install=None):
        template = yaml.safe_load(TEMPLATE.read_text())
        env = template["variables"] | {
            "GITLAB_CI": "true",
            "CI_COMMIT_SHA": self.clone(branch),
            "CI_PROJECT_DIR": self.top,
            "CI_API_V4_URL": f"{self.api.url}/api/v4",
            "RECONCILER_COMMENT_TOKEN": Comments.TOKEN,
        }
        if branch == "main":
            env |= {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": branch}
        else:
            env |= {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "7"}
            env |= {"CI_MERGE_REQUEST_PROJECT_ID": "5", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5"}
            env |= {"CI_MERGE_REQUEST_DIFF_BASE_SHA": self.project.git("merge-base", "main", branch)}
        lines = (template[".reconciler"]["before_script"] if install else []) + template[job]["script"]
        return self.bash("\n".join(lines), env | (install or {}), expect)


@pytest.fixture
def proposed(project):
    """A project whose main branch is empty, with a branch `request` checked out."""
    project.configure(branch="main")
    project.commit()
    project.git("checkout", "-b", "request")
    return project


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
