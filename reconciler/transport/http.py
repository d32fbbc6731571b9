"""HTTP for requests that carry a credential. It goes to one origin, and never where others could read it."""

import ipaddress
import ssl
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import SplitResult, urlsplit

from reconciler.errors import OutcomeUnknown, Permanent, Temporary

if TYPE_CHECKING:
    import httpx

_CONNECT_TIMEOUT = 15
_REPLY_TIMEOUT = 120
_PAUSES = (0.3, 1.5)
"""Seconds before each further try of a read."""
_BUSY = (429, 502, 503, 504)

Query = Sequence[tuple[str, str]]


class Response(NamedTuple):
    status: int
    text: str


class Http:
    """Connects on first use. `url` is `https://…`, `http://` on loopback, or `unix:///path/of/socket`.

    A call raises `Temporary` or `Permanent` if nothing was sent, and `OutcomeUnknown` if no whole reply came.
    """

    def __init__(self, url: str, ca_file: str = "") -> None:
        self.url, self._ca_file = url, ca_file

    def read(self, path: str, headers: Mapping[str, str], query: Query = ()) -> Response:
        """A GET, which is safe to repeat."""
        for pause in _PAUSES:
            try:
                if (response := self.send("GET", path, headers, query=query)).status not in _BUSY:
                    return response
            except Temporary:
                pass
            time.sleep(pause)
        return self.send("GET", path, headers, query=query)

    def send(
        self, method: str, path: str, headers: Mapping[str, str], body: object = None, query: Query = ()
    ) -> Response:
        """Asks once."""
        import httpx
        from socksio import SOCKSError

        try:
            response = self._client.request(method, path, headers=headers, json=body, params=tuple(query))
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Permanent(
                    f"The certificate of {self.url} is not trusted: {error}",
                    "If the site has an authority of its own, set `ca_file` to its certificate.",
                ) from None
            raise Temporary(f"{self.url} cannot be reached: {error}", "Check `url`, and the network.") from None
        except httpx.HTTPError as error:
            # Only its kind is shown, as its text may quote the request.
            raise OutcomeUnknown(f"{self.url} gave no whole reply ({type(error).__name__}).") from None
        if 300 <= response.status_code < 400:
            raise Permanent(
                f"{self.url} answers with a redirect, which a token never follows.",
                "Set `url` to the address of slurmrestd itself.",
            )
        return Response(response.status_code, response.content.decode(errors="replace"))

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        from reconciler.transport import web

        parts, timeout = _checked(self.url), httpx.Timeout(_REPLY_TIMEOUT, connect=_CONNECT_TIMEOUT)
        if parts.scheme == "https":
            return web.client(timeout, self.url, trust=self._trust())
        # A transport of our own ignores HTTP_PROXY, which would be shown the token. Trusting no one saves 20 ms.
        socket = parts.path if parts.scheme == "unix" else None
        direct = httpx.HTTPTransport(uds=socket, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        base = "http://localhost" if socket else self.url
        return httpx.Client(base_url=base, transport=direct, timeout=timeout, trust_env=False)

    def _trust(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._ca_file or None)
        except OSError as error:
            raise Permanent(f"ca_file {self._ca_file} cannot be read: {error}", "It must be a PEM file.") from None


def _checked(url: str) -> SplitResult:
    """A faulty address is not shown, as it may hold a password."""
    try:
        parts = urlsplit(url)
        on_network = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        on_disk = parts.scheme == "unix" and not parts.netloc and parts.path.startswith("/")
        valid = (on_disk or (on_network and url.isascii())) and not (parts.query or "@" in parts.netloc)
    except ValueError:
        valid = False
    if not valid:
        raise Permanent(
            "`url` is not an address of slurmrestd.",
            "Write https://HOST:PORT or unix:///PATH, with no user, password or query.",
        )
    if parts.scheme == "http" and not _is_loopback(parts.hostname or ""):
        raise Permanent(
            f"{url} is plain HTTP, so the token would cross the network unencrypted.",
            "Use https://, a Unix socket, or a tunnel that ends on localhost.",
        )
    return parts


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
