"""Logging in to a host, through its jump hosts."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import asyncssh
from asyncssh import SSHClientConnection

from reconciler.errors import Permanent, ReconcilerError
from reconciler.transport import faults, terminal
from reconciler.transport.link import CONNECT_SECONDS, KEEPALIVE_SECONDS, KEEPALIVES_MISSED
from reconciler.transport.settings import Connection
from reconciler.transport.ssh.credentials import Keyring, known_hosts, parse_known_hosts

Ask = Callable[[str, bool], Awaitable[str | None]]
"""Given a prompt, and whether to echo, it gives the user's answer."""

_MAX_HOPS = 8
_PROMPTS = 3
_APPROVAL_SECONDS = 120
"""After an answer, the host may wait for the user to approve on a phone."""
_CIPHERS = "^aes128-gcm@openssh.com,aes256-gcm@openssh.com"
"""In Python these are several times as fast as the default, ChaCha20."""
_HOST_KEY_ALGORITHMS = ("ssh-ed25519", "ecdsa-sha2-nistp256", "rsa-sha2-512", "rsa-sha2-256")
_JUMP = re.compile(r"(?:ssh://)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?")


async def connect(connection: Connection, host: str, hops: list[SSHClientConnection], ask: Ask | None) -> None:
    """Append each connection on the way to `hops`, the host's own last. The caller closes them, also on failure."""

    # asyncssh can follow ProxyJump itself, but then gives the hop none of our keys, host keys or prompts.
    async def reach(login: _Login, depth: int) -> None:
        if depth > _MAX_HOPS:
            raise Permanent(f"The jump hosts of {host} form a loop.", "Set `ProxyJump none` for the jump host itself.")
        for position, jump in enumerate(login.jumps):
            if not (parts := _JUMP.fullmatch(jump.strip())):
                raise Permanent(f"Cannot read the ProxyJump of {host}.", "Write it as [user@]host[:port].")
            hop = _Login(connection, parts[1] or "", parts[2] or parts[3], int(parts[4] or 0), ask)
            if position == 0:
                await reach(hop, depth + 1)
            else:
                hops.append(await hop.connect(hops[-1]))
        hops.append(await login.connect(hops[-1] if hops else None))

    await reach(_Login(connection, *connection.login(host), connection.port, ask), 0)


class _Login(asyncssh.SSHClient):
    """One login to one host."""

    def __init__(self, connection: Connection, user: str, host: str, port: int | None, ask: Ask | None) -> None:
        self._connection = connection
        self._ask_user = ask
        self._prompts = 0
        self._wanted_answer = False
        if connection.ssh_config:
            faults.read_setting("ssh_config", connection.ssh_config)
        self._target: dict[str, Any] = {
            "host": host,
            "port": port or (),
            "username": user or (),
            "config": [connection.ssh_config] if connection.ssh_config else (),
            "client_keys": None,  # The keyring supplies them.
            "x509_trusted_certs": None,
        }
        try:
            self._options = asyncssh.SSHClientConnectionOptions(**self._target)
        except (OSError, ValueError) as error:
            raise Permanent(
                f"Cannot use the SSH config for {host}: {error}", "Correct it, or set `transport: openssh`."
            ) from None
        self._config = self._options.config
        self._name = f"{self._options.username}@{self._options.host}"
        port = self._options.port
        self._entry = self._options.host_key_alias or self._options.host, "", None if port == 22 else port
        self._known, self._known_files = known_hosts(connection, self._config)
        self._keyring = Keyring(connection, self._config, self._ask)
        self._keys = self._keyring.keys()
        self.jumps = self._options.tunnel.split(",") if isinstance(self._options.tunnel, str) else []

    async def connect(self, tunnel: SSHClientConnection | None) -> SSHClientConnection:
        try:
            async with asyncio.timeout(self._options.connect_timeout or CONNECT_SECONDS) as self._limit:
                return await asyncssh.connect(
                    **self._target,
                    tunnel=tunnel,
                    client_factory=lambda: self,
                    known_hosts=self._known,
                    server_host_key_algs=self._host_key_algorithms(),
                    encryption_algs=() if self._config.get("Ciphers") else _CIPHERS,
                    connect_timeout=None,
                    login_timeout=0,
                    keepalive_interval=self._options.keepalive_interval or KEEPALIVE_SECONDS,
                    keepalive_count_max=self._config.get("ServerAliveCountMax", KEEPALIVES_MISSED),
                    agent_forwarding=False,
                    x11_forwarding=False,
                )
        except (asyncssh.Error, OSError, ValueError) as error:
            raise self._explain(error) from None
        finally:
            with suppress(RuntimeError):  # A time limit can strike while the keyring waits for the agent.
                await self._keys.aclose()

    def _host_key_algorithms(self) -> Sequence[str]:
        """Those of the keys on record first. Offered no others, a host with a new kind of key would just hang up."""
        keys, authorities, *_ = self._known.match(*self._entry)
        if authorities or not keys or self._config.get("HostKeyAlgorithms"):
            return ()
        on_record = [name.decode() for key in keys for name in key.sig_algorithms if not name.startswith(b"x509")]
        return list(dict.fromkeys([*on_record, *_HOST_KEY_ALGORITHMS]))

    def _explain(self, error: Exception) -> ReconcilerError:
        options = self._options
        no_common_algorithm = isinstance(error, asyncssh.KeyExchangeFailed)
        if isinstance(error, asyncssh.HostKeyNotVerifiable) or (no_common_algorithm and "host key" in str(error)):
            files = self._known_files
            listed = [file for file, text in files.items() if any(parse_known_hosts([text]).match(*self._entry))]
            file = (listed or list(files))[0]
            return faults.untrusted_host(self._connection, self._entry[0], options.port, file, changed=bool(listed))
        if isinstance(error, asyncssh.PermissionDenied) or "authentication failures" in str(error):
            if self._wanted_answer and not self._keyring.note:
                if not self._ask_user:
                    return faults.needs_terminal(self._name)
                return faults.LoginRefused(f"The login as {self._name} was refused.", "Check your answers.")
            return faults.key_refused(self._name, self._keyring.note)
        if no_common_algorithm or isinstance(error, ValueError):
            return Permanent(
                f"Cannot agree on a connection with {options.host}:{faults.printable(str(error))}",
                "Correct the SSH config, or set `transport: openssh`.",
            )
        return faults.unreachable(f"{options.host}, port {options.port}", str(error) or "It did not answer in time.")

    async def _ask(self, prompt: str, echo: bool = False) -> str | None:
        if not self._ask_user:
            return None
        self._limit.reschedule(None)  # Typing takes as long as it takes.
        answer = await self._ask_user(prompt, echo)
        self._wait_for_user()
        return answer

    def _wait_for_user(self) -> None:
        self._limit.reschedule(asyncio.get_running_loop().time() + _APPROVAL_SECONDS)

    def connection_made(self, conn: SSHClientConnection) -> None:
        _acknowledge_at_once(conn)

    async def public_key_auth_requested(self) -> Sequence[asyncssh.SSHKeyPair] | None:
        async for keys in self._keys:
            if keys:
                return keys
        return None

    async def password_auth_requested(self) -> str | None:
        self._wanted_answer = True
        self._prompts += 1
        return await self._ask(f"{self._name}'s password: ") if self._prompts <= _PROMPTS else None

    def kbdint_auth_requested(self) -> str | None:
        # Starting can ring the user's phone, so leave it to the attempt that may ask. In CI it is worth one try:
        # an account that is exempt from the second factor passes without a question.
        self._wanted_answer = True
        self._prompts += 1
        if not self._ask_user:
            return "" if self._prompts == 1 and not terminal.is_attended() else None
        self._wait_for_user()
        return "" if self._prompts <= _PROMPTS else None

    async def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        if self._ask_user and (heading := f"{name}\n{instructions}".strip()):
            terminal.tell(heading)
        answers = []
        for prompt, echo in prompts:
            if (answer := await self._ask(f"({self._name}) {prompt}", echo)) is None:
                return None
            answers.append(answer)
        return answers


def _acknowledge_at_once(conn: SSHClientConnection) -> None:
    """Spare each reply a wait of 40 ms, where the system allows.

    asyncssh sets TCP_NODELAY on our side, but sshd without a terminal holds a small packet back until the last one is
    acknowledged, which Linux delays. The option that stops the delay lapses, so it is set after each read.
    """
    link, receive = conn.get_extra_info("socket"), conn.data_received

    def data_received(data: bytes, datatype: int | None = None) -> None:
        with suppress(OSError):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        receive(data, datatype)

    if link and hasattr(socket, "TCP_QUICKACK"):
        conn.data_received = data_received  # type: ignore[method-assign]
