"""Start, find and end a sandbox's processes. They outlive their starter, so the record of them is on disk."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil

from reconciler.errors import Permanent, Temporary
from reconciler.sandbox import host
from reconciler.sandbox.layout import Layout, write

MARK = "RECONCILER_SANDBOX_MEMBER"
"""Set to the sandbox's folder in the environment of every daemon and login, so that their orphans can be found."""

_children: list[subprocess.Popen[bytes]] = []


@dataclass(frozen=True, slots=True)
class Daemon:
    """How to start one server. It is ready once its address, a port or a socket's path, takes connections."""

    argv: list[str]
    address: int | str | None = None
    env: dict[str, str] = field(default_factory=dict)
    run_as: int | None = None


class Processes:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._records = layout.private / "daemons"

    def reserve_ports(self, names: Sequence[str]) -> dict[str, int]:
        """Ports that stay ours until the sandbox goes down, even while their daemon is stopped.

        A process keeps each one bound without listening. The kernel then gives it to no one who asks for a free
        port, while a daemon that names it, with SO_REUSEADDR, can listen there.
        """
        with contextlib.ExitStack() as stack:
            sockets = {name: stack.enter_context(socket.socket()) for name in names}
            for held in sockets.values():
                held.bind((host.LOOPBACK, 0))
                held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._spawn(f"ports-{names[0]}", Daemon(["sleep", "infinity"]), [s.fileno() for s in sockets.values()])
            return {name: held.getsockname()[1] for name, held in sockets.items()}

    def define(self, name: str, daemon: Daemon) -> None:
        self._records.mkdir(exist_ok=True)
        write(self._records / f"{name}.json", json.dumps(asdict(daemon)))

    def start(self, *names: str) -> None:
        """Start those that do not run, side by side, and wait until all are ready."""
        daemons = {name: self._definition(name) for name in names}
        for name, daemon in daemons.items():
            if self._find(name) is None:
                self._spawn(name, daemon)
        for name, daemon in daemons.items():
            self._await_ready(name, daemon)

    def stop(self, name: str) -> None:
        """End one daemon as an administrator would, and leave its jobs or sessions alone."""
        self._definition(name)
        for stop in (signal.SIGTERM, signal.SIGKILL):
            if process := self._find(name):
                _signal(process.pid, stop)
                _signal(process.pid, signal.SIGCONT)  # It may be frozen.
                wait_until(lambda: self._find(name) is None, seconds=10)

    def pid(self, name: str) -> int:
        self._definition(name)
        if process := self._find(name):
            return process.pid
        raise Permanent(f"The sandbox's {name} is not running.", f"See {self.log(name)}.")

    def log(self, name: str) -> Path:
        return self._layout.private / f"{name}.log"

    def kill_all(self) -> None:
        """Kill every daemon, login and job. Asking Slurm to do it would be slow, and fail when it is broken."""
        # Freeze first: a process that is killed while it forks would leave a child that no parent leads to.
        frozen: dict[int, psutil.Process] = {}
        while found := {p.pid: p for p in self._members() if p.pid not in frozen}:
            frozen |= found
            for pid in found:
                _signal(pid, signal.SIGSTOP)
        for pid in frozen:
            _signal(pid, signal.SIGKILL)

        def survivors() -> list[int]:
            return [pid for pid, process in frozen.items() if _is_alive(process)]

        if not wait_until(lambda: not survivors(), seconds=20):
            raise Temporary(f"The sandbox's processes {survivors()} did not end.", "Take it down again.")
        _children[:] = [child for child in _children if child.poll() is None]

    def _definition(self, name: str) -> Daemon:
        known = {path.stem: path for path in sorted(self._records.glob("*.json"))}
        if name not in known:
            raise Permanent(f"The sandbox has no daemon {name}.", f"It has {', '.join(known)}.")
        return Daemon(**json.loads(known[name].read_text()))

    def _spawn(self, name: str, daemon: Daemon, keep_open: Sequence[int] = ()) -> None:
        layout = self._layout
        env = {"PATH": host.search_path(), "SLURM_CONF": str(layout.slurm_conf), MARK: str(layout.folder)}
        self._records.mkdir(exist_ok=True)
        with self.log(name).open("ab") as log:
            child = subprocess.Popen(
                [host.program(daemon.argv[0]), *daemon.argv[1:]],
                env=env | daemon.env,
                cwd=layout.private if daemon.run_as is None else layout.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=keep_open,
                start_new_session=True,
                umask=0o022,
                user=daemon.run_as,
                group=daemon.run_as,
                extra_groups=None if daemon.run_as is None else [],
            )
        _children.append(child)
        write(self._records / f"{name}.pid", f"{child.pid} {_birth(psutil.Process(child.pid))}")

    def _await_ready(self, name: str, daemon: Daemon) -> None:
        wait_until(lambda: self._find(name) is None or _answers(daemon.address), seconds=120)
        if self._find(name) is None or not _answers(daemon.address):
            raise self.failure(name)

    def expect_running(self, name: str) -> None:
        if self._find(name) is None:
            raise self.failure(name)

    def failure(self, name: str) -> Permanent:
        last_words = self.log(name).read_text(errors="replace").splitlines()[-12:]
        return Permanent(f"The sandbox's {name} did not start. Its log ends:", "\n".join(last_words))

    def _find(self, name: str) -> psutil.Process | None:
        try:
            pid, born = map(int, (self._records / f"{name}.pid").read_text().split())
            process = psutil.Process(pid)
            return process if _birth(process) == born and _is_alive(process) else None
        except (FileNotFoundError, ValueError, psutil.Error):
            return None

    def _members(self) -> list[psutil.Process]:
        daemons = {process.pid for path in self._records.glob("*.pid") if (process := self._find(path.stem))}
        everyone = [each for each in psutil.process_iter(["ppid"]) if each.pid != os.getpid() and _is_alive(each)]
        members = [process for process in everyone if process.pid in daemons or self._is_stray(process)]
        for member in members:  # The list grows as it is read, down to the last descendant.
            members += [each for each in everyone if each.info["ppid"] == member.pid and each not in members]
        return members

    def _is_stray(self, process: psutil.Process) -> bool:
        """Whether it came from this sandbox, though perhaps no daemon is its ancestor any more."""
        layout = self._layout
        try:
            if process.name() == "slurmstepd":  # It overwrites its environment, and stays in slurmd's folder.
                return process.cwd() == str(layout.private)
            env = process.environ()
        except psutil.Error:
            return False
        # SLURM_CONF alone proves nothing: the user's own shell has it too.
        in_job = "SLURMD_NODENAME" in env and env.get("SLURM_CONF") == str(layout.slurm_conf)
        return in_job or env.get(MARK) == str(layout.folder)


def wait_until(condition: Callable[[], object], *, seconds: float, every: float = 0.03) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every)
    return True


def _answers(address: int | str | None) -> bool:
    if address is None:
        return True
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as probe:
        probe.settimeout(5)
        return probe.connect_ex(address if isinstance(address, str) else (host.LOOPBACK, address)) == 0


def _signal(pid: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _birth(process: psutil.Process) -> int:
    """Tells it from a later process with the same id. It counts ticks since boot, as the clock may be set."""
    booted = psutil.boot_time()
    return round((process.create_time() - booted) * os.sysconf("SC_CLK_TCK"))


def _is_alive(process: psutil.Process) -> bool:
    """A zombie with threads still holds its sockets."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False
