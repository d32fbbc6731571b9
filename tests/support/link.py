"""A network between a test and its own server on loopback, which can be slow, go quiet or break."""

import queue
import socket
import threading
import time
from contextlib import suppress

LOOPBACK = "127.0.0.1"


class Proxy:
    """Forwards its own `port` to `target`. `delay` is the seconds that data takes in each direction.

    `connections` counts those accepted, `sent` the bytes passed on to the server, and `received` those from it.
    """

    def __init__(self, target, delay=0.0):
        self.delay = delay
        self.connections = 0
        self.sent = self.received = 0
        self._target = target
        self._cut_at = None
        self._silent = False
        self._sockets = []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        _background(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def cut(self):
        """Break every open connection. New ones work."""
        sockets, self._sockets, self._silent = self._sockets, [], False
        for each in sockets:
            _shut(each)

    def cut_after(self, size):
        """Cut once, when so many more bytes have gone to the server."""
        self._cut_at = self.sent + size

    def silence(self):
        """Lose all data from now until `cut`, and tell neither end."""
        self._silent = True

    def close(self):
        _shut(self._listener)
        self.cut()

    def known_hosts(self, lines):
        """The target's lines of a known_hosts file, for this port."""
        theirs, ours = f"[{LOOPBACK}]:{self._target} ", f"[{LOOPBACK}]:{self.port} "
        return "".join(line.replace(theirs, ours) for line in lines.splitlines(True) if line.startswith(theirs))

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                try:
                    server = socket.create_connection((LOOPBACK, self._target))
                except OSError:
                    client.close()
                    continue
                self._sockets += [client, server]
                for source, sink in ((client, server), (server, client)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    in_flight = queue.SimpleQueue()
                    _background(self._receive, source, in_flight)
                    _background(self._deliver, in_flight, sink, sink is server)

    def _receive(self, source, in_flight):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if hasattr(socket, "TCP_QUICKACK"):  # Add no wait but the one asked for.
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                if not self._silent:
                    in_flight.put((time.monotonic() + self.delay, data))
        in_flight.put(None)

    def _deliver(self, in_flight, sink, to_server):
        with suppress(OSError):
            for due, data in iter(in_flight.get, None):
                time.sleep(max(0, due - time.monotonic()))
                if to_server and self._cut_at is not None and self.sent + len(data) >= self._cut_at:
                    sink.sendall(data[: self._cut_at - self.sent])
                    self.sent, self._cut_at = self._cut_at, None
                    self.cut()
                    return
                self.sent += len(data) if to_server else 0
                self.received += 0 if to_server else len(data)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


def _shut(each):
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)  # Unlike close, this wakes a thread that waits on it.
    each.close()


def _background(function, *args):
    threading.Thread(target=function, args=args, daemon=True).start()
