"""The link for a reconciler that runs on the cluster itself."""

import os
import signal
from collections.abc import Collection, Sequence
from contextlib import suppress

from reconciler.errors import ReconcilerError
from reconciler.transport import faults
from reconciler.transport.link import Pipes
from reconciler.transport.process import Process, has_ended, run_attached, spawn


class LocalLink:
    name = "this machine"
    login_seconds = 60.0

    def __init__(self, hide: Collection[str]) -> None:
        # sbatch exports its environment to the job, so the connection's secrets and other jobs' must not be in it.
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("RECONCILER_") and k not in hide}
        self._process: Process | None = None

    def start(self, command: Sequence[str]) -> Pipes:
        self._process, pipes = spawn(command, self._env, detach=True)
        return pipes

    def started(self) -> None:
        pass

    def explain(self, said: str) -> ReconcilerError:
        return faults.no_session(self.name, said)

    def attach(self, command: Sequence[str]) -> int:
        return run_attached(command, self._env)

    def close(self, *, busy: bool = False) -> None:
        process, self._process = self._process, None
        if process and (busy or not has_ended(process, 1)):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            has_ended(process, 1)
