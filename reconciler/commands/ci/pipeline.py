"""What GitHub Actions or GitLab CI says about the run that we are part of."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from reconciler.errors import Permanent
from reconciler.notify.comments import Thread
from reconciler.transport.settings import variable

TOKEN = "RECONCILER_COMMENT_TOKEN"
"""Its prefix keeps any manifest from naming it as a secret."""

_GITHUB_REQUESTS = ("pull_request", "pull_request_target")
_GITHUB_APPLYING = ("push", "schedule", "workflow_dispatch")
_GITLAB_APPLYING = ("push", "schedule", "web", "api", "trigger", "pipeline", "parent_pipeline")


@dataclass(frozen=True, slots=True)
class Proposal:
    """A pull request, or a merge request."""

    base: str
    """A commit or, where the service names none, a branch as `refs/heads/NAME`."""
    head: str
    is_foreign: bool
    """From a fork or from Dependabot, whose runs get no secrets."""
    thread: Thread | None
    is_checked_out: bool = False
    """Whether the service itself sees to that, and not a step of the user's."""
    is_queued: bool = False
    """In a merge queue, where there is nothing to comment on."""


@dataclass(frozen=True, slots=True)
class Pipeline:
    service: Literal["github", "gitlab"]
    top: Path
    """The checkout."""
    event: str
    may_apply: bool
    """Whether the event is about reviewed work: a push to a branch, a schedule, or a start by hand."""
    proposal: Proposal | None

    @classmethod
    def of(cls, environ: Mapping[str, str]) -> "Pipeline":
        try:
            if environ.get("GITHUB_ACTIONS"):
                return _github(environ)
            if environ.get("GITLAB_CI"):
                return _gitlab(environ)
        except (KeyError, TypeError, ValueError) as error:
            raise Permanent(f"The CI service's description of this run is incomplete: {error}.") from None
        raise Permanent("`ci` runs in GitHub Actions or GitLab CI.", "Elsewhere, use `plan` and `reconcile`.")


def _github(environ: Mapping[str, str]) -> Pipeline:
    name, proposal = environ["GITHUB_EVENT_NAME"], None
    if name in _GITHUB_REQUESTS:
        request = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        repository, origin = environ["GITHUB_REPOSITORY"], request["head"]["repo"] or {}
        token = environ.get(TOKEN, "").strip()
        proposal = Proposal(
            request["base"]["sha"],
            request["head"]["sha"],
            origin.get("full_name") != repository or environ.get("GITHUB_ACTOR") == "dependabot[bot]",
            Thread("github", environ["GITHUB_API_URL"], repository, str(request["number"]), token) if token else None,
        )
    elif name == "merge_group":
        group = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())["merge_group"]
        proposal = Proposal(group["base_sha"], group["head_sha"], is_foreign=False, thread=None, is_queued=True)
    may_apply = name in _GITHUB_APPLYING and environ.get("GITHUB_REF", "").startswith("refs/heads/")
    return Pipeline("github", Path(environ["GITHUB_WORKSPACE"]).resolve(), name, may_apply, proposal)


def _gitlab(environ: Mapping[str, str]) -> Pipeline:
    """A child pipeline is told of its parent's request or branch, and is judged by that."""
    name, proposal = environ["CI_PIPELINE_SOURCE"], _merge_request(environ) or _open_merge_request(environ)
    is_of_a_branch = bool(environ.get("CI_COMMIT_BRANCH")) and not environ.get("CI_EXTERNAL_PULL_REQUEST_IID")
    may_apply = name in _GITLAB_APPLYING and is_of_a_branch and not proposal
    return Pipeline("gitlab", Path(environ["CI_PROJECT_DIR"]).resolve(), name, may_apply, proposal)


def _merge_request(environ: Mapping[str, str]) -> Proposal | None:
    if not (number := environ.get("CI_MERGE_REQUEST_IID")):
        return None
    project = environ["CI_MERGE_REQUEST_PROJECT_ID"]
    return Proposal(
        environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or environ["CI_MERGE_REQUEST_DIFF_BASE_SHA"],
        environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or environ["CI_COMMIT_SHA"],
        environ["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] != project,
        _notes(environ, project, number),
        is_checked_out=True,
    )


def _open_merge_request(environ: Mapping[str, str]) -> Proposal | None:
    """That of a branch pipeline, in a repository that has no merge request pipelines."""
    target, first = environ.get("RECONCILER_BRANCH"), environ.get("CI_OPEN_MERGE_REQUESTS", "").partition(",")[0]
    if not (first and target) or environ.get("CI_COMMIT_BRANCH") in (None, target):
        return None
    project, _, number = first.rpartition("!")
    thread, is_foreign = _notes(environ, quote(project, safe=""), number), project != environ["CI_PROJECT_PATH"]
    return Proposal(f"refs/heads/{target}", environ["CI_COMMIT_SHA"], is_foreign, thread, is_checked_out=True)


def _notes(environ: Mapping[str, str], project: str, number: str) -> Thread | None:
    token = variable(environ, TOKEN)
    return Thread("gitlab", environ["CI_API_V4_URL"], project, number, token) if token else None
