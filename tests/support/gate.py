"""A jump host that wants a one-time code. sshd could ask for one only through the system's PAM."""

import asyncio
import threading

import asyncssh

from tests.support.link import LOOPBACK

CODE = "271828"


class Gate:
    """Leads to one port of the loopback, and counts its `logins`."""

    def __init__(self, to_port, method="kbdint_auth"):
        self.to_port, self.logins = to_port, 0
        self._methods = {"kbdint_auth": False, "password_auth": False, method: True}
        self._key, self._loop = asyncssh.generate_private_key("ssh-ed25519"), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)

    async def _listen(self):
        options = {"server_factory": lambda: _Server(self), "server_host_keys": [self._key], **self._methods}
        return await asyncssh.listen(LOOPBACK, 0, **options)

    def __enter__(self):
        self._server = self._loop.run_until_complete(self._listen())
        self._thread.start()
        self.port = self._server.get_port()
        self.known_host = f"[{LOOPBACK}]:{self.port} {self._key.export_public_key().decode()}"
        return self

    def __exit__(self, *exception):
        self._loop.call_soon_threadsafe(self._server.close)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()


class _Server(asyncssh.SSHServer):
    def __init__(self, gate):
        self.gate = gate

    def kbdint_auth_supported(self):
        return True

    password_auth_supported = kbdint_auth_supported

    def get_kbdint_challenge(self, *_):
        return "", "Look at your phone.", "", [("One-time password: ", False)]

    def validate_kbdint_response(self, username, responses):
        return list(responses) == [CODE]

    def validate_password(self, username, password):
        return password == CODE

    def auth_completed(self):
        self.gate.logins += 1

    def connection_requested(self, host, port, *_):
        return (host, port) == (LOOPBACK, self.gate.to_port)
