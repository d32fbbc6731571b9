"""The environments of `packages` on a cluster: how each stands, and starting a build."""

import os
from collections.abc import Collection, Mapping
from typing import Any

from reconciler.errors import Permanent
from reconciler.model.job import Options
from reconciler.model.layout import Layout
from reconciler.model.packages import Build, Environment, digest_of, is_built_in_a_job
from reconciler.script import packages as programs
from reconciler.slurm.options import arguments
from reconciler.transport.shell import Shell

_LOG_LINES = 15
_TAKEN_OVER = ("partition", "constraint", "account", "qos", "reservation", "exclude", "mem", "mem-per-cpu")
_LEAST_MINUTES = 15
"""A build job gets into a partition whose time limit is less than its own, down to this."""


class Builder:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def builds(self, layout: Layout, names: Collection[str]) -> dict[str, Build]:
        return self._run("survey", layout.environment_folder(""), *sorted(names))

    def start(self, layout: Layout, environment: Environment, variables: Mapping[str, str]) -> Build:
        name = environment.name
        given_up = environment.build.number if environment.state == "to build" else 0
        places = programs.path("build", layout), layout.sources_folder(digest_of(name)), layout.tools_folder
        options = arguments(_job_options(environment)) if is_built_in_a_job(name) or self._is_in_a_job() else []
        stdin = b"".join(os.fsencode(f"{key}={value}\0") for key, value in variables.items())
        folder = layout.environment_folder(name)
        words = folder, environment.settings, str(given_up), *places, str(environment.time_limit), *options
        return self._run("start", *words, stdin=stdin)[name]

    def _is_in_a_job(self) -> bool:
        """Whatever a pass starts inside an allocation is ended with it."""
        return self._shell.connection.transport == "local" and "SLURM_JOB_ID" in os.environ

    def _run(self, *args: str, stdin: bytes = b"") -> dict[str, Build]:
        reply = self._shell.run(programs.text("manage").decode(), *args, stdin=stdin, timeout=600)
        if reply.status:
            raise Permanent(
                f"The cluster's file system refused: {reply.stderr.decode(errors='replace').strip()[-500:]}",
                "Check that `work_root` is yours and has room. `reconciler gc` frees space.",
            )
        parts = reply.stdout.decode(errors="replace").split("\0")
        return {
            name: _build(facts, log) for name, facts, log in zip(parts[::3], parts[1::3], parts[2::3], strict=False)
        }


def _build(facts: str, log: str) -> Build:
    state: Any
    state, *numbers, settings = facts.split()
    number, tries, since = (int(each) if each.isdecimal() else 0 for each in numbers)
    lines = [line.rstrip() for line in log.splitlines() if line.strip()]
    return Build(state, number, tries, since, settings, "\n".join(lines[-_LOG_LINES:]))


def _job_options(environment: Environment) -> Options:
    """For a node like the job's. Some sites let a job onto a node with GPUs only if it asks for one."""
    first = {name.removeprefix("0/"): value for name, value in environment.options.items()}
    has_gpus = any(name.startswith("gpus") for name in first) or "gpu" in first.get("gres", "")
    minutes = environment.time_limit // 60 + 2  # The build ends itself first, and says why.
    own = {"nodes": "1", "ntasks": "1", "time": str(minutes), "time-min": str(min(minutes, _LEAST_MINUTES))}
    return {name: first[name] for name in _TAKEN_OVER if name in first} | own | ({"gres": "gpu:1"} if has_gpus else {})
