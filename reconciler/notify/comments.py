"""Keeps one comment up to date on a GitHub pull request or a GitLab merge request."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from reconciler.errors import Permanent, Temporary

if TYPE_CHECKING:
    import httpx

_PAGE = 100


@dataclass(frozen=True, slots=True)
class Thread:
    service: Literal["github", "gitlab"]
    api: str
    repository: str
    """`owner/name` on GitHub, and the project's id on GitLab."""
    number: str
    token: str = field(repr=False)

    def keep(self, marker: str, text: str) -> None:
        """Rewrites our comment that begins with `marker`, or posts it. Anyone can type one, so the author counts."""
        import httpx

        from reconciler.transport import web

        body = {"body": f"{marker}\n{text}"}
        try:
            with web.client(30, self.api, {"Authorization": f"Bearer {self.token}"}) as api:
                ours = next(self._ours(api, marker), None)
                if ours is None:
                    _checked(api.post(self._all, json=body))
                elif ours["body"].strip() != body["body"].strip():
                    method = "PATCH" if self.service == "github" else "PUT"
                    _checked(api.request(method, self._one(int(ours["id"])), json=body))
        except (*web.FAILURES, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Permanent("The certificate of the comments API is not trusted.", web.TRUST) from None
            raise Temporary(f"The comments API gave no usable answer ({type(error).__name__}).") from None

    @property
    def _all(self) -> str:
        if self.service == "github":
            return f"/repos/{self.repository}/issues/{self.number}/comments"
        return f"/projects/{self.repository}/merge_requests/{self.number}/notes"

    def _one(self, comment: int) -> str:
        folder = f"/repos/{self.repository}/issues/comments" if self.service == "github" else self._all
        return f"{folder}/{comment}"

    def _ours(self, api: "httpx.Client", marker: str) -> Iterator[Any]:
        reply = api.get("/user")
        # A workflow's own token is no user's, and may not ask. Its comments are a bot's.
        me = None if self.service == "github" and reply.status_code == 403 else _checked(reply).json()["id"]
        for page in count(1):
            reply = _checked(api.get(self._all, params={"per_page": _PAGE, "page": page}))
            for comment in (comments := reply.json()):
                author = comment.get("user") or comment.get("author") or {}
                is_ours = author.get("type") == "Bot" if me is None else author.get("id") == me
                if is_ours and (comment.get("body") or "").startswith(marker):
                    yield comment
            # GitLab cuts a page and then drops the notes that we may not see, so a short one need not be the last.
            if not (comments or "next" in reply.links or reply.headers.get("X-Next-Page")):
                return


def _checked(reply: "httpx.Response") -> "httpx.Response":
    if reply.status_code in (401, 403, 404):
        fix = "The token needs `pull-requests: write` on GitHub, which a fork's run never has, or `api` on GitLab."
        raise Permanent(f"The comments API answered {reply.status_code}.", fix)
    if not reply.is_success:
        raise Temporary(f"The comments API answered {reply.status_code}.")
    return reply
