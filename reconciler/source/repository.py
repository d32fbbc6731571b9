"""What git knows about a project: its commit, its branch, and what that descends from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from reconciler.errors import Permanent, Temporary
from reconciler.model.project import Checkout
from reconciler.transport.git import Git

_DEEPENINGS = ("--deepen=50", "--deepen=1000", "--unshallow")
_FETCH_TIMEOUT = 300
_UNFINISHED = (
    ("rebase-merge", "a rebase"),
    ("rebase-apply", "a rebase"),
    ("MERGE_HEAD", "a merge"),
    ("CHERRY_PICK_HEAD", "a cherry-pick"),
    ("REVERT_HEAD", "a revert"),
    ("BISECT_LOG", "a bisection"),
    ("index.lock", "a command"),
    ("HEAD.lock", "a command"),
)
_NOT_BRANCHES = ("pull/", "pr/", "merge-requests/")


@dataclass(frozen=True, slots=True)
class Repository:
    git: Git

    @classmethod
    def around(cls, root: Path) -> "Repository | None":
        """None outside git. A repository that git refuses to read is an error, never taken for none."""
        top = next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), None)
        if top is None:
            return None
        if top == root:
            return cls(Git(root))
        ignored = Git(top).run("check-ignore", "--quiet", "--", f"./{root.relative_to(top)}")
        if ignored.ok:
            return None
        if ignored.status != 1:
            raise Permanent(f"Git cannot read the repository in {top}: {ignored.stderr}")
        # Named outright: committed files can make a subfolder look like a bare repository, whose config runs commands.
        return cls(Git(root, {"GIT_DIR": str(top / ".git"), "GIT_WORK_TREE": str(top)}))

    def resolve(self, ref: str) -> str:
        reply = self.git.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if not reply.ok or not _is_commit(reply.text):
            cause = f"{ref!r} is not a commit of this repository. {reply.stderr}".rstrip()
            raise Permanent(cause, "Check its spelling, or fetch it first: `git fetch origin BRANCH`.")
        return reply.text

    def checkout(self, preferred: str) -> Checkout:
        """Of the tracked files. `preferred` chooses among several branches that a detached HEAD is the tip of."""
        arguments = "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"
        lines = os.fsdecode(self.git.output("status", *arguments, "--", ".")).splitlines()
        headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
        commit, branch = headers["branch.oid"], headers["branch.head"]
        if not _is_commit(commit):
            return Checkout(branch=branch)
        clean = all(line.startswith("# ") for line in lines)
        return Checkout(commit, clean, self.branch_at(commit, preferred) if branch == "(detached)" else branch)

    def branch_at(self, commit: str, preferred: str) -> str:
        refs = self.git.output(
            "for-each-ref", f"--points-at={commit}", "--format=%(refname)", "refs/heads", "refs/remotes"
        )
        branches = {_named_by_ci(commit)}
        for ref in os.fsdecode(refs).splitlines():
            name = ref.split("/", 2)[2]
            if ref.startswith("refs/heads/"):
                branches.add(name)
            elif not name.startswith(_NOT_BRANCHES) and not name.partition("/")[2].startswith(_NOT_BRANCHES):
                branches.add(name.partition("/")[2])
        branches -= {"", "HEAD"}
        return preferred if preferred in branches else min(branches, default="")

    def descends(self, commit: str, ancestor: str) -> bool:
        """Whether `commit` is `ancestor` or comes after it. False if even a deepened clone cannot tell."""
        if not _is_commit(commit) or not _is_commit(ancestor):
            return False
        for deepening in (*_DEEPENINGS, None):
            if commit == ancestor or self.git.run("merge-base", "--is-ancestor", ancestor, commit).ok:
                return True
            if not deepening or not self._is_shallow():
                break
            if not self._deepen(deepening, commit):
                break
        return False

    def changes(self, commit: str, since: str, count: int) -> list[str]:
        """The latest commits that changed the project, up to `commit` and after `since` if the clone has that."""
        if self._is_shallow():
            self._deepen(f"--deepen={count}", commit)
        after = [f"^{since}"] if _is_commit(since) else []
        return self.git.run("rev-list", "--ignore-missing", f"-{count}", commit, *after, "--", ".").text.split()

    def fetch(self, commit: str) -> None:
        """Gets a commit that a shallow clone may lack."""
        if not _is_commit(commit):
            raise Permanent(f"{commit!r} is not the name of a commit.")
        how = "--depth=1" if self._is_shallow() else "--no-prune"
        if not self.git.run("cat-file", "-e", f"{commit}^{{commit}}").ok and not self._deepen(how, commit):
            raise Temporary(f"Commit {commit[:10]} cannot be fetched.", "Let the checkout keep its credentials.")

    def fork_point(self, commit: str, ref: str) -> str:
        """Where `commit` left a branch of the remote `origin`. A shallow clone is deepened to tell."""
        tip = self.git.run("ls-remote", "--", "origin", ref).text.partition("\t")[0]
        if not _is_commit(tip):
            raise Permanent(f"The remote has no {ref}, or cannot be asked.", "Check RECONCILER_BRANCH.")
        self.fetch(tip)
        for deepening in _DEEPENINGS:
            if self.git.run("merge-base", tip, commit).ok or not self._is_shallow():
                break
            self.git.run("fetch", "--quiet", "--no-tags", deepening, "origin", tip, commit, timeout=_FETCH_TIMEOUT)
        return self.git.run("merge-base", tip, commit).text or tip

    def parents(self) -> list[str]:
        """Those of HEAD, which a shallow clone knows by name only."""
        header = self.git.run("cat-file", "commit", "HEAD").text.partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def unfinished_work(self) -> str:
        """What git is in the middle of, which leaves the working tree between two commits; or nothing."""
        folder = Path(os.fsdecode(self.git.output("rev-parse", "--absolute-git-dir")).rstrip("\n"))
        return next((f"{doing} ({folder / name})" for name, doing in _UNFINISHED if (folder / name).exists()), "")

    def _is_shallow(self) -> bool:
        return self.git.run("rev-parse", "--is-shallow-repository").text == "true"

    def _deepen(self, how: str, commit: str) -> bool:
        remotes = self.git.run("remote").text.split()
        fetch = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", how, "--"
        try:
            # By commit first, as CI often fetches no branch; some servers allow only branches.
            return any(
                self.git.run(*fetch, remote, *wanted, timeout=_FETCH_TIMEOUT).ok
                for remote in (["origin"] if "origin" in remotes else remotes[:1])
                for wanted in ([commit], [])
            )
        except Temporary:
            return False


def _is_commit(text: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text) is not None


def _named_by_ci(commit: str) -> str:
    """The branch whose push started this run. Neither service sets these for a pull request's merge commit."""
    if os.environ.get("CI_COMMIT_SHA") == commit:
        return os.environ.get("CI_COMMIT_BRANCH", "")
    ref = os.environ.get("GITHUB_REF", "")
    return (
        ref.removeprefix("refs/heads/")
        if os.environ.get("GITHUB_SHA") == commit and ref.startswith("refs/heads/")
        else ""
    )
