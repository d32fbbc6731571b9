"""One bash at the end of a link, which runs scripts one after another."""

import os
import secrets
import selectors
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from io import FileIO
from itertools import chain
from typing import NamedTuple

from reconciler.errors import OutcomeUnknown, Permanent, Temporary
from reconciler.transport import faults, framing
from reconciler.transport.link import Link

Sink = Callable[[bytes], None]


class Part(NamedTuple):
    """Of a script's stdin. Each takes a process on the cluster, so it should not be small."""

    size: int
    pieces: Iterable[bytes]


Upload = Iterator[Part]
"""A script's stdin, made as the link takes it. An error in the making ends the session."""


_CHUNK = 1 << 18
_GREET_AGAIN_SECONDS = 1.0
_SETUP_SECONDS = 120.0


class _Closed(Exception):
    """The other end went away."""


class _Silent(Exception):
    """Nothing moved for too long."""


class Session:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._key = secrets.token_hex(8)
        self._pipes = link.start(framing.session_command())
        self._unsent: deque[memoryview | Iterator[bytes]] = deque()
        self._early = {self._pipes.stdout: b"", self._pipes.stderr: b""}
        for pipe in (self._pipes.stdin, *self._early):
            os.set_blocking(pipe.fileno(), False)

    def log_in(self, *, setup: str, local: bool, hide: Collection[str]) -> None:
        """Wait out the start-up files, whatever they print or read, and run `login_setup`."""
        nonce, said, name = _nonce(), bytearray(), self.link.name
        greeting = framing.greeting(self._key, nonce, setup=setup, local=local, hide=hide)
        self._unsent.append(memoryview(greeting))
        try:
            is_too_old = self._exchange(nonce, said.extend, said.extend, self.link.login_seconds, repeat=greeting)
        except _Closed:
            raise self.link.explain(said.decode(errors="replace")) from None
        except _Silent:
            raise Temporary(
                f"The login on {name} was silent for {self.link.login_seconds:g} s.{faults.printable(bytes(said))}",
                "If it lasts, look for a start-up file that waits, reads all its input or redirects stderr.",
            ) from None
        if is_too_old:
            raise Permanent(
                f"The login on {name} cannot be used: {said.decode(errors='replace').strip().splitlines()[-1]}",
                "Put a newer bash first on the PATH that a command gets there, as `ssh HOST bash --version` shows it.",
            )
        self.link.started()
        said.clear()
        try:
            status = self._exchange(nonce, said.extend, said.extend, _SETUP_SECONDS)
        except (_Closed, _Silent):
            raise Temporary(f"login_setup did not finish on {name}.{faults.printable(bytes(said))}") from None
        if status:
            raise Permanent(
                f"login_setup failed on {name} with status {status}.{faults.printable(bytes(said))}",
                "Correct `login_setup` in reconciler.yaml. It runs in bash.",
            )

    def is_alive(self) -> bool:
        """Whether the link has survived since the last reply. Drops what background processes printed meanwhile."""
        for pipe in self._early:
            self._early[pipe] = b""
            if pipe.read(_CHUNK) == b"" or pipe.read(_CHUNK) == b"":
                return False
        return True

    def ask(self, script: str, args: Sequence[str], stdin: bytes | Upload) -> str:
        """Put a script in line, and return the nonce of its reply. Nothing travels until a reply is awaited."""
        nonce = _nonce()
        request = framing.request(self._key, nonce, script, args, has_stdin=bool(stdin))
        if not isinstance(stdin, bytes):
            self._unsent.append(chain([request], _framed(stdin)))
        else:
            pieces = chain([request], _framed([Part(len(stdin), [stdin])]) if stdin else ())
            # One packet for a small request, and no copy of a large one.
            self._unsent.append(memoryview(b"".join(pieces)) if len(stdin) < _CHUNK else pieces)
        return nonce

    def await_reply(self, nonce: str, out: Sink, timeout: float) -> tuple[int, bytes]:
        """The status and stderr of the first script in line. After any exception the session is of no more use."""
        stderr = bytearray()
        try:
            return self._exchange(nonce, out, stderr.extend, timeout), bytes(stderr)
        except _Closed:
            trouble = f"The connection to {self.link.name} was lost before the reply was complete."
        except _Silent:
            trouble = f"A command on {self.link.name} was silent for {timeout:g} s."
        raise OutcomeUnknown(trouble + faults.printable(bytes(stderr), 5), "It may have taken effect. Try again later.")

    def end(self) -> None:
        """End bash, and leave the link open."""
        self._pipes.close()

    def _exchange(self, nonce: str, out: Sink, err: Sink, timeout: float, repeat: bytes = b"") -> int:
        """Send and receive at once, so that neither side waits on a full pipe, until both outputs have ended.

        `repeat` is sent again in each pause, since a start-up file may have swallowed it.
        """
        stdin, stdout, stderr = self._pipes.stdin, self._pipes.stdout, self._pipes.stderr
        streams = {stdout: framing.Stream(nonce, out), stderr: framing.Stream(nonce, err)}
        for pipe, stream in streams.items():
            self._early[pipe] = stream.feed(self._early[pipe])
        deadline = time.monotonic() + timeout
        while waiting := [pipe for pipe, stream in streams.items() if stream.status is None]:
            left = deadline - time.monotonic()
            ready = _select(waiting, stdin if self._unsent else None, min(left, _GREET_AGAIN_SECONDS))
            if not ready and left <= 0:
                raise _Silent
            if not ready and repeat and not self._unsent:
                self._unsent.append(memoryview(repeat))
            for pipe in ready:
                if pipe is stdin:
                    self._send()
                elif data := pipe.read(_CHUNK):
                    self._early[pipe] = streams[pipe].feed(data)
                elif data is not None:
                    self._collect_last_words(streams)
                    raise _Closed
                if pipe is not stdin or not repeat:
                    deadline = time.monotonic() + timeout
        return streams[stdout].status or 0

    def _send(self) -> None:
        data = self._unsent.popleft()
        if not isinstance(data, memoryview):
            if (piece := next(data, None)) is not None:
                self._unsent.extendleft([data, memoryview(piece)])
            return
        try:
            sent = self._pipes.stdin.write(data[:_CHUNK]) or 0
        except BrokenPipeError:
            self._unsent.clear()  # The outputs will close too, after saying why.
            return
        if sent < len(data):
            self._unsent.appendleft(data[sent:])

    @staticmethod
    def _collect_last_words(streams: dict[FileIO, framing.Stream]) -> None:
        deadline = time.monotonic() + 0.5
        for pipe, stream in streams.items():
            while stream.status is None and time.monotonic() < deadline and _select([pipe], None, 0.2):
                if not (data := pipe.read(_CHUNK)):
                    break
                stream.feed(data)


def _framed(parts: Iterable[Part]) -> Iterator[bytes]:
    for size, pieces in parts:
        if size:
            yield b"%d\n" % size
            yield from pieces
    yield b"0\n"


def _select(readers: list[FileIO], writer: FileIO | None, seconds: float) -> list[FileIO]:
    with selectors.DefaultSelector() as selector:
        for reader in readers:
            selector.register(reader, selectors.EVENT_READ, reader)
        if writer:
            selector.register(writer, selectors.EVENT_WRITE, writer)
        return [key.data for key, _ in selector.select(seconds)]


def _nonce() -> str:
    return secrets.token_hex(16)
