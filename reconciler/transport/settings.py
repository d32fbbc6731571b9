"""How to reach a cluster, once the environment has had its say."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import cast, get_args

from reconciler.errors import Permanent
from reconciler.model.project import ClusterConfig, Transport

# OpenSSH hands these names to a shell in ProxyCommand, and reads a leading dash as an option.
_HOST = re.compile(r"(?:\w[\w.@+-]*@)?[\w:][\w.:%-]*")


@dataclass(frozen=True, slots=True)
class Connection(ClusterConfig):
    """Local paths are absolute, and an empty value leaves the choice to SSH's config."""

    private_key: str = field(default="", repr=False)
    """The key itself, in place of `identity_file`."""
    host_keys: str = field(default="", repr=False)
    """The lines of a known_hosts file, in place of `known_hosts`."""

    def login(self, host: str) -> tuple[str, str]:
        """The user and the host's own name, for one of `hosts`."""
        user, _, name = host.rpartition("@")
        return user or self.user, name


def resolve(cluster: ClusterConfig, environ: Mapping[str, str], base: Path) -> Connection:
    """Lay the environment's settings over the file's. Relative paths start at `base`."""
    prefix = re.sub(r"[^A-Z0-9]", "_", cluster.name.upper())

    def setting(key: str) -> tuple[str, str]:
        """The variable that sets `key`, and its value. CI passes an undefined secret as an empty one."""
        for name in (f"RECONCILER_{prefix}_{key}", f"RECONCILER_{key}"):
            if value := variable(environ, name):
                return name, value
        return "", ""

    def path(text: str) -> str:
        return str(base.absolute() / os.path.expanduser(text)) if text else ""

    user = setting("SSH_USER")[1]
    given_hosts = tuple(setting("SSH_HOST")[1].replace(",", " ").split())
    hosts = given_hosts or tuple(host.rpartition("@")[2] if user else host for host in cluster.hosts)
    default = "ssh" if given_hosts and cluster.transport == "local" else cluster.transport
    private_key = _private_key(*setting("SSH_PRIVATE_KEY"))
    host_keys = _lines(setting("SSH_KNOWN_HOSTS")[1])
    connection = replace(
        Connection(**{each.name: getattr(cluster, each.name) for each in fields(cluster)}),
        transport=_transport(*setting("TRANSPORT")) or default,
        hosts=hosts,
        user=user or cluster.user,
        port=_port(*setting("SSH_PORT")) or cluster.port,
        identity_file="" if private_key else path(cluster.identity_file),
        known_hosts="" if host_keys else path(cluster.known_hosts),
        ssh_config=path(cluster.ssh_config),
        ca_file=path(cluster.ca_file),
        private_key=private_key,
        host_keys=host_keys,
    )
    _check_hosts(connection)
    return connection


def variable(environ: Mapping[str, str], name: str) -> str:
    """Its value or, as with GitLab's variables of the type File, the text of the file whose full path that is."""
    value = environ.get(name, "").strip()
    if os.path.isabs(value) and os.path.isfile(value):
        return Path(value).read_text("utf-8-sig", errors="replace").strip()
    return value


def _check_hosts(connection: Connection) -> None:
    if connection.transport in ("ssh", "openssh") and not connection.hosts:
        raise Permanent(
            f"Cluster {connection.name} has the transport {connection.transport}, but no host.",
            "Set `host` in reconciler.yaml, or RECONCILER_SSH_HOST.",
        )
    # The value is not shown, as a secret may have been pasted into the wrong variable.
    for host in connection.hosts:
        user, name = connection.login(host)
        if not _HOST.fullmatch(f"{user}@{name}" if user else name) or name.count(":") == 1:
            raise Permanent(
                f"The host or the user of cluster {connection.name} is not a valid name.",
                "Write a host as name or user@name. Its port goes in `port` or RECONCILER_SSH_PORT.",
            )


def _transport(variable: str, value: str) -> Transport | None:
    if value and value not in get_args(Transport):
        raise Permanent(f"{variable} names no transport.", f"Use one of: {', '.join(get_args(Transport))}.")
    return cast(Transport, value) if value else None


def _port(variable: str, value: str) -> int | None:
    if value and not (re.fullmatch(r"[0-9]{1,5}", value) and 0 < int(value) < 65536):
        raise Permanent(f"{variable} is not a port.", "Use a number from 1 to 65535.")
    return int(value) if value else None


def _private_key(variable: str, value: str) -> str:
    if value and "PRIVATE KEY-----" not in value:
        raise Permanent(
            f"{variable} does not hold a private key.",
            "Set it to the whole contents of the key's file, or to its full path, and not to the .pub file.",
        )
    return _lines(value)


def _lines(text: str) -> str:
    """Undo what secret stores do to text: CRLF, a literal backslash-n, no newline at the end."""
    return "".join(f"{line.strip()}\n" for line in text.replace("\\n", "\n").splitlines())
