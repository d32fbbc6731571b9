"""Posts messages to a Slack-compatible webhook, from a thread, so that a slow receiver holds up no pass."""

import queue
import threading
from collections.abc import Callable, Mapping
from typing import Self

import httpx

from reconciler.errors import Permanent

VARIABLE = "RECONCILER_WEBHOOK_URL"

_PAUSES = (1, 2, 5, 15, 60, 120, 300, 300)
_LAST_CHANCE = 3


def address_of(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise Permanent("The webhook's address is not an http or https URL.", f"Check --webhook or {VARIABLE}.")
    return address


class Webhook:
    """A message is sent again only if it surely was not taken: no connection, 429, or an error of the server."""

    def __init__(self, url: str, complain: Callable[[str], None]) -> None:
        self._url, self._complain = address_of(url), complain
        self._waiting: queue.SimpleQueue[Mapping[str, object] | None] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="webhook", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._waiting.put(None)
        self._thread.join(_LAST_CHANCE)

    def send(self, text: str, details: Mapping[str, object]) -> None:
        """Slack reads `text`, in which `<!channel>` would call everyone. Other receivers may read the rest."""
        escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        self._waiting.put({"text": escaped, **details})

    def _work(self) -> None:
        with httpx.Client(timeout=10) as client:
            while (message := self._waiting.get()) is not None:
                for pause in (*_PAUSES, 0):
                    trouble, may_repeat = self._post(client, message)
                    again = may_repeat and pause and not self._closing.is_set()
                    if trouble:
                        self._complain(f"{trouble}; {f'trying again in {pause} s' if again else 'giving it up'}")
                    if not again:
                        break
                    self._closing.wait(pause)

    def _post(self, client: httpx.Client, message: Mapping[str, object]) -> tuple[str, bool]:
        """The library's own words could hold the address, so only the kind of error is passed on."""
        try:
            reply = client.post(self._url, json=message)
        except httpx.HTTPError as error:
            return type(error).__name__, isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        status = reply.status_code
        return "" if reply.is_success else f"status {status}", status == 429 or status >= 500
