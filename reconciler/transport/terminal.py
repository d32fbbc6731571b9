"""The user's terminal: asking at it, and joining it to a remote command."""

import getpass
import os
import select
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from reconciler.transport.link import Pipes


def is_attended() -> bool:
    """Whether a question would get an answer. Some CI runners give their jobs a terminal that nobody watches."""
    return os.isatty(0) and os.environ.get("CI", "").lower() in ("", "0", "false")


def tell(text: str) -> None:
    os.write(2, f"{_plain(text).rstrip()}\n".encode())


def ask(prompt: str, *, echo: bool = False) -> str | None:
    """The user's answer, or None after Ctrl-D."""
    with suppress(EOFError):
        if not echo:
            return getpass.getpass(_plain(prompt))
        os.write(2, _plain(prompt).encode())
        return input()
    return None


def size() -> tuple[int, int]:
    columns, lines = os.get_terminal_size(0)
    return columns or 80, lines or 24


def relay(pipes: Pipes, resize: Callable[[int, int], None] | None) -> None:
    """Copy between our standard streams and `pipes` until they close. `resize` is given if the other end is a pty."""
    outputs = {pipes.stdout.fileno(): 1, pipes.stderr.fileno(): 2}
    os.set_blocking(pipes.stdin.fileno(), False)
    typed, window = b"", None
    with _raw(resize is not None):
        while outputs:
            keyboard = [] if typed or pipes.stdin.closed else [0]
            readable, writable, _ = select.select([*outputs, *keyboard], [pipes.stdin] if typed else [], [], 0.25)
            if resize and window != size():
                window = size()
                resize(*window)
            if writable:
                try:
                    typed = typed[pipes.stdin.write(typed) or 0 :]
                except BrokenPipeError:
                    typed = b""
                    pipes.stdin.close()
            for source in readable:
                data = os.read(source, 65536)
                if source == 0:
                    typed = data
                    if not data:
                        pipes.stdin.close()
                elif not data:
                    del outputs[source]
                while source and data:
                    data = data[os.write(outputs[source], data) :]


@contextmanager
def _raw(wanted: bool) -> Iterator[None]:
    if not wanted:
        yield
        return
    import termios  # Windows has neither, and the offline commands run there.
    import tty

    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, before)


def _plain(text: str) -> str:
    return "".join(c for c in text if c.isprintable() or c == "\n")
