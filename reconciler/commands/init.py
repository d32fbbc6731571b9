"""init: starts a project. It never overwrites a file."""

import getpass
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from reconciler.errors import Permanent
from reconciler.manifests.config import FILE, check_project_name
from reconciler.model.project import ClusterConfig
from reconciler.scaffold import texts
from reconciler.scaffold.origin import Origin, installed_from
from reconciler.transport.git import Git
from reconciler.transport.openssh import effective_config
from reconciler.transport.settings import resolve

Service = Literal["auto", "github", "gitlab", "none"]

_INCLUDED = ".gitlab/reconciler.yml"


class Started(NamedTuple):
    files: Mapping[Path, bool]
    """Each with whether it was written. One that existed was not."""
    advice: list[str]


def init(folder: Path, name: str, host: str, ci: Service, action: str, package: str, controller: bool) -> Started:
    root = folder.resolve()
    name = name or _as_name(root.name).strip("-")[:64] or "project"
    _check(name, host, action)
    root.mkdir(parents=True, exist_ok=True)
    top, branch, remote = _repository(root)
    if ci == "auto":
        ci = "gitlab" if "gitlab" in remote or (top / ".gitlab-ci.yml").exists() else "github"
    origin = Origin(package, action) if package or action else installed_from()

    files = {root / FILE: texts.project(name, host, branch, _owner(host, root), controller)}
    # In a project that exists, the next pass would submit the example.
    if not os.path.lexists(root / FILE) and not any((root / "jobs").glob("*")):
        files[root / "jobs/hello.yaml"] = texts.job()
    files |= _workflow(ci, origin, top, root.relative_to(top).as_posix(), branch, controller)

    written = {path: _create(path, text) for path, text in files.items()}
    advice = _advice(ci, origin, written.get(top / _INCLUDED, False), controller)
    if controller and not written[root / FILE]:
        advice.append("Run `reconciler ledger move git`, and add `ledger: git` and the cluster's `controller: {}`.")
    return Started(written, advice if any(written.values()) else [])


def _owner(host: str, root: Path) -> str:
    """Whom a connection would log in as. Empty if that cannot be told without connecting."""
    connection = resolve(ClusterConfig("main", hosts=(host,) if host else ()), os.environ, root)
    if not connection.hosts:
        user = getpass.getuser()
    else:
        user, name = connection.login(connection.hosts[0])
        if not user and shutil.which("ssh"):
            user = " ".join(effective_config(connection, name).get("user", []))
    return user if re.fullmatch(r"\w[\w.@-]*", user, re.ASCII) else ""


def _workflow(ci: Service, origin: Origin, top: Path, folder: str, branch: str, plans_only: bool) -> dict[Path, str]:
    if ci == "github":
        stem = "reconciler" if folder == "." else f"reconciler-{_as_name(folder)}"
        return {top / f".github/workflows/{stem}.yml": texts.github(origin, folder, branch, plans_only)}
    if ci == "gitlab":
        file = _gitlab_file(top)
        return {file: texts.gitlab(origin, folder, branch, plans_only, included=file == top / _INCLUDED)}
    return {}


def _as_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text)


def _check(name: str, host: str, action: str) -> None:
    check_project_name(name)
    if host and not re.fullmatch(r"(\w[\w.@+-]*@)?\w[\w.-]*", host):
        raise Permanent(f"{host!r} is not a host.", "Write NAME or USER@NAME. A port goes in reconciler.yaml.")
    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise Permanent(f"{action!r} does not name an action.", "Write OWNER/REPO@REF, or ./FOLDER.")


def _repository(root: Path) -> tuple[Path, str, str]:
    """Its top folder, its main branch and the address of its remote."""
    git = Git(root)
    if not shutil.which("git") or not (top := git.run("rev-parse", "--show-toplevel").text):
        return root, "main", ""
    default = git.run("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").text.partition("/")[2]
    usual = (name for name in ("main", "master") if git.run("rev-parse", "--verify", f"refs/heads/{name}").ok)
    branch = default or next(usual, "") or git.run("branch", "--show-current").text or "main"
    return Path(top).resolve(), branch, git.run("remote", "get-url", "origin").text


def _gitlab_file(top: Path) -> Path:
    """GitLab reads one file, so where the repository has its own, ours is one to include."""
    main = top / ".gitlab-ci.yml"
    return top / _INCLUDED if main.exists() and b"reconciler-plan:" not in main.read_bytes() else main


def _create(path: Path, text: str) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def _advice(ci: Service, origin: Origin, to_include: bool, controller: bool) -> list[str]:
    lines = ["Next: `reconciler doctor` tries the cluster, `reconciler plan` shows what would run, `apply` runs it."]
    if controller:
        lines = ["Next: commit and push. `reconciler doctor` tries the cluster, and `controller install` hands over."]
    elif ci != "none":
        lines.append("In CI, set RECONCILER_SSH_HOST, RECONCILER_SSH_PRIVATE_KEY and RECONCILER_SSH_KNOWN_HOSTS.")
        lines.append("If the login needs a second factor, CI cannot make it: start with `init --controller` instead.")
    if ci != "none" and not (origin.package or (origin.action and ci == "github")):
        lines.append(
            "CI cannot fetch this copy of reconciler, so also set the variable RECONCILER_PACKAGE to what pip "
            "should install there, such as the URL of its git repository."
        )
    if ci == "gitlab":
        schedule = "" if controller else "a pipeline schedule, and "
        lines.append(f"Add {schedule}for the plan's comment the variable RECONCILER_COMMENT_TOKEN.")
    if to_include:
        lines.append(f"Add `include: [{{local: {_INCLUDED}}}]` to .gitlab-ci.yml.")
    return lines
