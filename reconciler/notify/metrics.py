"""A watch's Prometheus metrics and its health, over HTTP."""

import json
import re
import socket
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from typing import get_args

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, generate_latest

from reconciler.errors import Permanent
from reconciler.model.actions import Verb
from reconciler.model.event import Kind
from reconciler.model.plan import ResultStatus, State


class Metrics:
    """Healthy means that a pass reached a cluster in the last `patience` seconds, and none has failed since."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._last_pass: float | None = None
        self._trouble = "no pass has been made yet"
        own = self.registry = CollectorRegistry()
        self._actions = Counter("reconciler_actions", "Actions taken.", ["action", "result"], registry=own)
        self._events = Counter("reconciler_job_events", "Ends and restarts of jobs.", ["event"], registry=own)
        self.current = Gauge("reconciler_project_current", "0 while the project cannot be applied.", registry=own)
        self._passes = Counter("reconciler_passes", "Passes made.", ["result"], registry=own)
        self._jobs = Gauge("reconciler_jobs", "Jobs and array tasks.", ["cluster", "state"], registry=own)
        self._up = Gauge("reconciler_cluster_up", "Whether the last pass reached it.", ["cluster"], registry=own)
        self._when = Gauge("reconciler_last_pass_timestamp_seconds", "When a pass last ended well.", registry=own)
        self._took = Gauge("reconciler_last_pass_duration_seconds", "How long that took.", registry=own)
        self._clusters: set[str] = set()
        for result in ("ok", "partial", "failed"):
            self._passes.labels(result)
        # A series that begins at 1 shows no increase, so its first event would raise no alert.
        for labels in product(get_args(Verb), get_args(ResultStatus)):
            self._actions.labels(*labels)
        for kind in get_args(Kind):
            self._events.labels(kind)

    def count(self, actions: Iterable[tuple[str, str]], events: Iterable[Kind]) -> None:
        """An action is a verb and its result."""
        for kind in events:
            self._events.labels(kind).inc()
        for labels in actions:
            self._actions.labels(*labels).inc()

    def passed(self, states: Mapping[str, Mapping[State, int]], unreachable: set[str], seconds: float) -> None:
        self._clusters |= {*states, *unreachable}
        for cluster in self._clusters:
            self._up.labels(cluster).set(cluster in states)
        for cluster, counts in states.items():
            for state in get_args(State):
                self._jobs.labels(cluster, state).set(counts.get(state, 0))
        self._passes.labels("partial" if unreachable else "ok").inc()
        self._when.set_to_current_time()
        self._took.set(seconds)
        self._last_pass, self._trouble = time.monotonic(), ""

    def failed(self) -> None:
        for cluster in self._clusters:
            self._up.labels(cluster).set(0)
        self._passes.labels("failed").inc()
        self._trouble = "the last pass failed"

    def trouble(self) -> str:
        overdue = self._last_pass is not None and time.monotonic() - self._last_pass > self._patience
        return self._trouble or ("a pass is overdue" if overdue else "")


@contextmanager
def serving(metrics: Metrics, address: str) -> Iterator[str]:
    """Serves `/metrics` and `/healthz` at `[HOST:]PORT`, and gives the URL. Port 0 takes a free one."""
    found = re.fullmatch(r"(?:\[?([^\[\]]*?)\]?:)?([0-9]{1,5})", address)
    if not found or int(found[2]) > 65535:
        raise Permanent(f"--listen {address} is not an address.", "Write PORT, or HOST:PORT.")
    host = found[1] or "127.0.0.1"

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, kind, body = _answer(metrics, self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """A scraper that hangs up is no concern of the watch's."""

    try:
        server = Server((host, int(found[2])), Handler)
    except OSError as error:
        raise Permanent(f"Cannot listen on {address}: {error.strerror}.", "Give --listen another port.") from None
    with server:
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}"
        finally:
            server.shutdown()


def _answer(metrics: Metrics, path: str) -> tuple[int, str, bytes]:
    if path == "/metrics":
        return 200, CONTENT_TYPE_LATEST, generate_latest(metrics.registry)
    if path == "/healthz":
        trouble = metrics.trouble()
        body = json.dumps({"healthy": not trouble, "trouble": trouble or None})
        return 503 if trouble else 200, "application/json", f"{body}\n".encode()
    return 404, "text/plain", b"There is /metrics, and /healthz.\n"
