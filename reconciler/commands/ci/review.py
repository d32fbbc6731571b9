"""The plan of a pull request. Its manifests are read as data; all that connects or runs comes from its base."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from reconciler.commands.against import plan_against
from reconciler.commands.ci.pipeline import Proposal
from reconciler.commands.from_ledger import plan_from_ledger
from reconciler.commands.plan import plan
from reconciler.errors import Diagnostic, Permanent, ReconcilerError, Refused
from reconciler.manifests.config import FILE
from reconciler.model.request import Request, Selection
from reconciler.source.repository import Repository
from reconciler.views.plan_document import PlanDocument
from reconciler.workspace.project import load_project
from reconciler.workspace.workspace import Workspace

Reach = Literal["auto", "always", "never"]
"""Whether the clusters are asked. `auto` asks them unless the request is foreign."""


@dataclass(frozen=True, slots=True)
class Review:
    own: Workspace
    """With the request's own reconciler.yaml, so its policy must not run and its clusters must not be reached."""
    trusted: Workspace | None
    """None if the request is the one that adds the project."""
    proposal: Proposal
    against: str

    @classmethod
    def of(cls, own: Workspace, proposal: Proposal) -> "Review":
        repository = Repository.around(own.root)
        if repository is None:
            raise Permanent("The project is not in a git checkout.", "Check the repository out in an earlier step.")
        if proposal.base.startswith("refs/"):
            proposal = replace(proposal, base=repository.fork_point(proposal.head, proposal.base))
        # The trial merge may be with a newer base than the event names, whose changes are not the request's.
        parents = repository.parents()
        if not (proposal.is_checked_out or proposal.head in (repository.resolve("HEAD"), *parents[1:])):
            raise Permanent(
                f"The checkout is not of this request's head, {proposal.head[:10]}, so its plan would be another's.",
                "For pull_request_target, give actions/checkout `ref: ${{ github.event.pull_request.head.sha }}`, and "
                "for forks `allow-unsafe-pr-checkout: true`. If the request has moved on, its next run plans it.",
            )
        against = parents[0] if parents[1:] == [proposal.head] else proposal.base
        for commit in {against, proposal.base}:
            repository.fetch(commit)
        ref = own.config_from or proposal.base
        exists = own.config_from or repository.git.run("cat-file", "-e", f"{ref}:./{FILE}").ok
        trusted = Workspace(own.root, own.name, ref) if exists else None
        return cls(Workspace(own.root, own.name), trusted, proposal, against)

    def validate(self) -> tuple[Diagnostic, ...]:
        """Both as it will be after the merge, and under the trusted policy. Raises Invalid, or gives the warnings."""
        own = load_project(self.own.root, name=self.own.name, policy=False, unreviewed=True).project
        return (self.trusted.project if self.trusted else own).warnings

    def plan(self, reach: Reach, check: bool) -> PlanDocument:
        """By the clusters if they are to be asked; or else by a ledger in git; or else against the base."""
        if not (trusted := self.trusted):
            return plan_against(self.own, Selection(), self.against)
        if reach == "always" or (reach == "auto" and not self.proposal.is_foreign):
            may_do_without = reach == "auto" and trusted.config.ledger == "git" and not _has_credentials(trusted)
            if not (may_do_without and all(each.has_controller for each in trusted.config.clusters.values())):
                try:
                    with trusted:
                        return plan(trusted, Request(), check)
                except ReconcilerError as error:
                    if isinstance(error, Refused) or not may_do_without:
                        raise
        return self._unconnected(trusted)

    def _unconnected(self, trusted: Workspace) -> PlanDocument:
        warnings = []
        if trusted.config.ledger == "git":
            try:
                return plan_from_ledger(trusted, Selection())
            except ReconcilerError as error:
                warnings.append(f"The ledger could not be used: {error.cause}")
        document = plan_against(self.own, Selection(), self.against)
        document["warnings"] += warnings
        return document


def _has_credentials(workspace: Workspace) -> bool:
    """Whether the runner was given a way in, whose failure must then be a failure of the plan."""
    connections = (workspace.shell(name).connection for name in workspace.config.clusters)
    return any(each.private_key or each.identity_file or os.environ.get(each.token_env) for each in connections)
