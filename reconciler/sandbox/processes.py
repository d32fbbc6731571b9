"""Start, find and end a sandbox's processes. They outlive their starter, so the record of them is on disk."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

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


@dataclass(frozen=True, slots=True)
class _Process:
    pid: int
    name: str
    parent: int
    born: str  # Tells it from a later process with the same id.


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
        frozen: dict[int, _Process] = {}
        while found := {p.pid: p for p in self._members() if p.pid not in frozen}:
            frozen |= found
            for pid in found:
                _signal(pid, signal.SIGSTOP)
        for pid in frozen:
            _signal(pid, signal.SIGKILL)

        def survivors() -> list[int]:
            return [pid for pid, was in frozen.items() if (now := _look_up(pid)) and now.born == was.born]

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
        if process := _look_up(child.pid):
            write(self._records / f"{name}.pid", f"{process.pid} {process.born}")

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

    def _find(self, name: str) -> _Process | None:
        try:
            pid, born = (self._records / f"{name}.pid").read_text().split()
        except (FileNotFoundError, ValueError):
            return None
        process = _look_up(int(pid))
        return process if process and process.born == born else None

    def _members(self) -> list[_Process]:
        everyone = [process for process in _all_processes() if process.pid != os.getpid()]
        daemons = {process.pid for path in self._records.glob("*.pid") if (process := self._find(path.stem))}
        members = [process for process in everyone if process.pid in daemons or self._is_stray(process)]
        for member in members:  # The list grows as it is read, down to the last descendant.
            members += [process for process in everyone if process.parent == member.pid and process not in members]
        return members

    def _is_stray(self, process: _Process) -> bool:
        """Whether it came from this sandbox, though perhaps no daemon is its ancestor any more."""
        layout = self._layout
        try:
            if process.name == "slurmstepd":  # It overwrites its environment, and stays in slurmd's folder.
                return Path(f"/proc/{process.pid}/cwd").readlink() == layout.private
            env = _environment(process.pid)
        except OSError:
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


def _look_up(pid: int) -> _Process | None:
    try:
        head, _, tail = Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")
    except OSError:
        return None
    fields = tail.split()
    # A zombie with threads still holds its sockets.
    if not fields or (fields[0] in "ZX" and int(fields[17]) <= 1):
        return None
    return _Process(pid, name=head.partition("(")[2], parent=int(fields[1]), born=fields[19])


def _all_processes() -> Iterator[_Process]:
    return filter(None, (_look_up(int(entry)) for entry in os.listdir("/proc") if entry.isdigit()))


def _environment(pid: int) -> Mapping[str, str]:
    entries = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
    return dict(entry.partition("=")[::2] for entry in entries)
