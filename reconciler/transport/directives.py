"""Finds what an SSH config asks for that asyncssh would get wrong, or pass over without a word."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from reconciler.transport.settings import Connection

_SYSTEM = "/etc/ssh/ssh_config"
_DEEPEST = 16

_NEEDS_OPENSSH = {
    "RevokedHostKeys": r"^(?!none$)",
    "KnownHostsCommand": r"^(?!none$)",
    "CertificateFile": r"",  # Its key may be in the agent.
    "ProxyCommand": r"[~$|&;<>`*]|^exec |^\w+=",  # ssh hands it to a shell.
    "UserKnownHostsFile": r"[%$]",
    "IdentityAgent": r"\$",
    "Match": r"(?i)\bfinal\b",
}
"""By directive, the values."""


def beyond_asyncssh(connection: Connection) -> str:
    """The first such directive and its file, or nothing. Whichever host it is for: only ssh could tell that for sure.

    asyncssh reads nothing of the system's file, of which only a revocation may not be left out.
    """
    own = connection.ssh_config or os.path.expanduser("~/.ssh/config")
    lines = [*_lines(own, os.path.expanduser("~/.ssh"))]
    if not connection.ssh_config:
        lines += [line for line in _lines(_SYSTEM, os.path.dirname(_SYSTEM)) if line[1] == "revokedhostkeys"]
    for directive, values in _NEEDS_OPENSSH.items():
        for file, keyword, value in lines:
            if keyword == directive.lower() and re.search(values, value):
                return f"`{directive} {value}` in {file}"
    return ""


def _lines(file: str, folder: str, depth: int = 0) -> Iterator[tuple[str, str, str]]:
    """Each with its file, its keyword in lower case and its value. A relative `Include` starts at `folder`."""
    try:
        text = Path(file).read_text("utf-8-sig", errors="replace")
    except OSError:  # The login names a file that must be there.
        return
    for keyword, value in re.findall(r"^[ \t]*(\w+)[ \t=]+(.*?)[ \t]*$", text, re.MULTILINE):
        yield file, keyword.lower(), value
        if keyword.lower() == "include" and depth < _DEEPEST:
            for pattern in re.findall(r'"[^"]*"|\S+', value):
                for included in sorted(glob.glob(os.path.join(folder, os.path.expanduser(pattern.strip('"'))))):
                    yield from _lines(included, folder, depth + 1) if included != file else ()
