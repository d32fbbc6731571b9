"""Questions about a site as a whole, for `doctor`. A probe that fails is an answer, and no error."""

from pathlib import Path

from reconciler.cluster.calls import Calls
from reconciler.errors import ReconcilerError
from reconciler.slurm import site
from reconciler.slurm.site import Folder, Limit
from reconciler.transport.shell import Shell

_SCRIPT = Path(__file__).with_suffix(".sh").read_text()

_NEEDED = ("sbatch", "squeue", "scancel", "scontrol", "srun", "tar", "sha256sum", "timeout", "realpath")


class Probe:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._calls = shell, Calls(shell)

    def missing_commands(self) -> list[str]:
        return self._shell.run(_SCRIPT, "missing", *_NEEDED).stdout.decode(errors="replace").split()

    def settings(self) -> dict[str, str]:
        """Raises if the controller does not answer."""
        return site.parse_settings(self._calls.query("scontrol", "show", "config"))

    def partitions(self) -> dict[str, str]:
        return site.parse_preemption(self._calls.query("scontrol", "--all", "--oneliner", "show", "partition"))

    def accounting_trouble(self) -> str:
        try:
            self._calls.query("timeout", "20", "sacct", "--allocations", "--noheader", "--starttime=now")
        except ReconcilerError as error:
            return error.cause.removeprefix("timeout failed: ") or "it did not answer"
        return ""

    def limits(self, user: str) -> list[Limit] | None:
        """None if they cannot be read."""
        try:
            replies = [self._calls.query("timeout", "20", "sacctmgr", *each) for each in site.limit_queries(user)]
        except ReconcilerError:
            return None
        return site.parse_limits(*replies)

    def folder(self, path: str) -> Folder:
        reply = self._shell.run(_SCRIPT, "folder", path)
        if reply.status:
            trouble = reply.stderr.decode(errors="replace").strip().rpartition(": ")[2]
            return Folder(path, trouble or "it cannot be written", lacks_links=reply.status == 2)
        blocks, block_size, kind = reply.stdout.decode(errors="replace").split(maxsplit=2)
        return Folder(path, free=int(blocks) * int(block_size), file_system=kind.strip())
