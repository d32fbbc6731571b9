"""reconcile --watch: puts the loop together, waits between its steps, and ends it on a signal."""

import gc
import os
import queue
import signal
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.cli.options import Globals
from reconciler.cli.watch_log import Log, Reporter
from reconciler.commands.watch.loop import Watch
from reconciler.commands.watch.watching import Watched
from reconciler.errors import Permanent, Temporary
from reconciler.model.request import Request
from reconciler.notify import WEBHOOK
from reconciler.source.mirror import Mirror
from reconciler.workspace.project import Loaded
from reconciler.workspace.workspace import Workspace

_GRACE = 5
"""Seconds that a pass gets to finish after a signal. It may be cut anywhere, and the next one does the rest."""
_CLEANING_UP = 5
_SLOW_PASS = 300


@dataclass(frozen=True, slots=True)
class Settings:
    interval: float
    timeout: float | None
    repo: str = field(repr=False)
    ref: str
    listen: str
    webhook: str = field(repr=False)
    as_json: bool


class _Interrupted(BaseException):
    pass


class _Alarm:
    """What the loop sleeps on. A SimpleQueue may be used from a signal handler, as an Event may not."""

    def __init__(self) -> None:
        self._rings: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.stopped = False
        self.interruptible = True
        signal.signal(signal.SIGALRM, self._interrupt)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)

    def ring(self) -> None:
        self._rings.put(None)

    def sleep(self, seconds: float) -> None:
        with suppress(queue.Empty):
            self._rings.get(timeout=seconds)
            while True:
                self._rings.get_nowait()

    def _stop(self, *_: object) -> None:
        if self.stopped:
            self._interrupt()
            return
        self.stopped = True
        self.ring()
        signal.alarm(_GRACE)
        # A thread that waits for a silent cluster would hold up the exit for minutes.
        last_resort = threading.Timer(_GRACE + _CLEANING_UP, os._exit, [0])
        last_resort.daemon = True
        last_resort.start()

    def _interrupt(self, *_: object) -> None:
        if self.interruptible:
            self.interruptible = False
            raise _Interrupted


def watch(given: Globals, request: Request, settings: Settings) -> None:
    log, alarm = Log(settings.as_json), _Alarm()
    with ExitStack() as closing:
        try:
            _loop(_assemble(given, request, settings, log, alarm, closing), alarm, settings.timeout)
        except _Interrupted:
            pass
        finally:
            alarm.interruptible = False
    log("info", "stopped")


def _loop(loop: Watch[Loaded], alarm: _Alarm, timeout: float | None) -> None:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    while not alarm.stopped:
        pause = loop.step()
        gc.collect()
        alarm.sleep(max(min(pause, deadline - time.monotonic()), 0))
        if time.monotonic() >= deadline and not alarm.stopped:
            raise Temporary(f"The watch has lasted its {timeout:g} s.", "The jobs go on.")


def _assemble(
    given: Globals, request: Request, settings: Settings, log: Log, alarm: _Alarm, closing: ExitStack
) -> Watch[Loaded]:
    metrics = mirror = address = None
    if settings.listen:
        from reconciler.notify.metrics import Metrics, serving

        metrics = Metrics(patience=2 * settings.interval + _SLOW_PASS)
        address = closing.enter_context(serving(metrics, settings.listen))
    folder = given.folder
    if settings.repo:
        if folder.is_absolute() or ".." in folder.parts:
            raise Permanent("With --repo, -C names a folder inside the repository.", "Give its path from the top.")
        clone = closing.enter_context(tempfile.TemporaryDirectory(prefix="reconciler-", ignore_cleanup_errors=True))
        mirror, folder = Mirror.clone(settings.repo, settings.ref, Path(clone)), Path(clone) / folder
    environ = {**os.environ, WEBHOOK: settings.webhook} if settings.webhook else os.environ
    workspace = closing.enter_context(Workspace(folder, given.project, given.config_from, environ))
    workspace.complain = lambda trouble: log("warning", "webhook_failed", message=trouble)
    if workspace.webhook:
        closing.callback(workspace.webhook.hurry)
    watched = Watched(workspace, mirror, settings.interval)
    closing.enter_context(watched.changes(alarm.ring, lambda error: log("warning", "source", message=error.cause)))
    source = {"branch": mirror.branch} if mirror else {"folder": str(workspace.root)}
    log("info", "watching", **source, interval=settings.interval, listen=address)
    reporter = Reporter(watched, request.selection, log, metrics)
    return Watch(watched, request, reporter, settings.interval, watched.settling)
