"""Fills in the templates beside this file. A value that YAML could misread goes in quoted."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from reconciler.scaffold.origin import Origin

_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def project(name: str, host: str, branch: str, owner: str = "", controller: bool = False) -> str:
    local = "transport: local # Slurm is on this machine. To reach it over SSH, replace this with `host: NAME`."
    return _fill(
        "project.yaml",
        {"controller": controller, "no controller": not controller},
        PROJECT=_scalar(name),
        CONNECTION=f"host: {_scalar(host)}" if host else local,
        OWNER=f"owner: {_scalar(owner)}" if owner else "# owner: USER",
        BRANCH=_scalar(branch),
    )


def job() -> str:
    return _fill("job.yaml", {})


def github(origin: Origin, folder: str, branch: str, plans_only: bool = False) -> str:
    return _fill(
        "github.yml",
        {"applies": not plans_only, "action": bool(origin.action), "package": not origin.action},
        ACTION=_scalar(origin.action),
        PACKAGE=_scalar(origin.package) if origin.package else "${{ vars.RECONCILER_PACKAGE }}",
        DIRECTORY=_scalar(folder),
        BRANCH=_scalar(branch),
        BRANCH_EXPRESSION="'" + branch.replace("'", "''") + "'",
    )


def gitlab(origin: Origin, folder: str, branch: str, plans_only: bool = False, included: bool = False) -> str:
    """The template is made to be included. As a whole pipeline it needs a workflow, and stages other than `.post`."""
    values = {"PACKAGE": origin.package, "DIRECTORY": folder, "BRANCH": branch}
    text = re.sub(
        rf"(?m)^(  RECONCILER_({'|'.join(values)}): ).*$",
        lambda found: found[1] + json.dumps(values[found[2]]),
        _fill("gitlab-ci.yml", {"applies": not plans_only, "included": included}),
    )
    if included:
        return text
    text = text.replace("stage: .post", "stage: test", 1).replace("stage: .post", "stage: deploy")
    return text.replace("\nvariables:\n", f"\n{_fill('gitlab-workflow.yml', {})}\nvariables:\n")


def _fill(template: str, parts: Mapping[str, bool], **values: str) -> str:
    """Lines between the comments `# <part>` and `# </part>` stay only if that part is wanted."""
    text = (Path(__file__).parent / template).read_text(encoding="utf-8")
    for part, is_wanted in parts.items():
        text = re.sub(rf"(?ms)^ *# <{part}>\n(.*?)^ *# </{part}>\n", r"\1" if is_wanted else "", text)
    return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], text)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./@-]*", text, re.ASCII) and text.lower() not in _NOT_TEXT
    return text if is_plain else json.dumps(text)
