"""The link through asyncssh, kept by a child process.

Importing asyncssh and logging in take as long as reading a thousand manifests, and threads would only take turns at
the two. Scripts and replies go straight through the link's pipes, which the child hands over.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from io import FileIO
from multiprocessing.connection import Connection as Channel
from multiprocessing.reduction import recv_handle, send_handle

from reconciler.errors import ReconcilerError
from reconciler.transport import faults
from reconciler.transport.link import LOGIN_SECONDS, Link, Pipes
from reconciler.transport.settings import Connection


def can_fork() -> bool:
    """A fork would copy the locks that other threads hold, and the libraries of macOS do not survive one."""
    return sys.platform == "linux" and threading.active_count() == 1


class ForkedLink:
    """It logs in at once, and asks no questions. It runs one command, whose `start` raises what went wrong."""

    login_seconds = LOGIN_SECONDS

    def __init__(self, connection: Connection, host: str) -> None:
        self.name = host
        self._channel, theirs = multiprocessing.Pipe()
        arguments = connection, host, theirs, self._channel
        self._child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
        self._child.start()
        theirs.close()

    def start(self, command: Sequence[str]) -> Pipes:
        try:
            self._channel.send(command)
            if error := self._channel.recv():
                raise error
            return Pipes(*(self._take_pipe(mode) for mode in "wrr"))
        except (EOFError, OSError):
            raise self._lost() from None

    def started(self) -> None:
        pass

    def explain(self, said: str) -> ReconcilerError:
        try:
            self._channel.send(said)
            error: ReconcilerError = self._channel.recv()
        except (EOFError, OSError):
            return self._lost()
        return error

    def attach(self, command: Sequence[str]) -> int:
        raise NotImplementedError("A child process does not take the terminal.")

    def close(self, *, busy: bool = False) -> None:
        self._channel.close()
        if busy:
            self._child.kill()
        self._child.join()

    def _take_pipe(self, mode: str) -> FileIO:
        os.set_inheritable(descriptor := recv_handle(self._channel), False)
        return FileIO(descriptor, mode)

    def _lost(self) -> ReconcilerError:
        return faults.unreachable(self.name, "The process that kept the connection has ended.")


def _serve(connection: Connection, host: str, channel: Channel, parents_end: Channel) -> None:
    """The child. It ends once the parent closes the channel, or is gone."""
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the parent's to answer.
    parents_end.close()
    _spare_the_compiler()
    from reconciler.transport.ssh.link import SSHLink

    with suppress(EOFError, ConnectionError):
        try:
            with closing(SSHLink(connection, host, ask=False)) as link:
                _answer(link, channel)
        except ReconcilerError as error:
            channel.send(error)
        while True:  # The parent may have yet to send its command, and must not find the channel closed.
            channel.recv()


def _answer(link: Link, channel: Channel) -> None:
    pipes = link.start(channel.recv())
    channel.send(None)
    for pipe in (pipes.stdin, pipes.stdout, pipes.stderr):
        send_handle(channel, pipe.fileno(), os.getppid())
    pipes.close()
    channel.send(link.explain(channel.recv()))


def _spare_the_compiler() -> None:
    """As it is imported, asyncssh has ctypes look for optional libraries. For each that the loader does not know, that
    runs gcc and ld, which takes a quarter of the import and helps only to find one in LD_LIBRARY_PATH.
    """
    import ctypes.util

    if not os.environ.get("LD_LIBRARY_PATH"):
        vars(ctypes.util).update(_findLib_gcc=lambda name: None, _findLib_ld=lambda name: None)
