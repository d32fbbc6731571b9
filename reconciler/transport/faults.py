"""The ways that connecting fails, each with its fix, worded alike for both SSH transports."""

import os
import shlex

from reconciler.errors import Permanent, Temporary
from reconciler.transport.settings import Connection


class LoginRefused(Permanent):
    """The host wants more than we offered. A user at a terminal may be able to give it."""


def printable(output: bytes | str, lines: int = 20) -> str:
    """The end of what a host printed, indented, and safe to show on a terminal."""
    text = output.decode(errors="replace") if isinstance(output, bytes) else output
    kept = [line[:500].expandtabs() for line in text.splitlines() if line.strip()][-lines:]
    return "".join("\n  " + "".join(c if c.isprintable() else "?" for c in line) for line in kept)


def unreachable(host: str, why: str) -> Temporary:
    return Temporary(
        f"Cannot connect to {host}:{printable(why)}",
        "Check the host's name and port, and any VPN or jump host that the site needs. Then try again.",
    )


def no_session(host: str, said: str) -> Permanent:
    return Permanent(
        f"The login on {host} ended before bash was ready.{printable(said)}",
        "The account needs bash on its PATH, and start-up files that neither exit nor replace the shell\n"
        "when there is no terminal.",
    )


def key_refused(login: str, note: str = "") -> LoginRefused:
    return LoginRefused(
        f"The login as {login} was refused. {note}".rstrip(),
        "Check the user's name, and that the public key is in ~/.ssh/authorized_keys there. The private key comes\n"
        "from RECONCILER_SSH_PRIVATE_KEY, `identity_file`, the SSH config or the agent.",
    )


def needs_terminal(login: str) -> LoginRefused:
    return LoginRefused(
        f"The login as {login} was refused: no key was enough, and there is no terminal to ask for "
        "a password or a second factor.",
        "Use a key that the site accepts alone. Or log in once with `ssh` and a ControlMaster socket, and set\n"
        "`transport: openssh`. Or run on the cluster itself, with `transport: local`.",
    )


def untrusted_host(connection: Connection, host: str, port: int, file: str, *, changed: bool) -> Permanent:
    """`file` is the known_hosts file to mend, unless the keys came from the environment."""
    entry = host if port == 22 else f"[{host}]:{port}"
    scan = shlex.join(["ssh-keyscan", *(["-p", str(port)] if port != 22 else []), host])
    file = shlex.quote(os.path.expanduser(file))
    if connection.host_keys:
        steps = f"put the output of this in RECONCILER_SSH_KNOWN_HOSTS:\n  {scan}"
    elif changed:
        steps = f"run:\n  ssh-keygen -R {shlex.quote(entry)} -f {file}\n  {scan} >> {file}"
    else:
        steps = f"run:\n  {scan} >> {file}"
    if changed:
        return Permanent(
            f"The host key of {entry} has changed. Someone may be intercepting the connection.",
            f"If the site confirms that it has a new key, {steps}",
        )
    return Permanent(
        f"The host key of {entry} is not known.",
        f"Compare its fingerprint (`{scan} | ssh-keygen -lf -`) with the site's. To trust it, {steps}",
    )


def read_setting(key: str, path: str) -> str:
    """The text of a file that reconciler.yaml names."""
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError as error:
        raise Permanent(f"Cannot read {path}: {error.strerror}.", f"Correct `{key}` in reconciler.yaml.") from None
