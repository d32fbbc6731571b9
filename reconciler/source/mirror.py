"""A private clone that follows one branch of a remote."""

from dataclasses import dataclass
from pathlib import Path

from reconciler.errors import Permanent, Temporary
from reconciler.transport.git import Git

_PATIENCE = 600


@dataclass(frozen=True, slots=True)
class Mirror:
    """`fetch` leaves the working tree alone, so one thread may fetch while another reads."""

    git: Git
    branch: str

    @classmethod
    def clone(cls, url: str, branch: str, into: Path) -> "Mirror":
        """Without `branch`, of the remote's default one."""
        chosen = [f"--branch={branch}"] if branch else []
        reply = Git(Path.cwd()).run(
            "clone", "--quiet", "--single-branch", "--no-tags", *chosen, "--", url, str(into), timeout=_PATIENCE
        )
        if not reply.ok:
            raise Permanent(f"The repository cannot be cloned: {reply.stderr}", "Check --repo and --ref.")
        git = Git(into)
        if not (name := git.run("symbolic-ref", "--quiet", "--short", "HEAD").text):
            raise Permanent(f"{branch} is not a branch.", "Give --ref a branch to follow.")
        return cls(git, name)

    def fetch(self) -> bool:
        """Whether the branch has moved."""
        before = self._tip()
        reply = self.git.run("fetch", "--quiet", "origin", timeout=_PATIENCE)
        if not reply.ok:
            raise Temporary(f"The repository cannot be fetched: {reply.stderr}")
        return self._tip() != before

    def catch_up(self) -> str:
        """Checks out what was fetched last, and gives its commit."""
        tip = self._tip()
        if self.git.run("rev-parse", "HEAD").text != tip:
            self.git.output("checkout", "--quiet", "--force", "-B", self.branch, tip, timeout=_PATIENCE)
        if (self.git.folder / ".gitmodules").exists():
            self.git.output("submodule", "--quiet", "update", "--init", "--recursive", timeout=_PATIENCE)
        return tip

    def _tip(self) -> str:
        return self.git.output("rev-parse", "--verify", f"refs/remotes/origin/{self.branch}").decode().strip()
