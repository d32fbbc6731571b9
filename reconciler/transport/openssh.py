"""The link through the system's `ssh`, which can reuse the control socket of a two-factor login."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from reconciler.errors import Permanent, ReconcilerError, Temporary
from reconciler.transport import faults
from reconciler.transport.framing import for_login_shell
from reconciler.transport.link import CONNECT_SECONDS, KEEPALIVE_SECONDS, KEEPALIVES_MISSED, Pipes
from reconciler.transport.process import Process, has_ended, run_attached, spawn
from reconciler.transport.settings import Connection

_REQUIRED = (
    "StrictHostKeyChecking yes",
    "NoHostAuthenticationForLocalhost no",
    "ClearAllForwardings yes",
    "ForwardAgent no",
    "ForwardX11 no",
    "PermitLocalCommand no",
    "RemoteCommand none",
    "LogLevel ERROR",
)
_DEFAULTS = (
    "Host *",
    f"ConnectTimeout {CONNECT_SECONDS}",
    f"ServerAliveInterval {KEEPALIVE_SECONDS}",
    f"ServerAliveCountMax {KEEPALIVES_MISSED}",
)
_UNTRUSTED = re.compile(r"(?:host key is known for|Host key for) (?:\[(\S+)\]:(\d+)|(\S+)) (has changed|and you)")


class OpenSSHLink:
    def __init__(self, connection: Connection, host: str, *, ask: bool) -> None:
        self.name = host
        self.login_seconds = 300.0 if ask else 60.0  # The user may have to find a phone.
        self._connection = connection
        self._ask = ask
        self._process: Process | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def start(self, command: Sequence[str]) -> Pipes:
        self._process, pipes = spawn(self._ssh("-T", command))
        return pipes

    def started(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def attach(self, command: Sequence[str]) -> int:
        self.close()
        return run_attached(self._ssh("-t" if os.isatty(0) else "-T", command))

    def close(self, *, busy: bool = False) -> None:
        process, self._process = self._process, None
        if process and (busy or not has_ended(process, 1)):
            process.terminate()
            has_ended(process, 1)
        self.started()

    def explain(self, said: str) -> ReconcilerError:
        if self._process and has_ended(self._process, 2) and self._process.returncode != 255:
            return faults.no_session(self.name, said)
        if re.search(r"revoked by file|revoked host key|REVOKED HOST KEY|revocation|revoked keys file", said):
            fix = "If its key is revoked, do not connect, and tell the site. Otherwise correct RevokedHostKeys."
            return Permanent(f"The host key of {self.name} is revoked, or may be:{faults.printable(said)}", fix)
        if key := _UNTRUSTED.search(said):
            offending = re.search(r"Offending \S+ key in (.+):\d+", said)
            file = offending[1] if offending else self._connection.known_hosts or "~/.ssh/known_hosts"
            changed = key[4] == "has changed"
            return faults.untrusted_host(self._connection, key[1] or key[3], int(key[2] or 22), file, changed=changed)
        if denied := re.search(r"(\S+): Permission denied \((.*)\)", said):
            if not self._ask and re.search("password|keyboard-interactive", denied[2]):
                return faults.needs_terminal(denied[1])
            return faults.key_refused(denied[1], faults.printable(said))
        if "Too many authentication failures" in said:
            return faults.key_refused(self.name, faults.printable(said))
        if re.search(r"[Bb]ad (configuration|owner)|: line \d+: |Unable to negotiate|key verification failed", said):
            return Permanent(f"ssh cannot connect to {self.name}:{faults.printable(said)}", "Correct the SSH config.")
        return faults.unreachable(self.name, said or "ssh ended without a word.")

    def _ssh(self, terminal: str, command: Sequence[str]) -> list[str]:
        user, host = self._connection.login(self.name)
        try:
            self._folder = tempfile.TemporaryDirectory(prefix="reconciler-ssh-")
            config = self._write_config(Path(self._folder.name))
        except OSError as error:
            raise Temporary(f"Cannot write the settings for ssh: {error}.", "Make room, or set TMPDIR.") from None
        options = ["-F", str(config), terminal]
        options += ["-l", user] if user else []
        options += ["-p", str(self._connection.port)] if self._connection.port else []
        return ["ssh", *options, "--", host, for_login_shell(command)]

    def _write_config(self, folder: Path) -> Path:
        """A file, since ssh hands `-F` on to a jump host, and no other option. In it, the first value wins."""

        def write(name: str, text: str) -> Path:
            (folder / name).touch(0o600)
            (folder / name).write_text(text)
            return folder / name

        connection = self._connection
        lines = [*_REQUIRED] if self._ask else [*_REQUIRED, "BatchMode yes"]
        if identity := write("key", connection.private_key) if connection.private_key else connection.identity_file:
            faults.read_setting("identity_file", str(identity))
            lines.append(f"IdentityFile {_quote(identity)}")
        if known := write("known_hosts", connection.host_keys) if connection.host_keys else connection.known_hosts:
            lines += [f"UserKnownHostsFile {_quote(known)}", "GlobalKnownHostsFile /dev/null", "UpdateHostKeys no"]
        if connection.ssh_config:
            lines.append(faults.read_setting("ssh_config", connection.ssh_config))
        else:
            lines += ["Include ~/.ssh/config", "Include /etc/ssh/ssh_config"]
        return write("config", "\n".join([*lines, *_DEFAULTS, ""]))


def _quote(path: Path | str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", str(path)).replace("%", "%%") + '"'


def effective_config(connection: Connection, host: str) -> dict[str, list[str]]:
    """What ssh makes of its configuration for a host, by keyword in lower case. Empty if it cannot read that."""
    file = ["-F", connection.ssh_config] if connection.ssh_config else []
    shown = subprocess.run(["ssh", "-G", *file, "--", host], capture_output=True, text=True, errors="replace")
    config: dict[str, list[str]] = {}
    for keyword, _, value in (line.partition(" ") for line in shown.stdout.splitlines()):
        config.setdefault(keyword, []).append(value)
    return config
