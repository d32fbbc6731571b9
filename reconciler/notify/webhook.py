"""Posts messages to a Slack-compatible webhook, from a thread, so that a slow receiver holds up no pass."""

import queue
import threading
from collections.abc import Callable, Mapping

import httpx

from reconciler.errors import Permanent
from reconciler.notify import WEBHOOK
from reconciler.transport import web

_PAUSES = (1, 2, 5, 15, 60, 120, 300, 300)
_PATIENCE, _LAST_CHANCE = 12, 3


class Webhook:
    """A message is sent again only if it surely was not taken: no connection, 429, or an error of the server."""

    def __init__(self, url: str, complain: Callable[[str], None]) -> None:
        try:
            self._url = httpx.URL(url.strip())
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise Permanent("The webhook's address is not an http or https URL.", f"Check --webhook or {WEBHOOK}.")
        self._client, self._complain = web.client(10), complain
        self._waiting: queue.SimpleQueue[Mapping[str, object] | None] = queue.SimpleQueue()
        self._hurried = threading.Event()
        self.delivered = 0
        self._thread = threading.Thread(target=self._work, name="webhook", daemon=True)
        self._thread.start()

    def send(self, text: str, details: Mapping[str, object]) -> None:
        """Slack reads `text`, in which `<!channel>` would call everyone. Other receivers may read the rest."""
        escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        self._waiting.put({"text": escaped, **details})

    def hurry(self) -> None:
        """From now on each message gets one try."""
        self._hurried.set()

    def close(self) -> None:
        """Unless it is hurried, it waits for as long as the receiver keeps taking messages."""
        self._waiting.put(None)
        while self._thread.is_alive() and not self._hurried.is_set():
            before = self.delivered
            self._thread.join(_PATIENCE)
            if self.delivered == before:
                self.hurry()
        self._thread.join(_LAST_CHANCE)

    def _work(self) -> None:
        with self._client:
            while (message := self._waiting.get()) is not None:
                for pause in (*_PAUSES, 0):
                    trouble, may_repeat = self._post(message)
                    again = may_repeat and pause and not self._hurried.is_set()
                    if trouble:
                        then = f"trying again in {pause} s" if again else "giving it up"
                        self._complain(f"The webhook did not take a message ({trouble}); {then}.")
                    if not again:
                        break
                    self._hurried.wait(pause)

    def _post(self, message: Mapping[str, object]) -> tuple[str, bool]:
        """The library's own words could hold the address, so only the kind of error is passed on."""
        try:
            reply = self._client.post(self._url, json=message)
        except web.FAILURES as error:
            return type(error).__name__, isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        status = reply.status_code
        self.delivered += reply.is_success
        return "" if reply.is_success else f"status {status}", status == 429 or status >= 500
