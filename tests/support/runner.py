"""Stands in for a runner of GitHub Actions or GitLab CI."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.web import Comments

TOP = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
ACTION = yaml.safe_load((TOP / "action.yml").read_text())
TEMPLATE = TOP / "reconciler/scaffold/gitlab-ci.yml"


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
        if self.project.git("remote"):  # Where a ledger in git is.
            self.project.git("push", "--quiet", "--force", "--all", "origin")
            self.project.git("-C", self.top, "remote", "set-url", "origin", self.project.add_origin().as_uri())
        return self.project.git("rev-parse", branch)

    def bash(self, script, env, expect, cwd=None):
        env = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": self.temp, "CI": "true", **self.project.env, **env}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        env = {**self.project.slurm.env, **env}
        done = subprocess.run(command, cwd=cwd or self.top, env=env, capture_output=True, text=True)
        assert done.returncode == expect, done.stdout + done.stderr
        assert Comments.TOKEN not in done.stdout + done.stderr
        return done.stdout

    def github(self, event, branch, *, fork=False, expect=0, path=None, checked_out=None, **inputs):
        self.clone(checked_out or branch)
        commit = self.project.git("rev-parse", branch)
        head = {"sha": commit, "repo": {"full_name": "other/vision" if fork else "lab/vision"}}
        request = {"number": 7, "head": head, "base": {"sha": self.project.git("rev-parse", "main")}}
        group = {"base_sha": request["base"]["sha"], "head_sha": commit}
        (self.temp / "event").write_text(json.dumps({"pull_request": request, "merge_group": group}))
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

    def gitlab(self, job, branch, *, expect=0, install=None, source=None):
        template = yaml.safe_load(TEMPLATE.read_text())
        env = template["variables"] | {
            "GITLAB_CI": "true",
            "CI_COMMIT_SHA": self.clone(branch),
            "CI_PROJECT_DIR": self.top,
            "CI_API_V4_URL": f"{self.api.url}/api/v4",
            "RECONCILER_COMMENT_TOKEN": Comments.TOKEN,
        }
        if branch == "main" or source == "push":
            env |= {"CI_PIPELINE_SOURCE": source or "push", "CI_COMMIT_BRANCH": branch}
            env |= {"CI_PROJECT_PATH": "lab/vision", "CI_OPEN_MERGE_REQUESTS": "lab/vision!7"}
        else:
            env |= {"CI_PIPELINE_SOURCE": source or "merge_request_event", "CI_MERGE_REQUEST_IID": "7"}
            env |= {"CI_MERGE_REQUEST_PROJECT_ID": "5", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5"}
            env |= {"CI_MERGE_REQUEST_DIFF_BASE_SHA": self.project.git("merge-base", "main", branch)}
        lines = (template[".reconciler"]["before_script"] if install else []) + template[job]["script"]
        return self.bash("\n".join(lines), env | (install or {}), expect)
