"""The plan of a pull request. Its manifests are read as data; all that connects or runs comes from its base."""

from dataclasses import dataclass
from typing import Literal

from reconciler.commands.against import plan_against
from reconciler.commands.ci.pipeline import Proposal
from reconciler.commands.plan import plan
from reconciler.errors import Diagnostic, Permanent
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
        # The trial merge may be with a newer base than the event names, whose changes are not the request's.
        parents = repository.parents()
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
        if self.trusted and (reach == "always" or (reach == "auto" and not self.proposal.is_foreign)):
            with self.trusted:
                return plan(self.trusted, Request(), check)
        return plan_against(self.own, Selection(), self.against)
