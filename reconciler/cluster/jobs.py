"""One Slurm job at close quarters: whose it is, where it logs, and a way into its allocation."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from reconciler.cluster.calls import Calls
from reconciler.errors import Temporary
from reconciler.script.quoting import words
from reconciler.slurm import details
from reconciler.slurm.details import Details
from reconciler.transport.shell import Shell

_ENTER = (Path(__file__).parent / "enter.sh").read_text()


def describe(shell: Shell, slurm_id: str) -> dict[int | None, Details]:
    """By array index. Empty if the controller does not know the id."""
    mark = f"|{secrets.token_hex(4)}|"
    try:
        return details.parse(Calls(shell).query("squeue", *details.arguments(slurm_id, mark)), mark)
    except Temporary as error:
        if "Invalid job id" in error.cause:
            return {}
        raise


def enter(shell: Shell, slurm_ref: str, node: str, folder: str, env: Mapping[str, str], command: Sequence[str]) -> int:
    """Runs the command, or the user's own shell, on the terminal, and gives its exit code."""
    command = command or ["bash", "-c", 'exec "${SHELL:-bash}"']
    arguments = [slurm_ref, node, folder, "env", *(f"{name}={value}" for name, value in env.items()), *command]
    return shell.interact(f"set -- {words(arguments)}\n{_ENTER}")
