"""One project's controller on one cluster, by way of a shell on the login node."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from reconciler.errors import Permanent, Temporary
from reconciler.model.controller import Installation, LastPass, Traces, folder_of, job_name
from reconciler.model.layout import Layout
from reconciler.slurm import scrontab
from reconciler.slurm.options import arguments
from reconciler.slurm.submit import NO_ANSWER
from reconciler.transport.shell import Reply, Shell

_CHAIN, _JOB, _MANAGE = ((Path(__file__).parent / f"{name}.sh").read_text() for name in ("chain", "job", "manage"))

_SPARE = 30
"""Seconds of its time limit that a job keeps from the pass, to say how that ended."""
_RESOURCES = "Give it a partition, account or time that the site takes, in `clusters.{}.controller`."


class Controller:
    def __init__(self, shell: Shell, layout: Layout) -> None:
        self._shell, self.folder, self.name = shell, folder_of(layout), job_name(layout)

    def traces(self) -> Traces | None:
        """None if no controller is installed."""
        installed, last, started, _ = self._must("traces").split("\0")
        if not (installation := Installation.decode(installed.encode())):
            return None
        _, began, exit_code = [*map(int, re.findall(r"\d+", started)), None, None, None][:3]
        return Traces(installation, LastPass.decode(last.encode()), began or 0, exit_code)

    def log(self, lines: int) -> str:
        return self._must("log", str(lines))

    def ready_clone(self, over_ssh: bool) -> str:
        """Gives the public half of the deploy key, if the URL calls for one."""
        reply = self._run("ready_clone", self._ssh("yes") if over_ssh else "")
        if reply.status == 127:
            raise Permanent(
                f"The controller needs git{' and ssh-keygen' * over_ssh} on the cluster.",
                "Put what is missing on the PATH with `login_setup`, such as `module load git`.",
            )
        return _checked(reply).strip()

    def branches(self, url: str, over_ssh: bool) -> Reply:
        """This first contact is the one time that an unknown key of the remote's host is taken on trust."""
        return self._run("branches", self._ssh("accept-new") if over_ssh else "", stdin=_for_git(url))

    def follow(self, url: str) -> None:
        self._must("set_url", "origin", stdin=_for_git(url))

    def host_keys(self) -> list[str]:
        """The fingerprints of those."""
        return [line.split()[1] for line in self._must("host_keys").splitlines()]

    def try_resources(self, installation: Installation) -> None:
        """A full queue is no fault of theirs."""
        reply = self._run("trial", installation=installation)
        if reply.status and b"Submit" not in reply.stderr:
            _checked(reply, "Slurm would refuse the controller's job", _RESOURCES.format(installation.cluster))

    def put(self, installation: Installation, command: Sequence[str], secrets: Mapping[str, str]) -> None:
        """A secret that an earlier installation left, and this one does not have, stays."""
        from reconciler.cluster.controller.archives import tar

        seconds = installation.time_limit - _SPARE
        settings = f"command=({shlex.join(command)}) seconds={seconds} scrontab={'1' * installation.scrontab}"
        job = "\n".join(["#!/bin/bash", self._settings(installation), settings, _CHAIN, _JOB])
        files = {f"private/secrets/{name}": value.encode(errors="surrogateescape") for name, value in secrets.items()}
        self._must("unpack", stdin=tar(files | {"installation.json": installation.encode(), "job.sh": job.encode()}))

    def start(self, installation: Installation) -> None:
        reply = self._run("start", installation=installation)
        _checked(reply, "Slurm did not take the controller's job", _RESOURCES.format(installation.cluster))

    def stop(self) -> None:
        """Returns once none of its jobs is left."""
        self._must("stop")

    def delete(self) -> None:
        self._must("delete")

    def read_scrontab(self) -> str:
        return _checked(self._run("read_scrontab"), "scrontab cannot be used", "Leave out --scrontab.")

    def set_scrontab(self, installation: Installation | None) -> None:
        """Slurm queues all of a table's jobs anew when it is written, so it is written only if it changes."""
        lines = []
        if installation:
            place = {"job-name": self.name, "chdir": self.folder, "output": "/dev/null", "dependency": "singleton"}
            lines = scrontab.entry({**installation.options, **place}, installation.every, f"{self.folder}/job.sh")
        before = self.read_scrontab()
        if (after := scrontab.with_block(before, self.name, lines)) != before:
            reply = self._run("write_scrontab", stdin=f"{after}.end".encode(errors="surrogateescape"))
            _checked(reply, "scrontab refused the table", "`scrontab -e` shows it.")

    def _ssh(self, checking: str) -> str:
        known = f'UserKnownHostsFile="{self.folder}/private/known_hosts" ~/.ssh/known_hosts'
        options = (known, f"StrictHostKeyChecking={checking}", "BatchMode=yes", "ConnectTimeout=20", "ControlPath=none")
        return shlex.join(["ssh", "-i", f"{self.folder}/private/deploy_key", *(f"-o{each}" for each in options)])

    def _settings(self, installation: Installation) -> str:
        requeue = {} if "no-requeue" in installation.options else {"requeue": ""}
        options = shlex.join(arguments({**installation.options, **requeue}))
        place = f"folder={shlex.quote(self.folder)} name={shlex.quote(self.name)}"
        return f"{place} every={installation.every} options=({options})"

    def _run(self, *args: str, stdin: bytes = b"", installation: Installation | None = None) -> Reply:
        script = "\n".join([self._settings(installation or Installation()), _CHAIN, _MANAGE])
        return self._shell.run(script, *args, stdin=stdin, timeout=300)

    def _must(self, *args: str, stdin: bytes = b"") -> str:
        return _checked(self._run(*args, stdin=stdin))


def _for_git(url: str) -> bytes:
    return json.dumps(url, ensure_ascii=False).encode()


def _checked(reply: Reply, cause: str = "The cluster refused", fix: str = "") -> str:
    said = reply.stderr.decode(errors="replace").strip()[-500:]
    if reply.status == Temporary.exit_code or (reply.status and re.search(f"{NO_ANSWER}|Submit", said)):
        raise Temporary(f"{cause}: {said}", "Run the command again later.")
    if reply.status:
        raise Permanent(f"{cause}: {said}", fix)
    return reply.stdout.decode(errors="surrogateescape")
