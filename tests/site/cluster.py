"""The site as tests see it. It stands in for a `Sandbox`, and has the members of one that leave the daemons alone."""

import contextlib
import shlex
import subprocess
import textwrap
from pathlib import Path

from reconciler.sandbox import preemption
from reconciler.sandbox.host import LOOPBACK
from reconciler.sandbox.ssh import ALIAS
from tests.site import machine


class Site:
    """A running site. Get one from `up` or `attach`; as a context manager, it goes down at the end."""

    user = machine.ACCOUNT
    login_home = Path("/home", user)
    """The user's $HOME: NFS, and read-only on the nodes."""
    second_login = "login2"
    """An alias in `ssh_config`, beside `sandbox`, for a login node with caches of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "shared" / "common"
        """Where tests and jobs meet, as in a sandbox's home: every host, and this one, sees a write at once."""
        self.scratch = folder / "scratch"
        """NFS, which each host caches by itself. A test reads it after `fetch`, and writes to it by `run`."""
        self.env = {}
        self.ssh_key = folder / "id_ed25519"
        self.ssh_config = folder / "ssh_config"
        self.known_hosts = folder / "known_hosts"

    @classmethod
    def up(cls, folder):
        site = cls(Path(folder).resolve())
        site.folder.mkdir(0o700)
        try:
            site._configure_ssh(machine.boot(site.folder))
        except BaseException:
            site.down()
            raise
        return site

    @classmethod
    def attach(cls, folder):
        site = cls(Path(folder).resolve())
        assert site.ssh_config.exists(), f"no site is up in {folder}: run make site-up"
        return site

    @staticmethod
    def is_in(folder):
        return (Path(folder) / "initrd").exists()

    def down(self):
        machine.power_off(self.folder)
        # Not shutil, which fails when QEMU takes its own socket away as it exits.
        subprocess.run(["rm", "-rf", self.folder], check=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.down()

    @property
    def ssh_port(self):
        return int((self.folder / "port").read_text())

    def run(self, *argv, admin=False, input="", timeout=180):
        """Runs a command on the login node, in `home`, as the user or as root. No profile is read."""
        text = {"text": True, "errors": "replace"}
        return subprocess.run(self._ssh(argv, admin), input=input, capture_output=True, timeout=timeout, **text)

    def fetch(self, path):
        """Copies a file or folder of `scratch`, as the NFS server has it now, to the same path on this host."""
        if path.is_relative_to(self.scratch):
            subprocess.run(["rm", "-rf", path], check=True)
            tar = ["tar", "--create", "--ignore-failed-read", "--directory=/run/disk", path.relative_to(self.folder)]
            archive = subprocess.run(self._ssh(tar, admin=True), stdin=subprocess.DEVNULL, capture_output=True).stdout
            subprocess.run(["tar", "--extract", f"--directory={self.folder}"], input=archive, check=True)
        return path

    def preempt(self, slurm_id):
        preemption.preempt(self._administer, str(slurm_id))

    def log(self, name):
        return self.folder / "shared" / "logs" / f"{name}.log"

    @contextlib.contextmanager
    def file_quota(self, files):
        """Meanwhile the user may own only so many files in `login_home` and `scratch` together."""
        self._limit_files(files)
        try:
            yield
        finally:
            self._limit_files(100_000)

    def _limit_files(self, files):
        self._administer("setquota", "--user", self.user, "0", "0", "0", str(files), "/run/disk")

    def _ssh(self, argv, admin):
        command = f"cd {shlex.quote(str(self.home))} && exec {shlex.join(map(str, argv))}"
        options = ["ControlMaster=auto", f"ControlPath={self.folder}/control-%r", "ControlPersist=60", "BatchMode=yes"]
        user = "root" if admin else self.user
        return ["ssh", "-F", self.ssh_config, *(f"-o{option}" for option in options), "-l", user, ALIAS, command]

    def _administer(self, *argv, check=True):
        done = self.run(*argv, admin=True)
        assert not (check and done.returncode), f"{shlex.join(argv)} failed: {done.stderr or done.stdout}"
        return done.stdout

    def _configure_ssh(self, port):
        (self.folder / "port").write_text(str(port))
        self.known_hosts.write_text(f"[{LOOPBACK}]:{port},login2 {(self.folder / 'host_key.pub').read_text()}")
        config = f"""
            Host {ALIAS}
                HostName {LOOPBACK}
                Port {port}
            Host login2
                ProxyJump {ALIAS}
            Host *
                User {self.user}
                IdentityFile {self.ssh_key}
                IdentitiesOnly yes
                ConnectTimeout 120
                UserKnownHostsFile {self.known_hosts}
        """
        self.ssh_config.write_text(textwrap.dedent(config))
