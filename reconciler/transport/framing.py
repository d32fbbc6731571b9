"""The bytes that travel: the command that starts bash, requests, and the end of a reply. serve.sh is the other side."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from reconciler.errors import Permanent

_BASH = ("bash", "--noprofile", "--norc", "-l", "-c")
# To any other shell that a start-up file hands our input to, the greeting is a comment.
_LOADER = 'while read -r word code; do if [ "$word" = "#reconciler" ]; then eval "$code"; exit; fi; done'
_DECODER = 'printf -v __code %b "$1"; shift; eval "$__code"'


def session_command() -> list[str]:
    """A bash that waits for `greeting` on its stdin."""
    return [*_BASH, _LOADER]


def greeting(key: str, nonce: str, *, setup: str, local: bool, hide: Collection[str]) -> bytes:
    """The session's program, as one line that is safe to send again, after blank ones for start-up files to read."""
    program = f"__key={key} __nonce={nonce}\n{_source('serve.sh')}\n{_login(setup, local, hide)}\n__serve"
    return ("\n" * 16 + f"#reconciler eval {_quote(program)}\n").encode()


def request(key: str, nonce: str, script: str, args: Sequence[str], has_stdin: bool) -> bytes:
    """All of a request but its stdin."""
    code = f"__script={_quote(script)}; set -- {' '.join(map(_quote, args))}"
    return f"{key} {nonce} {len(code)} {has_stdin:d}\n{code}".encode()


def terminal_command(script: str, *, setup: str, local: bool, hide: Collection[str]) -> list[str]:
    """A bash that logs in and runs `script`, leaving stdin to the user."""
    finish = '__finish() { trap - EXIT; [ "$1" = 0 ] || { echo "login_setup failed." >&2; exit "$1"; }; }'
    return [*_BASH, _DECODER, "bash", _escape(f"{finish}\n{_login(setup, local, hide)}\n{script}")]


def for_login_shell(command: Sequence[str]) -> str:
    """One of the commands above, as bash, tcsh, fish and zsh all read it: they hold no quote, `!` or newline."""
    return "exec " + " ".join(word if re.fullmatch(r"[a-z-]+", word) else f"'{word}'" for word in command)


class Stream:
    """One output of a reply. It hands data to `sink` as it arrives, up to the nonce and the status that end it."""

    def __init__(self, nonce: str, sink: Callable[[bytes], None]) -> None:
        self._nonce = nonce.encode()
        self._sink = sink
        self._held = b""
        self.status: int | None = None

    def feed(self, data: bytes) -> bytes:
        """Take in `data`, and return what follows the reply's end."""
        data = self._held + data
        end = data.find(self._nonce)
        if end < 0:
            # The nonce may be split between two reads.
            sizes = range(len(self._nonce) - 1, 0, -1)
            end = len(data) - next((size for size in sizes if data.endswith(self._nonce[:size])), 0)
        self._held = data[end:]
        if end:
            self._sink(data[:end])
        if trailer := re.match(rb"\w+ (\d+)\n", self._held):
            self.status = int(trailer[1])
            return self._held[trailer.end() :]
        return b""


def _login(setup: str, local: bool, hide: Collection[str]) -> str:
    names = " ".join(map(_quote, hide))
    return f"__local={'1' if local else ''} __hide=({names}) __setup={_quote(setup)}\n{_source('login.sh')}"


def _source(name: str) -> str:
    """A script without its comment lines and indents, as bash reads a line from a pipe byte by byte."""
    lines = (line.strip() for line in Path(__file__).with_name(name).read_text().splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("#"))


def _quote(text: str) -> str:
    return f"$'{_escape(text)}'"


def _escape(text: str) -> str:
    """Printable ASCII, so that its length is the same in every locale."""
    if "\0" in text:
        raise Permanent("Text with a NUL character cannot be passed to bash.", "Remove the character.")
    raw = text.encode(errors="surrogateescape")
    return re.sub(rb"[^ -~]|['!\\]", lambda match: b"\\x%02x" % match[0][0], raw).decode()
