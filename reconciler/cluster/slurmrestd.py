"""A conversation with slurmrestd: whose token it is, which API version it speaks, and what a failure means."""

import base64
import json
import re
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from reconciler.errors import Permanent, ReconcilerError, Temporary
from reconciler.slurm.rest import replies
from reconciler.slurm.rest.dialect import VERSIONS, Dialect, Json, parse_version
from reconciler.slurm.rest.replies import Reply
from reconciler.transport.http import Http, Query, Response
from reconciler.transport.settings import Connection

T = TypeVar("T")


class Slurmrestd:
    """Connects on first use. `token` is the value of the variable that the connection names."""

    def __init__(self, http: Http, connection: Connection, token: str) -> None:
        self._http, self._connection = http, connection
        self._token = token.strip().removeprefix("SLURM_JWT=")

    @cached_property
    def user(self) -> str:
        self._check_token()
        user = self._connection.user or self._claims.get("sun") or self._claims.get("username")
        if not isinstance(user, str) or not re.fullmatch(r"[!-~]+", user):
            raise Permanent(
                f"The token in {self._connection.token_env} does not say whose it is.",
                f"Set `user` for cluster {self._connection.name} to your name there.",
            )
        return user

    @property
    def owner(self) -> str:
        """Whose jobs are looked at."""
        return self._connection.owner or self.user

    @cached_property
    def dialect(self) -> Dialect:
        """The newest version that both sides speak, unless one is pinned."""
        pinned, url = self._connection.api_version, self._http.url
        span = f"v0.0.{VERSIONS[-1]} to v0.0.{VERSIONS[0]}"
        if pinned and not parse_version(pinned):
            raise Permanent(f"api_version {pinned} is not supported.", f"Write one from {span}, or leave it out.")
        for version in filter(None, [parse_version(pinned)] if pinned else VERSIONS):
            reply = self._reply(self._http.read(f"/slurm/v0.0.{version}/ping", self._headers))
            if release := replies.release(reply):
                return Dialect(version, release)
            if reply.status != 404:
                raise self._failure(reply)
        if pinned:
            raise Permanent(f"{url} does not offer the API {pinned}.", "Leave `api_version` out, to discover one.")
        raise Permanent(f"{url} offers no API from {span}.", "Check that `url` is slurmrestd's, without /slurm.")

    def read(self, path: str, parse: Callable[[Json], T], query: Query = (), service: str = "slurm") -> T:
        """What `parse` makes of a reply that has no errors. Anything else raises, and is never an empty list."""
        reply = self._reply(self._http.read(f"/{service}/{self.dialect}/{path}", self._headers, query))
        if reply.errors:
            raise self._failure(reply)
        try:
            return parse(reply.body)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise Temporary(
                f"slurmrestd's reply about {path} is not in the form of {self.dialect}: {error!r}",
                "Nothing was decided from it. If this lasts, pin another `api_version`.",
            ) from None

    def send(self, method: str, path: str, body: Json | None = None) -> Reply:
        """Asks once, and leaves the reply's errors to the caller."""
        return self._reply(self._http.send(method, f"/slurm/{self.dialect}/{path}", self._headers, body))

    def now(self) -> int:
        """By the controller's clock, or by ours where a site keeps its diagnostics to itself."""
        self.dialect  # noqa: B018 - A server that is not there is a failure, and not a reason to use our clock.
        try:
            told = self.read("diag", lambda body: replies.number(body["statistics"]["req_time"]))
        except ReconcilerError:
            told = None
        return told or int(time.time())

    def _failure(self, reply: Reply) -> ReconcilerError:
        """Slurm 22.05 calls a bad token an unspecified error, so the token's own date is asked too."""
        variable, expiry = self._connection.token_env, self._claims.get("exp")
        renew = f"Set {variable} to a new one. On the cluster, `scontrol token lifespan=SECONDS` makes one."
        if isinstance(expiry, int) and expiry <= time.time():
            return Permanent(f"The token in {variable} has expired.", renew)
        if reply.unauthorised:
            return Permanent(f"slurmrestd refused the token in {variable} for {self.user}: {reply.complaint}", renew)
        doubt = f" Check that {variable} holds a token of {self.user}'s for this cluster." * (-1 in reply.codes)
        return Temporary(f"slurmrestd failed: {reply.complaint}", f"Nothing was decided on that basis.{doubt}")

    def _reply(self, response: Response) -> Reply:
        """A gateway's error page may quote the request."""
        return replies.read(response.status, response.text.replace(self._token, "[token]"))

    def _check_token(self) -> None:
        if not re.fullmatch(r"[\w.~+/=-]{16,}", self._token, re.ASCII):
            variable = self._connection.token_env
            raise Permanent(
                f"{variable} {'does not hold a token' if self._token else 'is not set'}, and cluster "
                f"{self._connection.name} is reached over REST.",
                "Set it to what `scontrol token` prints on the cluster, or name another variable in `token_env`.",
            )

    @property
    def _headers(self) -> dict[str, str]:
        return {"X-SLURM-USER-NAME": self.user, "X-SLURM-USER-TOKEN": self._token, "Accept": "application/json"}

    @cached_property
    def _claims(self) -> Json:
        """Unverified: they only tell whom to ask for, and how to word an error."""
        try:
            claims = json.loads(base64.urlsafe_b64decode(self._token.split(".")[1] + "=="))
        except (IndexError, ValueError):
            return {}
        return claims if isinstance(claims, dict) else {}
