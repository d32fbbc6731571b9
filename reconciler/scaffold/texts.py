"""Fills in the templates beside this file. A value that YAML could misread goes in quoted."""

import json
import re
from pathlib import Path

from reconciler.scaffold.origin import Origin

_NOT_TEXT = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def project(name: str, host: str, branch: str) -> str:
    local = "    transport: local # Slurm is on this machine. To reach it over SSH, replace this with `host: NAME`."
    cluster = f"    host: {_scalar(host)}" if host else local
    return _fill("project.yaml", PROJECT=_scalar(name), CLUSTER=f"  main:\n{cluster}", BRANCH=_scalar(branch))


def job() -> str:
    return _fill("job.yaml")


def github(origin: Origin, folder: str, branch: str) -> str:
    if origin.action:
        steps = _fill("github-action.steps", ACTION=_scalar(origin.action), DIRECTORY=_scalar(folder))
    else:
        package = _scalar(origin.package) if origin.package else "${{ vars.RECONCILER_PACKAGE }}"
        steps = _fill("github-package.steps", PACKAGE=package, DIRECTORY=_scalar(folder))
    quoted = "'" + branch.replace("'", "''") + "'"
    return _fill("github.yml", STEPS=steps.rstrip("\n"), BRANCH=_scalar(branch), BRANCH_EXPRESSION=quoted)


def gitlab(origin: Origin, folder: str, branch: str) -> str:
    """The template is a whole pipeline as it stands, so that it can also be included."""
    values = {"PACKAGE": origin.package, "DIRECTORY": folder, "BRANCH": branch}
    return re.sub(
        rf"(?m)^(  RECONCILER_({'|'.join(values)}): ).*$",
        lambda found: found[1] + json.dumps(values[found[2]]),
        _fill("gitlab-ci.yml"),
    )


def _fill(template: str, **values: str) -> str:
    text = (Path(__file__).parent / template).read_text(encoding="utf-8")
    return re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], text)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z][\w./@-]*", text, re.ASCII) and text.lower() not in _NOT_TEXT
    return text if is_plain else json.dumps(text)
