"""What we offer a host to log in, and which keys we expect of it."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import asyncssh
from asyncssh import SSHKeyPair
from asyncssh.config import SSHConfig

from reconciler.errors import Permanent
from reconciler.transport import faults
from reconciler.transport.settings import Connection

_DEFAULT_KEYS = ("~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa")


def known_hosts(connection: Connection, config: SSHConfig) -> tuple[asyncssh.SSHKnownHosts, dict[str, str]]:
    """The trusted host keys, and the text of each file that they may come from, the user's own first."""
    files = [connection.known_hosts]
    if not connection.known_hosts:
        files = _paths(config, "UserKnownHostsFile") or [os.path.expanduser("~/.ssh/known_hosts")]
        files += _paths(config, "GlobalKnownHostsFile") or ["/etc/ssh/ssh_known_hosts"]
    texts = {"": connection.host_keys} if connection.host_keys else {file: _text(file) for file in files}
    return parse_known_hosts(texts.values()), texts


def parse_known_hosts(texts: Iterable[str]) -> asyncssh.SSHKnownHosts:
    known = asyncssh.SSHKnownHosts()
    for text in texts:
        for line in text.splitlines():
            with suppress(ValueError):  # As in OpenSSH, a damaged line spoils only itself.
                known.load(line)
    return known


class Keyring:
    """The keys to try on one host, loaded one by one, so that a passphrase is asked for only as a last resort."""

    def __init__(self, connection: Connection, config: SSHConfig, ask: Callable[[str], Awaitable[str | None]]) -> None:
        self._config = config
        self._ask = ask
        self._given = _import(connection.private_key) if connection.private_key else None
        self._files = _paths(config, "IdentityFile")
        if connection.identity_file:
            if "PRIVATE KEY" not in faults.read_setting("identity_file", connection.identity_file):
                raise Permanent(f"{connection.identity_file} is not a private key.", "Correct `identity_file`.")
            self._files.insert(0, connection.identity_file)
        if not self._files and not self._given:
            self._files = [os.path.expanduser(file) for file in _DEFAULT_KEYS]
        self.note = ""
        """Why a key went unused."""

    async def keys(self) -> AsyncGenerator[Sequence[SSHKeyPair], None]:
        if self._given:
            yield asyncssh.load_keypairs([self._given])
        locked = []
        for file in self._files:
            try:
                yield self._load(file)
            except (OSError, ValueError) as error:
                if "Passphrase" in str(error):
                    locked.append(file)
        if agent := await self._agent():
            try:
                with suppress(OSError, ValueError):
                    yield [key for key in await agent.get_keys() if self._may_offer(key)]
            finally:
                agent.close()
        for file in locked:
            passphrase = await self._ask(f"Passphrase for {file}: ")
            try:
                yield self._load(file, passphrase)
            except ValueError as error:
                why = f"could not be unlocked ({error})" if passphrase else "needs a passphrase"
                self.note = f"The key {file} {why}: add it to an agent with ssh-add."

    def _load(self, file: str, passphrase: str | None = None) -> Sequence[SSHKeyPair]:
        certificates = [path for path in _paths(self._config, "CertificateFile") if os.path.exists(path)]
        return asyncssh.load_keypairs([file], passphrase, certificates)

    async def _agent(self) -> asyncssh.SSHAgentClient | None:
        path = self._config.get("IdentityAgent", "SSH_AUTH_SOCK")
        if path == "SSH_AUTH_SOCK":
            path = os.environ.get("SSH_AUTH_SOCK")
        with suppress(OSError):
            return await asyncssh.connect_agent(os.path.expanduser(str(path))) if path else None
        return None

    def _may_offer(self, key: SSHKeyPair) -> bool:
        if not self._config.get("IdentitiesOnly"):
            return True
        for file in self._files:
            for public in (f"{file}.pub", file):
                with suppress(OSError, ValueError):
                    if asyncssh.read_public_key(public).public_data == key.key_public_data:
                        return True
        return False


def _import(text: str) -> asyncssh.SSHKey:
    try:
        return asyncssh.import_private_key(text)
    except ValueError as error:
        fault = "has a passphrase" if "Passphrase" in str(error) else "is damaged"
        raise Permanent(
            f"The key in RECONCILER_SSH_PRIVATE_KEY {fault}.",
            "Set it to the whole file of a key without a passphrase, line breaks included.",
        ) from None


def _paths(config: SSHConfig, option: str) -> list[str]:
    return [os.path.expanduser(path) for path in cast(Sequence[str], config.get(option) or ())]


def _text(file: str) -> str:
    with suppress(OSError):
        return Path(file).read_text(errors="replace")
    return ""
