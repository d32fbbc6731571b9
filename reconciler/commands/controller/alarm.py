"""Tells the webhook when a controller fails and when it is well again, since nobody is logged in to see."""

import logging
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path

from reconciler.notify import WEBHOOK
from reconciler.views import escape


class Alarm:
    """Remembers what the last message that was delivered was about, so that each trouble is told once."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self._url, self._note = environ.get(WEBHOOK), folder / "private/alarm"
        self._project, self._cluster = folder.parts[-3:-1]

    def sound(self, subject: str, reason: str) -> None:
        self._post(subject, "failing", reason)

    def clear(self, commit: str) -> None:
        self._post("", "ok", f"It has applied commit {commit[:10]}.")

    def _post(self, subject: str, state: str, reason: str) -> None:
        if not self._url or subject == (self._note.read_text() if self._note.exists() else ""):
            return
        from reconciler.notify.webhook import Webhook

        text = escape.line(f"{self._project}: the controller on {self._cluster} is {state}. {reason}")
        place = {"project": self._project, "cluster": self._cluster}
        with closing(Webhook(self._url, logging.getLogger("reconciler").warning)) as webhook:
            webhook.send(text, {"event": "controller", **place, "state": state, "reason": reason})
        if webhook.delivered:
            with suppress(OSError):
                self._note.write_text(subject)
