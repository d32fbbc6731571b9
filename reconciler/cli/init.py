"""init: starts a project. It never overwrites a file."""

import os
import re
import shutil
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reconciler.cli.options import Globals, example
from reconciler.cli.output import say, show
from reconciler.errors import Permanent
from reconciler.views.plan_lines import Line

if TYPE_CHECKING:
    from reconciler.scaffold.origin import Origin

app = typer.Typer()

_INCLUDED = ".gitlab/reconciler.yml"


class Service(StrEnum):
    auto = "auto"
    github = "github"
    gitlab = "gitlab"
    none = "none"


@app.command(epilog=example("init --host me@login.example.org"), rich_help_panel="Getting started")
def init(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="[USER@]NAME", help="The login node. Without it, this machine.")] = "",
    ci: Annotated[Service, typer.Option(help="`auto` is GitHub, unless the repository is on GitLab.")] = Service.auto,
    action: Annotated[str, typer.Option(metavar="OWNER/REPO@REF", help="Where the GitHub Action is.")] = "",
    package: Annotated[str, typer.Option(metavar="SPEC", help="What pip installs in CI, as a URL or a name.")] = "",
) -> None:
    """Start a project: reconciler.yaml, a first job and the CI workflow. Files that exist are left as they are."""
    from reconciler.manifests.config import FILE
    from reconciler.scaffold import texts
    from reconciler.scaffold.origin import Origin, installed_from

    given: Globals = context.obj
    root = given.folder.resolve()
    name = given.project or re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:64] or "project"
    _check(name, host, action)
    root.mkdir(parents=True, exist_ok=True)
    top, branch, remote = _repository(root)
    if ci is Service.auto:
        ci = Service.gitlab if "gitlab" in remote or (top / ".gitlab-ci.yml").exists() else Service.github
    origin = Origin(package, action) if package or action else installed_from()
    folder = root.relative_to(top).as_posix()

    files = {root / FILE: texts.project(name, host, branch)}
    # In a project that exists, the next pass would submit the example.
    if not os.path.lexists(root / FILE) and not any((root / "jobs").glob("*")):
        files[root / "jobs/hello.yaml"] = texts.job()
    if ci is Service.github:
        stem = "reconciler" if root == top else f"reconciler-{re.sub(r'[^A-Za-z0-9]+', '-', folder)}"
        files[top / f".github/workflows/{stem}.yml"] = texts.github(origin, folder, branch)
    elif ci is Service.gitlab:
        files[_gitlab_file(top)] = texts.gitlab(origin, folder, branch)

    written = {path for path, text in files.items() if _create(path, text)}
    show(
        Line(f"Wrote {os.path.relpath(path)}", "added")
        if path in written
        else Line(f"Kept {os.path.relpath(path)}, which exists", "note")
        for path in files
    )
    if written:
        say("\n".join(["", *_advice(ci, origin, top / _INCLUDED in written)]))


def _check(name: str, host: str, action: str) -> None:
    from reconciler.manifests.config import check_project_name

    check_project_name(name)
    if host and not re.fullmatch(r"(\w[\w.@+-]*@)?\w[\w.-]*", host):
        raise Permanent(f"{host!r} is not a host.", "Write NAME or USER@NAME. A port goes in reconciler.yaml.")
    if action and not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise Permanent(f"{action!r} does not name an action.", "Write OWNER/REPO@REF, or ./FOLDER.")


def _repository(root: Path) -> tuple[Path, str, str]:
    """Its top folder, its main branch and the address of its remote."""
    from reconciler.transport.git import Git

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


def _advice(ci: Service, origin: "Origin", to_include: bool) -> list[str]:
    lines = ["Next: `reconciler doctor` tries the cluster, `reconciler plan` shows what would run, `apply` runs it."]
    if ci is not Service.none:
        lines.append("In CI, set RECONCILER_SSH_HOST, RECONCILER_SSH_PRIVATE_KEY and RECONCILER_SSH_KNOWN_HOSTS.")
        if not (origin.package or (origin.action and ci is Service.github)):
            lines.append(
                "CI cannot fetch this copy of reconciler, so also set the variable RECONCILER_PACKAGE to what pip "
                "should install there, such as the URL of its git repository."
            )
    if ci is Service.gitlab:
        lines.append("Add a pipeline schedule, and for the plan's comment the variable RECONCILER_COMMENT_TOKEN.")
    if to_include:
        lines.append(f"Add `include: [{{local: {_INCLUDED}}}]` to .gitlab-ci.yml.")
    return lines
