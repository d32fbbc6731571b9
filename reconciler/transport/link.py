"""What a session needs of a way to the cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import FileIO
from typing import Protocol

from reconciler.errors import ReconcilerError

CONNECT_SECONDS = 15
LOGIN_SECONDS = 60.0
KEEPALIVE_SECONDS = 15
KEEPALIVES_MISSED = 3


@dataclass(frozen=True, slots=True)
class Pipes:
    """Our ends of a command's standard streams."""

    stdin: FileIO
    stdout: FileIO
    stderr: FileIO

    def close(self) -> None:
        for pipe in (self.stdin, self.stdout, self.stderr):
            pipe.close()


class Link(Protocol):
    """A way to run one command at a time on one host."""

    name: str
    login_seconds: float
    """The longest silence to allow between `start` and the command's first word."""

    def start(self, command: Sequence[str]) -> Pipes:
        """Start a command. Its stdout closes when it ends or the link is cut."""

    def started(self) -> None:
        """The command has answered, so what was needed to log in can go."""

    def explain(self, said: str) -> ReconcilerError:
        """Why the command ended without answering, given what it printed."""

    def attach(self, command: Sequence[str]) -> int:
        """Run a command on the user's terminal, once the pipes of any other are closed, and return its status."""

    def close(self, *, busy: bool = False) -> None:
        """Let go of the host. `busy` says that a script may still be running, and is not to be waited for."""
