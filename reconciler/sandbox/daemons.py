"""How each of Slurm's servers is prepared and run."""

import os
import secrets
import subprocess

from reconciler.errors import Permanent
from reconciler.sandbox import host, slurm_conf
from reconciler.sandbox.layout import Layout, write
from reconciler.sandbox.processes import MARK, Daemon

_NOBODY = 65534
_DATABASE = "slurm_acct_db"


def programs(layout: Layout) -> list[str]:
    """What must be installed."""
    return [
        *("munged", "slurmctld", "slurmd", "sbatch"),
        *([host.NSS_WRAPPER] if layout.ssh or host.loopback_env() else []),
        *(["sshd", "ssh-keygen"] if layout.ssh else []),
        *(["slurmdbd", "mariadbd", "mariadb-install-db", "my_print_defaults"] if layout.accounting else []),
        *(["slurmrestd"] if layout.rest else []),
    ]


def prepare(layout: Layout) -> dict[str, Daemon]:
    """Write every key and configuration but slurm.conf, and say how to start each daemon."""
    env = host.loopback_env()
    daemons = {"munged": _munged(layout), "slurmctld": Daemon(["slurmctld", "-D"], layout.ports["slurmctld"], env)}
    for node in slurm_conf.NODES:
        spool = layout.shared / node
        spool.mkdir()
        spool.chmod(0o755)
        daemons[node] = Daemon(["slurmd", "-D", "-N", node], layout.ports[node], env)
    if layout.accounting:
        password = secrets.token_hex(24)
        daemons |= {"mariadb": _mariadb(layout, password), "slurmdbd": _slurmdbd(layout, password)}
    if layout.rest:
        daemons["slurmrestd"] = _slurmrestd(layout)
    return daemons


def _munged(layout: Layout) -> Daemon:
    key = write(layout.private / "munge.key", secrets.token_hex(64))
    files = {
        "key-file": key,
        "socket": layout.munge_socket,
        "pid-file": layout.private / "munged.pid",
        "seed-file": layout.private / "munge.seed",
    }
    # Unforced, munged insists on a socket that every user can reach, which would let every user into Slurm.
    argv = ["munged", "--foreground", "--force", *(f"--{option}={path}" for option, path in files.items())]
    return Daemon(argv, str(layout.munge_socket))


def _mariadb(layout: Layout, password: str) -> Daemon:
    private, port = layout.private, layout.ports["mariadb"]
    options = [
        "--no-defaults",
        f"--datadir={private}/database",
        f"--tmpdir={private}",
        "--skip-name-resolve",
        "--innodb-buffer-pool-size=32M",
        "--innodb-log-file-size=8M",
        "--innodb-flush-log-at-trx-commit=0",
        "--innodb-file-per-table=0",
        "--innodb-use-native-aio=0",  # The kernel has few contexts for all the machine's databases.
        "--debug-no-sync",
        *(["--user=root"] if os.geteuid() == 0 else []),
    ]
    # The accounts that this makes are good for the Unix socket only, which lies in the private folder.
    made = subprocess.run(
        [host.program("mariadb-install-db"), *options, "--skip-test-db"],
        env={"PATH": host.search_path(), MARK: str(layout.folder)},
        cwd=private,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if made.returncode:
        raise Permanent("The sandbox's database could not be made:", made.stderr.strip() or made.stdout.strip())
    account = f"slurm@'{host.LOOPBACK}'"
    statements = write(
        private / "database.sql",
        f"CREATE DATABASE IF NOT EXISTS {_DATABASE};\n"
        f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{password}';\n"
        f"GRANT ALL ON {_DATABASE}.* TO {account};\n",
    )
    listen = [f"--bind-address={host.LOOPBACK}", f"--port={port}", f"--socket={private}/mariadb.socket"]
    return Daemon(["mariadbd", *options, *listen, f"--init-file={statements}"], port)


def _slurmdbd(layout: Layout, password: str) -> Daemon:
    settings: slurm_conf.Settings = {
        "DbdHost": "localhost",
        "DbdAddr": host.LOOPBACK,
        "DbdPort": layout.ports["slurmdbd"],
        "CommunicationParameters": "NoInAddrAny",
        "SlurmUser": slurm_conf.administrator(),
        "AuthInfo": f"socket={layout.munge_socket}",
        "PidFile": f"{layout.private}/slurmdbd.pid",
        "StorageType": "accounting_storage/mysql",
        "StorageHost": host.LOOPBACK,
        "StoragePort": layout.ports["mariadb"],
        "StorageLoc": _DATABASE,
        "StorageUser": "slurm",
        "StoragePass": password,
        **slurm_conf.tokens(layout),
    }
    write(layout.folder / "slurmdbd.conf", slurm_conf.render(settings))
    return Daemon(["slurmdbd", "-D"], layout.ports["slurmdbd"], host.loopback_env())


def _slurmrestd(layout: Layout) -> Daemon:
    write(layout.private / "jwt.key", secrets.token_hex(32))
    port = layout.ports["slurmrestd"]
    argv = ["slurmrestd", "-a", "rest_auth/jwt"]
    if not layout.accounting:  # The accounting half of the API does not load without slurmdbd.
        argv += ["-s", "slurmctld" if host.version("slurmd") >= (23, 11) else "v0.0.38"]
    # It acts only with the token that a request brings. Only root may unshare, and it never runs as root.
    security = "disable_unshare_files,disable_unshare_sysv"
    as_root = os.geteuid() == 0
    if not as_root:  # An ordinary caller is SlurmUser too, and has no other account to give it.
        security += ",disable_user_check"
    env = {"SLURM_JWT": "daemon", "SLURMRESTD_SECURITY": security}
    return Daemon([*argv, f"{host.LOOPBACK}:{port}"], port, env, run_as=_NOBODY if as_root else None)
