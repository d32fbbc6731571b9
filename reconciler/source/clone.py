"""The controller's clone, which lasts between passes and remembers the last commit that could be applied."""

from pathlib import Path

from reconciler.errors import Temporary
from reconciler.transport.git import Git

_GOOD = "refs/last-good"
_PATIENCE = 240


class Clone:
    def __init__(self, folder: Path, branch: str) -> None:
        self.git, self._branch = Git(folder), branch
        self._tip = f"refs/remotes/origin/{branch}"

    def unlock(self) -> None:
        """Only for its one user, to whom any lock is that of a git which was killed."""
        inside = self.git.folder / ".git"
        for lock in (*inside.glob("*.lock"), *inside.glob("refs/**/*.lock"), *inside.glob("modules/*/*.lock")):
            lock.unlink()

    def fetch(self) -> str:
        """Gives the branch's newest commit."""
        wanted = f"+refs/heads/{self._branch}:{self._tip}"
        reply = self.git.run("fetch", "--quiet", "--no-tags", "origin", wanted, timeout=_PATIENCE)
        if not reply.ok:
            raise Temporary(f"The repository cannot be fetched: {reply.stderr}")
        return self.git.output("rev-parse", "--verify", self._tip).decode().strip()

    def check_out(self, commit: str) -> None:
        self.git.output("checkout", "--quiet", "--force", "-B", self._branch, commit, timeout=_PATIENCE)
        self.git.output("clean", "--quiet", "-ffdx", timeout=_PATIENCE)
        if (self.git.folder / ".gitmodules").exists():
            self.git.output("submodule", "--quiet", "update", "--init", "--recursive", "--force", timeout=_PATIENCE)

    def is_merged(self, commit: str) -> bool:
        """Whether the branch had it at the last fetch."""
        return self.git.run("merge-base", "--is-ancestor", "--end-of-options", commit, self._tip).ok

    def good(self) -> str:
        return self.git.run("rev-parse", "--verify", "--quiet", _GOOD).text

    def mark_good(self, commit: str) -> None:
        self.git.output("update-ref", _GOOD, commit)
