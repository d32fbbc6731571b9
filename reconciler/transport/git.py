"""Runs the git command, within a time limit and without ever prompting."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reconciler.errors import Permanent, Temporary

_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
# Git sets these for its hooks. Inherited, they would point a command at a repository other than its folder's.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
# By default git holds a blob of up to 512 MiB in memory, and maps a pack by the gigabyte.
_FRUGAL = ("-c", "core.bigFileThreshold=8m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m")


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    stdout: bytes
    stderr: str
    """With any credentials removed from URLs."""

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def text(self) -> str:
        return os.fsdecode(self.stdout).strip()


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)

    def run(self, *arguments: str, stdin: bytes = b"", timeout: float = 60) -> Reply:
        """Git's reply, whatever its exit status. Raises Temporary past the time limit."""
        with self._started(arguments) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise Temporary(f"`git {arguments[0]}` did not finish within {timeout:g} s.") from None
        return Reply(process.returncode, stdout, re.sub(r"://[^/\s]*@", "://", stderr.decode(errors="replace")).strip())

    def blob(self, name: str) -> Iterator[bytes]:
        """Its content piece by piece, or as much as git can read of it. This has no time limit."""
        with self._started([*_FRUGAL, "cat-file", "blob", name], stderr=subprocess.DEVNULL) as process:
            while process.stdout and (piece := process.stdout.read(1 << 20)):
                yield piece

    def output(self, *arguments: str, stdin: bytes = b"", timeout: float = 60) -> bytes:
        """What a command that must succeed printed. Raises Permanent, with git's words, if it fails."""
        reply = self.run(*arguments, stdin=stdin, timeout=timeout)
        if not reply.ok:
            raise Permanent(f"`git {arguments[0]}` failed in {self.folder}: {reply.stderr}")
        return reply.stdout

    @contextlib.contextmanager
    def _started(self, arguments: Sequence[str], stderr: int = subprocess.PIPE) -> Iterator[subprocess.Popen[bytes]]:
        inherited = {name: value for name, value in os.environ.items() if name not in _OF_THE_CALLER}
        try:
            process = subprocess.Popen(
                ["git", "-C", str(self.folder), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={**inherited, **_NO_PROMPTS, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C", **self.env},
                start_new_session=True,  # Without a terminal ssh cannot prompt, and one signal ends the whole group.
            )
        except OSError as error:
            raise Permanent(f"Cannot run git: {error.strerror}.", "Install git, and put it on the PATH.") from None
        with process:
            try:
                yield process
            finally:
                if process.returncode is None:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
