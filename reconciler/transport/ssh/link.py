"""An asyncssh connection behind plain pipes. Its event loop has a thread, so keepalives flow between calls."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from io import FileIO
from queue import SimpleQueue
from typing import Any, TypeVar

import asyncssh

from reconciler.errors import OutcomeUnknown, ReconcilerError
from reconciler.transport import faults, terminal
from reconciler.transport.framing import for_login_shell
from reconciler.transport.link import LOGIN_SECONDS, Pipes
from reconciler.transport.settings import Connection
from reconciler.transport.ssh.login import connect

T = TypeVar("T")

_WINDOW = 2 << 20


class SSHLink:
    login_seconds = LOGIN_SECONDS

    def __init__(self, connection: Connection, host: str, *, ask: bool) -> None:
        self.name = host
        self._hops: list[asyncssh.SSHClientConnection] = []
        self._process: asyncssh.SSHClientProcess[bytes] | None = None
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, context: None)  # Every failure shows as a closed pipe.
        self._thread = threading.Thread(target=self._loop.run_forever, name="ssh", daemon=True)
        self._thread.start()
        try:
            self._log_in(connection, ask)
        except BaseException:
            self.close(busy=True)
            raise

    def start(self, command: Sequence[str]) -> Pipes:
        return self._wait(self._start(command, request_pty=False))

    def started(self) -> None:
        pass

    def explain(self, said: str) -> ReconcilerError:
        if self._wait(self._status()) is None:
            return faults.unreachable(self.name, f"{said}\nThe connection was lost during the login.")
        return faults.no_session(self.name, said)

    def attach(self, command: Sequence[str]) -> int:
        def resize(columns: int, lines: int) -> None:
            if self._process:
                self._loop.call_soon_threadsafe(self._process.change_terminal_size, columns, lines)

        if self._process:
            # With MaxSessions=1 the last command must be gone first, and sshd frees its place a moment after it closes.
            self._wait(self._status())
            self._wait(asyncio.sleep(0.1))
        pty = os.isatty(0)
        options = {"term_type": os.environ.get("TERM") or "dumb", "term_size": terminal.size()} if pty else {}
        pipes = self._wait(self._start(command, request_pty=pty, **options))
        try:
            terminal.relay(pipes, resize if pty else None)
            status = self._wait(self._status())
        finally:
            pipes.close()
        if status is None:
            raise OutcomeUnknown(f"The connection to {self.name} was lost.")
        return status if status >= 0 else 128 - status

    def close(self, *, busy: bool = False) -> None:
        if not self._loop.is_closed():
            self._wait(self._disconnect(busy))
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _log_in(self, connection: Connection, ask: bool) -> None:
        """Connect in the loop's thread, and put its questions to the user in this one, where Ctrl-C arrives."""
        questions: SimpleQueue[tuple[str, bool, Future[str | None]] | None] = SimpleQueue()

        async def forward(prompt: str, echo: bool) -> str | None:
            answer: Future[str | None] = Future()
            answer.set_running_or_notify_cancel()
            questions.put((prompt, echo, answer))
            return await asyncio.wrap_future(answer)

        work = connect(connection, self.name, self._hops, forward if ask else None)
        login = asyncio.run_coroutine_threadsafe(work, self._loop)
        login.add_done_callback(lambda _: questions.put(None))
        while question := questions.get():
            prompt, echo, answer = question
            answer.set_result(terminal.ask(prompt, echo=echo))
        login.result()

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self, command: Sequence[str], **options: Any) -> Pipes:
        (source, stdin), (stdout, out), (stderr, err) = _pipe(), _pipe(), _pipe()
        pipes, theirs = Pipes(stdin, stdout, stderr), Pipes(source, out, err)
        try:
            async with asyncio.timeout(self.login_seconds):
                self._process = await self._hops[-1].create_process(
                    for_login_shell(command), stdin=source, stderr=err, encoding=None, window=_WINDOW, **options
                )
        except (asyncssh.Error, OSError) as error:
            pipes.close()
            theirs.close()
            raise faults.unreachable(self.name, f"No session could be opened. {error}") from None
        self._copying = asyncio.create_task(_copy(self._process.stdout, out))
        return pipes

    async def _status(self) -> int | None:
        """How the last command ended. None means that the link was cut first."""
        process, self._process = self._process, None
        if not process:
            return None
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait_closed(), 5)
        process.close()
        return process.returncode

    async def _disconnect(self, busy: bool) -> None:
        for hop in reversed(self._hops):
            (hop.abort if busy else hop.close)()
            with suppress(TimeoutError):
                await asyncio.wait_for(hop.wait_closed(), 1)
        await self._status()  # asyncssh closes its ends of the pipes only when asked to wait for them.
        leftovers = asyncio.all_tasks() - {asyncio.current_task()}
        for task in leftovers:
            task.cancel()
        if leftovers:
            await asyncio.wait(leftovers, timeout=1)


async def _copy(stream: asyncssh.SSHReader[bytes], pipe: FileIO) -> None:
    """Takes a whole window at a time. asyncssh grants a new one at any read, however much it still holds, so its own
    redirection to a pipe would keep in memory all that a slow reader has not taken.
    """
    loop, has_room = asyncio.get_running_loop(), asyncio.Event()
    os.set_blocking(pipe.fileno(), False)
    with pipe, suppress(OSError, asyncssh.Error):
        while data := memoryview(await stream.read(_WINDOW)):
            while data := data[pipe.write(data) or 0 :]:
                has_room.clear()
                loop.add_writer(pipe, has_room.set)
                try:
                    await has_room.wait()
                finally:
                    loop.remove_writer(pipe)


def _pipe() -> tuple[FileIO, FileIO]:
    read, write = os.pipe()
    return FileIO(read, "r"), FileIO(write, "w")
