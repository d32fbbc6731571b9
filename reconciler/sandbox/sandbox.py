"""The sandbox as its users see it."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from reconciler.errors import Permanent
from reconciler.sandbox import daemons, host, preemption, slurm_conf
from reconciler.sandbox.layout import Layout, write
from reconciler.sandbox.processes import Processes, wait_until
from reconciler.sandbox.ssh import ALIAS, LoginNode, Logins

_SLURM_ACCOUNT = "sandbox"


class Sandbox:
    """A running cluster. Get one from `up` or `attach`; as a context manager, it goes down at the end.

    Its daemons are munged, slurmctld, n1 and n2, and where asked for sshd, mariadb, slurmdbd and slurmrestd.
    """

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._processes = Processes(layout)
        self._logins = Logins(layout)
        self.folder = layout.folder
        self.user = layout.user
        self.home = layout.home
        self.env = {"SLURM_CONF": str(layout.slurm_conf)}
        self.ssh_key = self._logins.key
        self.ssh_config = self._logins.config
        self.known_hosts = self._logins.known_hosts

    @classmethod
    def up(
        cls,
        folder: str | os.PathLike[str],
        *,
        ssh: bool = True,
        accounting: bool = False,
        rest: bool = False,
        account: str | None = None,
        shell: str = "bash",
        settings: slurm_conf.Settings | None = None,
        files: Mapping[str, str] | None = None,
    ) -> Self:
        """Start a cluster in a new or empty folder, and return once it runs jobs.

        `account` is an existing Unix user whom root lends to jobs and logins; `shell` is the login shell over SSH.
        `settings` override slurm.conf, and `files` are written beside it, executable if they start with `#!`.
        """
        user = host.job_user(account)
        layout = Layout(Path(folder).resolve(), user.pw_name, user.pw_uid, user.pw_gid, ssh, accounting, rest, shell)
        host.require([*daemons.programs(layout), shell])
        layout.create()
        sandbox = cls(layout)
        try:
            sandbox._configure(settings or {}, files or {})
            sandbox._boot()
        except BaseException:
            sandbox.down()
            raise
        return sandbox

    @classmethod
    def attach(cls, folder: str | os.PathLike[str]) -> Self:
        return cls(Layout.load(Path(folder).resolve()))

    def down(self) -> None:
        """End every daemon, login and job, and delete the folder. Doing it again does nothing."""
        if self._layout.private.exists():
            self._processes.kill_all()
            subprocess.run(["chmod", "-R", "u+rwX", self.home], capture_output=True)  # Jobs make read-only folders.
            shutil.rmtree(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.down()

    @property
    def ssh_port(self) -> int:
        return self._port("sshd", "ssh")

    @property
    def rest_url(self) -> str:
        return f"http://{host.LOOPBACK}:{self._port('slurmrestd', 'rest')}"

    def token(self, lifespan: int = 3600) -> str:
        """A JWT of the job user's for slurmrestd, good for so many seconds."""
        self._port("slurmrestd", "rest")
        answer = self._administer("scontrol", "token", f"username={self.user}", f"lifespan={lifespan}")
        return answer.strip().removeprefix("SLURM_JWT=")

    def run(
        self, *argv: str | os.PathLike[str], admin: bool = False, input: str = "", timeout: float = 180
    ) -> subprocess.CompletedProcess[str]:
        """Run a command in `home` as the job user, or as Slurm's administrator. The caller checks the exit code."""
        layout = self._layout
        lent = layout.lends_account and not admin
        user = slurm_conf.administrator() if admin else self.user
        return subprocess.run(
            argv,
            env={"PATH": host.search_path(), "HOME": str(self.home), "USER": user, "LOGNAME": user} | self.env,
            cwd=self.home,
            input=input,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            user=layout.uid if lent else None,
            group=layout.gid if lent else None,
            extra_groups=[] if lent else None,
        )

    def preempt(self, slurm_id: str | int) -> None:
        """Push a running job out with one of a higher tier, and wait until its run has ended.

        Other jobs on its node are suspended meanwhile, and then go on.
        """
        preemption.preempt(self._administer, str(slurm_id))

    def stop(self, name: str) -> None:
        """Stop one daemon, even a frozen one. Its jobs and sessions live on, and its port stays reserved."""
        self._processes.stop(name)

    def start(self, name: str, *, lose_state: bool = False) -> None:
        """Start a stopped daemon. With `lose_state`, slurmctld forgets every job, and counts ids from 1 again."""
        if lose_state:
            if name != "slurmctld":
                raise Permanent(f"{name} has no state to lose.", "Only slurmctld has.")
            self.stop(name)
            shutil.rmtree(self._layout.private / "state")
            (self._layout.private / "state").mkdir()
        self._processes.start(name)
        if name == "slurmctld":
            self._await_nodes()

    def pid(self, name: str) -> int:
        return self._processes.pid(name)

    def log(self, name: str) -> Path:
        return self._processes.log(name)

    def add_sshd(self, *lines: str, shell: str | None = None) -> LoginNode:
        """Start a further sshd, with the same keys, whose configuration begins with these lines."""
        self._port("sshd", "ssh")
        name = f"sshd{len(list(self._layout.private.glob('*.sshd_config'))) + 1}"
        port = self._processes.reserve_ports([name])[name]
        self._processes.define(name, self._logins.add(name, port, lines, shell or self._layout.shell))
        self._processes.start(name)
        return LoginNode(name, port)

    def _configure(self, settings: slurm_conf.Settings, files: Mapping[str, str]) -> None:
        layout = self._layout
        optional = {"sshd": layout.ssh, "slurmrestd": layout.rest}
        optional |= dict.fromkeys(("mariadb", "slurmdbd"), layout.accounting)
        listeners = ["slurmctld", *slurm_conf.NODES, *(name for name, wanted in optional.items() if wanted)]
        layout.ports.update(self._processes.reserve_ports(listeners))
        layout.save()
        (layout.private / "state").mkdir()
        for name, text in {**slurm_conf.files(layout, settings), **files}.items():
            write(layout.folder / name, text, 0o755 if text.startswith("#!") else 0o644)
        for name, daemon in daemons.prepare(layout).items():
            self._processes.define(name, daemon)
        if layout.ssh:
            self._logins.make_keys()
            self._processes.define("sshd", self._logins.add(ALIAS, self.ssh_port, (), layout.shell))

    def _boot(self) -> None:
        def start(*names: str) -> None:
            self._processes.start(*(name for name in names if name in self._layout.ports or name == "munged"))

        start("munged", "mariadb", "sshd")
        if self._layout.accounting:
            start("slurmdbd")
            add = ("sacctmgr", "--immediate", "add")
            self._administer(*add, "cluster", slurm_conf.CLUSTER)
            self._administer(*add, "account", _SLURM_ACCOUNT)
            self._administer(*add, "user", self.user, f"account={_SLURM_ACCOUNT}")
        start("slurmctld")
        start(*slurm_conf.NODES, "slurmrestd")
        self._await_nodes()

    def _await_nodes(self) -> None:
        def registered() -> bool:
            self._processes.expect_running("slurmctld")
            states = self.run("sinfo", "--noheader", "--Node", "--format=%T", admin=True).stdout
            return bool(states) and "unknown" not in states

        if not wait_until(registered, seconds=60, every=0.1):
            raise self._processes.failure(slurm_conf.NODES[0])

    def _administer(self, *argv: str, check: bool = True) -> str:
        done = self.run(*argv, admin=True)
        if check and done.returncode:
            raise Permanent(f"In the sandbox, `{' '.join(argv)}` failed:", (done.stderr or done.stdout).strip())
        return done.stdout

    def _port(self, name: str, option: str) -> int:
        if name not in self._layout.ports:
            raise Permanent(f"This sandbox has no {name}.", f"Start one with the option `{option}`.")
        return self._layout.ports[name]
