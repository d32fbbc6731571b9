"""Where CI can get the reconciler that is running here. It is never guessed."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import distribution
from urllib.parse import urlsplit

NAME = "slurm-reconciler"


@dataclass(frozen=True, slots=True)
class Origin:
    """Both are empty for a copy that exists only on this machine."""

    package: str = ""
    """What pip should install."""
    action: str = ""
    """`OWNER/REPOSITORY@REF` of the GitHub Action."""


def installed_from() -> Origin:
    installed = distribution(NAME)
    return origin_of(installed.read_text("direct_url.json"), installed.version)


def origin_of(direct_url: str | None, version: str) -> Origin:
    """`direct_url` is what the installer recorded (PEP 610), which is nothing for a package from an index."""
    if direct_url is None:
        return Origin(f"{NAME}=={version}")
    record = json.loads(direct_url)
    url = urlsplit(record["url"])
    if url.scheme == "file" or url.query:  # A query is apt to be a signature, which does not belong in a repository.
        return Origin()
    user, _, host = url.netloc.rpartition("@")
    public = url._replace(netloc=f"git@{host}" if user == "git" else host).geturl()
    folder = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    if not (vcs := record.get("vcs_info")):
        return Origin(public + folder)
    on_github = re.fullmatch(r"/([\w.-]+/[\w.-]+?)(\.git)?/?", url.path) if host == "github.com" else None
    action = f"{on_github[1]}@{vcs['commit_id']}" if on_github and not folder else ""
    return Origin(f"{vcs['vcs']}+{public}@{vcs['commit_id']}{folder}", action)
