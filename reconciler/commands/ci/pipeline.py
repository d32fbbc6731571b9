"""What GitHub Actions or GitLab CI says about the run that we are part of."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from reconciler.errors import Permanent
from reconciler.notify.comments import Thread

TOKEN = "RECONCILER_COMMENT_TOKEN"
"""Its prefix keeps any manifest from naming it as a secret."""

_GITHUB_REQUESTS = ("pull_request", "pull_request_target")
_GITHUB_APPLYING = ("push", "schedule", "workflow_dispatch")
_GITLAB_APPLYING = ("push", "schedule", "web", "api", "trigger")


@dataclass(frozen=True, slots=True)
class Proposal:
    """A pull request, or a merge request."""

    base: str
    head: str
    is_foreign: bool
    """From a fork or from Dependabot, whose runs get no secrets."""
    thread: Thread | None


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
    may_apply = name in _GITHUB_APPLYING and environ.get("GITHUB_REF", "").startswith("refs/heads/")
    return Pipeline("github", Path(environ["GITHUB_WORKSPACE"]).resolve(), name, may_apply, proposal)


def _gitlab(environ: Mapping[str, str]) -> Pipeline:
    name, proposal = environ["CI_PIPELINE_SOURCE"], None
    if number := environ.get("CI_MERGE_REQUEST_IID"):
        project, token = environ["CI_MERGE_REQUEST_PROJECT_ID"], environ.get(TOKEN, "").strip()
        proposal = Proposal(
            environ.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or environ["CI_MERGE_REQUEST_DIFF_BASE_SHA"],
            environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or environ["CI_COMMIT_SHA"],
            environ["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] != project,
            Thread("gitlab", environ["CI_API_V4_URL"], project, number, token) if token else None,
        )
    may_apply = name in _GITLAB_APPLYING and not proposal and bool(environ.get("CI_COMMIT_BRANCH"))
    return Pipeline("gitlab", Path(environ["CI_PROJECT_DIR"]).resolve(), name, may_apply, proposal)
