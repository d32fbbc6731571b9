"""A client for services on the web, which goes by the machine's proxy and trusts the machine's authorities."""

import os
import ssl
from collections.abc import Mapping
from contextlib import suppress

import httpx
from socksio import SOCKSError

from reconciler.errors import Permanent

FAILURES = httpx.HTTPError, SOCKSError
"""httpx lets the second through, for a proxy that does not speak SOCKS 5."""

TRUST = "Set SSL_CERT_FILE to a PEM file of your site's authority, or add that to the system's."

_MORE_AUTHORITIES = ("CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE")
"""Where GitLab's runner, GitHub's, git and pip are told of a private one."""


def client(
    timeout: float | httpx.Timeout, url: str = "", headers: Mapping[str, str] = {}, trust: ssl.SSLContext | None = None
) -> httpx.Client:
    try:
        return httpx.Client(base_url=url, headers=headers, timeout=timeout, verify=trust or _authorities())
    except (ValueError, httpx.InvalidURL):  # Its words could hold the proxy's password.
        raise Permanent(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names no proxy that can be used.",
            "Write it as http://HOST:PORT, or socks5://HOST:PORT.",
        ) from None


def _authorities() -> ssl.SSLContext:
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    for path in filter(None, map(os.environ.get, _MORE_AUTHORITIES)):
        with suppress(OSError):  # It is meant for another program, which may see other files.
            context.load_verify_locations(path)
    return context
