"""Which repository and branch a controller is to follow, and whether the cluster can fetch them."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from reconciler.cluster.controller.controller import Controller
from reconciler.errors import Permanent
from reconciler.model.layout import Layout
from reconciler.source.repository import Repository
from reconciler.workspace.workspace import Workspace


class Remote(NamedTuple):
    url: str
    """As the cluster sees it."""
    folder: str
    """Of the project, inside the repository."""

    @property
    def over_ssh(self) -> bool:
        return bool(re.match(r"(git\+)?ssh://|[^/:]+:(?!//|:)", self.url))

    @property
    def public(self) -> str:
        return self.url if self.over_ssh else _without_credentials(self.url)


def remote_of(workspace: Workspace, url: str, layout: Layout, is_local: bool) -> Remote:
    """Without `url`, the checkout's own remote."""
    repository, start = Repository.around(workspace.root), Path.cwd()
    if repository and not url:
        url = repository.git.run("remote", "get-url", "origin").text
        start = Path(repository.git.run("rev-parse", "--show-toplevel").text)
    if not url:
        raise Permanent("This project has no remote `origin` to follow.", "Name its repository with --repo URL.")
    if url.startswith("-") or not url.isprintable():
        raise Permanent("--repo is not the address of a repository.", "Give a URL, or a path on the cluster.")
    if ":" not in url.partition("/")[0]:
        is_here = is_local and not url.startswith("~")
        url = posixpath.normpath(posixpath.join(start, url) if is_here else layout.absolute(url))
    return Remote(url, repository.git.run("rev-parse", "--show-prefix").text if repository else "")


def branch_to_follow(controller: Controller, remote: Remote, ref: str) -> tuple[str, str]:
    """The branch, and why the remote cannot be fetched yet. Over SSH that is to be expected, until it has the key."""
    reply = controller.branches(remote.url, remote.over_ssh)
    listed, said = reply.stdout.decode(errors="replace"), reply.stderr.decode(errors="replace")
    trouble = " ".join(_without_credentials(said).split())[-400:] or "It did not answer in time."
    if reply.status and not remote.over_ssh:
        raise Permanent(
            f"The cluster cannot fetch {remote.public}: {trouble}",
            "Check --repo. A private repository is best named by its SSH address, for which a deploy key is made. "
            "A cluster with no way out can follow a repository on its own disk.",
        )
    if reply.status:
        if not ref:
            raise Permanent(f"The default branch of {remote.public} is not known yet.", "Name a branch with --ref.")
        return ref, trouble
    branches = re.findall(r"^\w+\trefs/heads/(.+)$", listed, re.MULTILINE)
    ref = ref or "".join(re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listed, re.MULTILINE))
    if ref not in branches:
        known = f"It has {', '.join(branches[:10])}." if branches else "Push one first."
        raise Permanent(f"{remote.public} has no branch {ref or 'by default'}.", f"Give --ref a branch. {known}")
    return ref, ""


def _without_credentials(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)
