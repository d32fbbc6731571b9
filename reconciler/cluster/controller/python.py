"""Sets up a private copy of reconciler on a cluster."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from reconciler.cluster.controller import archives
from reconciler.errors import Permanent
from reconciler.transport.shell import Reply, Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()
_PATIENCE = 1200


def private_copy(shell: Shell, folder: str, tell: Callable[[str], None]) -> list[str]:
    """Gives the command that runs it. Other code gets another copy, so that none changes under a running pass."""
    wheel = archives.own_wheel()
    copy = hashlib.sha256(*wheel.values()).hexdigest()[:12]

    def run(verb: str, *args: str, stdin: bytes = b"") -> Reply:
        return shell.run(_SCRIPT, verb, folder, copy, *args, stdin=stdin, timeout=_PATIENCE)

    if run("works").status:
        if (python := run("prepare")).status:
            raise Permanent(
                f"The cluster has no Python 3.11 or later with `venv`, and none could be fetched. {_words(python)}",
                "Put one on the PATH with `login_setup`, such as `module load python`. Or put uv or conda there, to "
                "fetch one. Or give --command a reconciler that is installed on the cluster.",
            )
        tell(f"Installing reconciler in {folder}, with {python.stdout.decode(errors='replace').strip()}.")
        if (indexed := run("install", stdin=archives.tar(wheel))).status:
            tell("pip could not get the dependencies there, so this machine's are sent.")
            if run("install", "--no-index", stdin=archives.tar(wheel | archives.wheels_of_dependencies())).status:
                raise Permanent(
                    f"pip failed on the cluster, and this machine's packages do not suit it. {_words(indexed)}",
                    "Export https_proxy or PIP_INDEX_URL in `login_setup`, or give --command a reconciler that is "
                    "installed on the cluster.",
                )
    run("prune")
    return [f"{folder}/copies/{copy}/bin/python", "-I", "-m", "reconciler"]


def _words(reply: Reply) -> str:
    return reply.stderr.decode(errors="replace").strip()[-600:]
