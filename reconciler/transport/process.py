"""Child processes, as the local and OpenSSH links both use them."""

import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import FileIO
from subprocess import PIPE
from typing import cast

from reconciler.errors import Permanent
from reconciler.transport.link import Pipes

Process = subprocess.Popen[bytes]


def spawn(
    command: Sequence[str], env: Mapping[str, str] | None = None, *, detach: bool = False
) -> tuple[Process, Pipes]:
    """Start a command on pipes. With `detach` it leads a process group of its own, away from the terminal."""
    try:
        process = subprocess.Popen(
            command, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=env, start_new_session=detach
        )
    except OSError as error:
        raise _cannot_run(command, error) from None
    return process, Pipes(*(cast(FileIO, pipe) for pipe in (process.stdin, process.stdout, process.stderr)))


def run_attached(command: Sequence[str], env: Mapping[str, str] | None = None) -> int:
    """Run a command on our own streams, and return its status as a shell would."""
    try:
        process = subprocess.Popen(command, env=env)
    except OSError as error:
        raise _cannot_run(command, error) from None
    while process.returncode is None:
        with suppress(KeyboardInterrupt):  # Ctrl-C reaches the child too, and is the child's to answer.
            process.wait()
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def has_ended(process: Process, seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _cannot_run(command: Sequence[str], error: OSError) -> Permanent:
    return Permanent(f"Cannot run {command[0]}: {error.strerror}.", f"Install {command[0]}, and put it on the PATH.")
