"""Bash on a cluster's login node, by whichever transport: one connection, one session, one round trip a script."""

import atexit
import shutil
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from reconciler.errors import Permanent, Temporary
from reconciler.transport import framing, terminal
from reconciler.transport.directives import beyond_asyncssh
from reconciler.transport.faults import LoginRefused
from reconciler.transport.link import Link
from reconciler.transport.local import LocalLink
from reconciler.transport.openssh import OpenSSHLink
from reconciler.transport.session import Session, Sink, Upload
from reconciler.transport.settings import Connection

_LAST_MOMENT = 5


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    stdout: bytes
    stderr: bytes


@dataclass(eq=False, slots=True)
class _Question:
    script: str
    args: Sequence[str]
    stdin: bytes
    timeout: float
    reply: Reply | None = None


class Shell:
    """Connects on first use, and again after a failure. For one thread at a time.

    A call raises `Temporary` or `Permanent` if nothing was sent, and `OutcomeUnknown` if the script may have run.
    `hide` names variables of our own environment that a local session must not see. It is read at each login.
    """

    def __init__(self, connection: Connection, *, hide: Collection[str] = ()) -> None:
        self.connection = connection
        self.round_trips = 0
        self._local = connection.transport == "local"
        self._hide = hide
        self._session: Session | None = None
        self._warming: Future[Session] | None = None
        self._questions: list[_Question] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def warm(self, *, may_fork: bool = False) -> None:
        """Start connecting in the background. Questions and errors wait for the first call.

        `may_fork` is for a program that owns its process, and will not `interact`.
        """
        if self._session or self._warming:
            return
        first = None
        with suppress(Permanent):
            first = self._forked_link() if may_fork else None
            if not first:  # An import in the thread would take turns with our work, and so put off the login.
                self._remote_link()
        warming = self._warming = Future[Session]()

        def work() -> None:
            try:
                warming.set_result(self._open(ask=False, first=first))
            except BaseException as error:
                warming.set_exception(error)
            finally:
                atexit.unregister(thread.join)

        # Python aborts if it exits while a thread is inside the cryptography library, though not while one waits for
        # the network. So a command that ends early gives the login a moment to get past that.
        thread = threading.Thread(target=work, name="warm", daemon=True)
        atexit.register(thread.join, _LAST_MOMENT)
        thread.start()

    def run(
        self,
        script: str,
        *args: str,
        stdin: bytes | Upload = b"",
        timeout: float = 60,
        on_line: Callable[[bytes], None] | None = None,
    ) -> Reply:
        """Run bash source in a subshell of the session. `timeout` is the longest silence allowed.

        `on_line` gets each line of stdout as it arrives, without its newline. A script starts only if its text and
        arguments came whole, but `stdin` is streamed: a cut link ends it early, so check its size before trusting it.
        What a script leaves running must not print, or its words may land in a later reply.
        """
        stdout, shown = bytearray(), 0

        def collect(data: bytes) -> None:
            nonlocal shown
            stdout.extend(data)
            if on_line and b"\n" in data:
                start, shown = shown, stdout.rindex(b"\n") + 1
                for line in bytes(stdout[start : shown - 1]).split(b"\n"):
                    on_line(line)

        status, stderr = self._call(script, args, stdin, collect, timeout)
        if on_line and shown < len(stdout):
            on_line(bytes(stdout[shown:]))
        return Reply(status, bytes(stdout), stderr)

    def ask_ahead(self, script: str, *args: str, stdin: bytes = b"", timeout: float = 60) -> Callable[[], Reply]:
        """For a script that only reads. It travels behind the next call, or by itself if its reply is wanted first."""
        self._questions.append(question := _Question(script, args, stdin, timeout))

        def reply() -> Reply:
            if question in self._questions:
                self._questions.remove(question)
            return question.reply or self.run(script, *args, stdin=stdin, timeout=timeout)

        return reply

    def download(self, script: str, *args: str, sink: Sink, timeout: float = 60) -> Reply:
        """As `run`, but stdout goes to `sink` piece by piece, and the reply holds none of it."""
        status, stderr = self._call(script, args, b"", sink, timeout)
        return Reply(status, b"", stderr)

    def interact(self, script: str) -> int:
        """Run bash source on the user's terminal, and return its status. Unlike `run`, it shows in `ps`."""
        setup = self.connection.login_setup
        command = framing.terminal_command(script, setup=setup, local=self._local, hide=self._hidden())
        session, self._session = self._ready(), None
        session.end()
        try:
            return session.link.attach(command)
        finally:
            session.link.close()

    def close(self) -> None:
        warming, self._warming = self._warming, None
        if warming:
            # No waiting: a project with a faulty manifest should not sit out the time limit of a host that is down.
            warming.add_done_callback(lambda done: None if done.exception() else _close(done.result()))
        self._drop(busy=False)

    def _call(
        self, script: str, args: Sequence[str], stdin: bytes | Upload, out: Sink, timeout: float
    ) -> tuple[int, bytes]:
        session = self._ready()
        self.round_trips += 1
        questions, self._questions = self._questions, []
        try:
            nonce = session.ask(script, args, stdin)
            asked = [(each, session.ask(each.script, each.args, each.stdin)) for each in questions]
            answer = session.await_reply(nonce, out, timeout)
            for question, nonce in asked:
                stdout = bytearray()
                status, stderr = session.await_reply(nonce, stdout.extend, question.timeout)
                question.reply = Reply(status, bytes(stdout), stderr)
            return answer
        except BaseException:
            self._drop(busy=True)
            raise

    def _ready(self) -> Session:
        if self._warming:
            self._warming.exception()  # Ctrl-C during this wait leaves the session for `close` to find.
            warming, self._warming = self._warming, None
            try:
                self._session = warming.result()
            except LoginRefused:
                if not terminal.is_attended():
                    raise
        if self._session and not self._session.is_alive():
            self._drop(busy=True)
        if not self._session:
            self._session = self._open(ask=terminal.is_attended())
        return self._session

    def _drop(self, *, busy: bool) -> None:
        session, self._session = self._session, None
        if session:
            _close(session, busy=busy)

    def _open(self, *, ask: bool, first: Link | None = None) -> Session:
        """Try each host in turn. A refusal ends the search: it would repeat, and repeats lock accounts.

        `first` is a link to the first host, if there is one already.
        """
        if not self._local and not self.connection.hosts:
            raise Permanent(
                f"This needs a shell on cluster {self.connection.name}, which has no host.",
                "Set `host` in reconciler.yaml, or RECONCILER_SSH_HOST.",
            )
        failures: list[Temporary] = []
        for host in ("",) if self._local else self.connection.hosts:
            try:
                return self._log_in(first if first and not failures else self._link(host, ask))
            except Temporary as failure:
                failures.append(failure)
        raise Temporary("\n".join(failure.cause for failure in failures), failures[-1].fix)

    def _link(self, host: str, ask: bool) -> Link:
        return LocalLink(self._hide) if self._local else self._remote_link()(self.connection, host, ask=ask)

    def _forked_link(self) -> Link | None:
        from reconciler.transport.forked import ForkedLink, can_fork

        if self._local or self._is_by_openssh() or not (self.connection.hosts and can_fork()):
            return None
        return ForkedLink(self.connection, self.connection.hosts[0])

    def _remote_link(self) -> Callable[..., Link]:
        if self._is_by_openssh():
            return OpenSSHLink
        from reconciler.transport.ssh.link import SSHLink

        return SSHLink

    def _is_by_openssh(self) -> bool:
        if self.connection.transport == "openssh":
            return True
        directive = beyond_asyncssh(self.connection)
        if directive and not shutil.which("ssh"):
            raise Permanent(
                f"Only OpenSSH can follow {directive}, and there is no `ssh` here.",
                "Install it, which is then used as with `transport: openssh`.",
            )
        return bool(directive)

    def _log_in(self, link: Link) -> Session:
        session = None
        try:
            session = Session(link)
            session.log_in(setup=self.connection.login_setup, local=self._local, hide=self._hidden())
        except BaseException:
            if session:
                session.end()
            link.close(busy=True)
            raise
        return session

    def _hidden(self) -> Collection[str]:
        return self._hide if self._local else ()


def _close(session: Session, *, busy: bool = False) -> None:
    session.end()
    session.link.close(busy=busy)
