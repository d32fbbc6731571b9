"""The sandbox's login nodes: real sshd, which admit the job user with one key."""

import os
import pwd
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reconciler.errors import Permanent
from reconciler.sandbox import host
from reconciler.sandbox.layout import Layout, write
from reconciler.sandbox.processes import MARK, Daemon

ALIAS = "sandbox"


@dataclass(frozen=True, slots=True)
class LoginNode:
    """A further sshd. Its name is both the daemon's and an alias in the sandbox's SSH config."""

    name: str
    port: int


class Logins:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.key = layout.private / "id_ed25519"
        self.known_hosts = layout.private / "known_hosts"
        self.config = layout.private / "ssh_config"
        self._host_key = layout.private / "host_ed25519"
        self._authorized_keys = layout.shared / "authorized_keys"

    def make_keys(self) -> None:
        for key in (self.key, self._host_key):
            argv = [host.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", ALIAS, "-f", str(key)]
            subprocess.run(argv, stdin=subprocess.DEVNULL, check=True)
        write(self._authorized_keys, _public(self.key), 0o644)
        if os.geteuid() == 0:  # Root's sshd needs this empty folder, which the system's service makes if it runs.
            Path("/run/sshd").mkdir(0o755, exist_ok=True)

    def add(self, alias: str, port: int, lines: Sequence[str], shell: str) -> Daemon:
        """Configure one sshd, and make it known to clients."""
        config = write(self._layout.private / f"{alias}.sshd_config", self._server_config(port, lines))
        checked = subprocess.run([host.program("sshd"), "-t", "-f", config], capture_output=True, text=True)
        if checked.returncode:
            raise Permanent("sshd refuses its configuration:", checked.stderr.strip())
        client = {
            "HostName": host.LOOPBACK,
            "Port": port,
            "User": self._layout.user,
            "IdentityFile": self.key,
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self.known_hosts,
        }
        _append(self.config, f"Host {alias}\n" + "".join(f"    {key} {value}\n" for key, value in client.items()))
        _append(self.known_hosts, f"[{host.LOOPBACK}]:{port} {_public(self._host_key)}")
        return Daemon(["sshd", "-D", "-e", "-f", str(config)], port, self._accounts(alias, shell))

    def _server_config(self, port: int, lines: Sequence[str]) -> str:
        layout = self._layout
        # sshd heeds the first line of a kind, so the caller's come first, and all of SetEnv goes on one line.
        theirs = [line.strip() for line in "\n".join(lines).splitlines()]
        variables = [line[len("SetEnv ") :] for line in theirs if line.lower().startswith("setenv ")]
        variables += [f"SLURM_CONF={layout.slurm_conf}", f"{MARK}={layout.folder}"]
        if (slurm := os.path.dirname(host.program("sbatch"))) not in ("/bin", "/usr/bin"):
            variables.append(f'"PATH={slurm}:/usr/local/bin:/usr/bin:/bin"')
        ours = [
            f"ListenAddress {host.LOOPBACK}:{port}",
            f"HostKey {self._host_key}",
            f"AuthorizedKeysFile {self._authorized_keys}",
            f"AllowUsers {layout.user}",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "StrictModes no",  # It objects to anything under /tmp.
            "PidFile none",
            "MaxStartups 100",
            # Every client comes from the same address, so one refused login must not lock the others out.
            *(["PerSourcePenalties no"] if host.version("ssh") >= (9, 8) else []),
            *([] if any(line.lower().startswith("subsystem") for line in theirs) else ["Subsystem sftp internal-sftp"]),
        ]
        # A Match block runs to the end of the file.
        match = next((n for n, line in enumerate(theirs) if line.lower().startswith("match ")), len(theirs))
        return "\n".join([f"SetEnv {' '.join(variables)}", *theirs[:match], *ours, *theirs[match:], ""])

    def _accounts(self, alias: str, shell: str) -> dict[str, str]:
        """Show this sshd a passwd file of its own, so that no real account's home or shell has to change."""
        layout = self._layout
        users = f"{layout.user}:*:{layout.uid}:{layout.gid}::{layout.home}:{host.program(shell)}\n"
        if os.geteuid() == 0:
            unprivileged = pwd.getpwnam("sshd")
            users += f"sshd:*:{unprivileged.pw_uid}:{unprivileged.pw_gid}::/run/sshd:/bin/false\n"
        return {
            "LD_PRELOAD": host.NSS_WRAPPER,
            "NSS_WRAPPER_PASSWD": str(write(layout.shared / f"{alias}.passwd", users, 0o644)),
            "NSS_WRAPPER_GROUP": str(write(layout.shared / "group", f"{layout.user}:*:{layout.gid}:\n", 0o644)),
        }


def _public(key: Path) -> str:
    return key.with_suffix(".pub").read_text()


def _append(path: Path, text: str) -> None:
    path.touch(0o600)
    with path.open("a") as file:
        file.write(text)
