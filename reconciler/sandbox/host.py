"""What the sandbox needs of this machine: programs, a library and an account."""

import functools
import grp
import os
import pwd
import re
import shutil
import socket
import subprocess
from collections.abc import Iterable

from reconciler.errors import Permanent

LOOPBACK = "127.0.0.1"
NSS_WRAPPER = "libnss_wrapper.so"

_DEBIAN_PACKAGES = {
    "mariadb-install-db": "mariadb-server-core",
    "mariadbd": "mariadb-server-core",
    "munged": "munge",
    "my_print_defaults": "mariadb-client-core",
    "sbatch": "slurm-client",
    "ssh-keygen": "openssh-client",
    "sshd": "openssh-server",
    "slurmdbd": "slurmdbd slurm-wlm-mysql-plugin",
    "slurmrestd": "slurmrestd slurm-wlm-jwt-plugin",
    NSS_WRAPPER: "libnss-wrapper",
}


def search_path() -> str:
    """The caller's PATH, and the folders of daemons, which an ordinary user's lacks."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/local/sbin", "/usr/sbin", "/sbin"])


def program(name: str) -> str:
    found = shutil.which(name, path=search_path())
    if found is None:
        raise _not_installed([name])
    return os.path.abspath(found)


def require(names: Iterable[str]) -> None:
    """Name everything that is missing at once."""
    if missing := [name for name in dict.fromkeys(names) if not _installed(name)]:
        raise _not_installed(missing)


def _installed(name: str) -> bool:
    if name == NSS_WRAPPER:  # The loader complains of a library that it cannot preload, and goes on.
        return not subprocess.run([program("true")], env={"LD_PRELOAD": name}, capture_output=True).stderr
    return shutil.which(name, path=search_path()) is not None


def _not_installed(names: list[str]) -> Permanent:
    packages = " ".join(dict.fromkeys(_DEBIAN_PACKAGES.get(name, name) for name in names))
    return Permanent(
        f"The sandbox runs a real Slurm, and this machine lacks {', '.join(names)}.",
        f"Run `make setup` in reconciler's checkout, or install these (Debian's names): {packages}",
    )


@functools.cache
def version(name: str) -> tuple[int, int]:
    """The release of a program that answers to -V."""
    answer = subprocess.run([program(name), "-V"], capture_output=True, text=True)
    found = re.search(r"(\d+)\.(\d+)", answer.stdout + answer.stderr)
    if found is None:
        raise Permanent(f"`{name} -V` gave no version: {answer.stderr.strip()}", f"Reinstall {name}.")
    return int(found[1]), int(found[2])


def loopback_env() -> dict[str, str]:
    """The environment in which Slurm's programs listen on loopback.

    Slurm listens either everywhere or at the address of the host's name. Where that is another address than
    loopback, they are told that the host's name is localhost.
    """
    try:
        if socket.gethostbyname(socket.gethostname()) == LOOPBACK:
            return {}
    except OSError:
        pass
    return {"LD_PRELOAD": NSS_WRAPPER, "NSS_WRAPPER_HOSTNAME": "localhost"}


def job_user(account: str | None) -> pwd.struct_passwd:
    """The caller, or the account that root lends to the jobs."""
    try:
        user = pwd.getpwuid(os.geteuid()) if account is None else pwd.getpwnam(account)
    except KeyError:
        name = account or f"with the id {os.geteuid()}"
        raise Permanent(f"This machine has no account {name}.", "Use one that `getent passwd` lists.") from None
    if user.pw_uid == os.geteuid():
        return user
    if os.geteuid() != 0:
        raise Permanent(f"Only root can run jobs as {account}.", "Leave the account out, to run them as yourself.")
    # The account gets in through its group, and so would anyone else in that group.
    members = {other.pw_name for other in pwd.getpwall() if other.pw_gid == user.pw_gid}
    members.update(*(group.gr_mem for group in grp.getgrall() if group.gr_gid == user.pw_gid))
    if others := sorted(members - {user.pw_name}):
        raise Permanent(
            f"{account} shares its group with {', '.join(others)}, who could then use the sandbox.",
            "Use an account with a group of its own, such as news.",
        )
    return user
