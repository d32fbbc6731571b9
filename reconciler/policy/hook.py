"""Calls `job_submit` for each job, and for each part of a heterogeneous one."""

import hashlib
import os
import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from reconciler.manifests.faults import Faults, Place, printable
from reconciler.manifests.resources import job_wide
from reconciler.model.job import Component, Job, Options
from reconciler.policy.description import Description, describe, edited
from reconciler.policy.runtime import surroundings
from reconciler.slurm.doubling import amount, at_caps
from reconciler.slurm.ranges import compress

Edits = dict[str, tuple[str | None, str | None]]

_UID, _GID = (os.getuid(), os.getgid()) if hasattr(os, "getuid") else (65534, 65534)  # On Windows, nobody's.


class _Rejected(Exception):
    """Completes the sentence "The policy …"."""


def apply_policy(
    jobs: Sequence[Job], code: bytes, path: str, *, home: Path, checkout: Path, faults: Faults
) -> Sequence[Job]:
    """The jobs as the hook leaves them. Its `code` is at `path` under `home`, which is the checkout or a copy."""
    messages: list[str] = []
    module = ModuleType("job_submit")
    module.__file__ = str(home / path)
    with surroundings(module, (home / path).parent, checkout, messages):
        try:
            exec(compile(code, home / path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            faults.error(_where(error, home) or Place(path), f"The policy cannot be loaded: {_words(error)}.")
            return ()
        if not callable(function := getattr(module, "job_submit", None)):
            faults.error(Place(path), "The policy has no hook.", "Define `job_submit(job_desc, submit_uid)`.")
            return ()
        hook, digest = _Hook(function, home), hashlib.sha256(code).hexdigest()[:16]
        accepted = []
        for job in jobs:
            messages.clear()
            try:
                if job.handling.grow:
                    job = hook.limit_growth(job)
                    messages.clear()
                job = hook.submit(job)
            except _Rejected as rejected:
                faults.error(Place(job.path, job.line), f"The policy {rejected}.", " ".join(messages))
            said = tuple(dict.fromkeys(printable(line) for message in messages for line in message.splitlines()))
            accepted.append(job._replace(policy=digest, policy_messages=said))
        return accepted


class _Hook:
    def __init__(self, function: Callable[[Description, int], Any], home: Path) -> None:
        self._function, self._home = function, home
        self._described: dict[tuple[tuple[str, str], ...], dict[str, Any]] = {}

    def submit(self, job: Job) -> Job:
        work = job.work
        edits: Edits = {}
        if not work.components:
            options, env = self._call(job, job.options, work.env, work.run, edits, "")
            work = work if env is work.env else work._replace(env=env)
        else:
            components = []
            for index, part in enumerate(work.components):
                options, env = self._call(job, part.options, part.env, part.run, edits, f"components.{index}.")
                components.append(replace(part, options=options, env=env))
            options, work = job_wide(components[0].options), work._replace(components=tuple(components))
        return job._replace(options=options, work=work, policy_edits=edits, before_policy=job) if edits else job

    def limit_growth(self, job: Job) -> Job:
        """The hook also sees the job at its caps, so that `grow` is no way around it. What it cuts down is a cap."""
        caps = dict(job.handling.grow)
        for part in job.work.components or [Component(job.work.run, job.options, job.work.env)]:
            if not (most := at_caps(caps, part.options)):
                continue
            try:
                allowed, _ = self._call(job, {**part.options, **most}, part.env, part.run, {}, "")
            except _Rejected as rejected:
                raise _Rejected(f"{rejected}, at the caps of its `grow`") from None
            caps |= {
                name: amount(name, allowed)
                for name in most
                if name in allowed and 0 < amount(name, allowed) < amount(name, most)
            }
        return job._replace(handling=replace(job.handling, grow=caps))

    def _call(
        self, job: Job, options: Options, env: Mapping[str, str], run: str, edits: Edits, prefix: str
    ) -> tuple[Options, Mapping[str, str]]:
        if (key := tuple(options.items())) not in self._described:
            self._described[key] = describe(options)
        script = job.work.script
        before = self._described[key] | {
            "name": options.get("job-name", job.manifest),
            "array_inx": compress(job.indices) + (f"%{job.throttle}" if job.throttle else "") or None,
            "script": script.content.decode(errors="replace") if script else f"#!/bin/bash\n{run}\n",
            "work_dir": job.work.workdir or None,
            "user_id": _UID,
            "group_id": _GID,
        }
        after = Description(before, environment=dict(env))
        try:
            result = self._function(after, _UID)
        except (Exception, SystemExit) as error:
            where = _where(error, self._home)
            raise _Rejected(f"failed on `{job.name}`{f' at {where}' if where else ''}: {_words(error)}") from None
        if not isinstance(result, int) or isinstance(result, bool) or result != 0:
            raise _Rejected(f"refused `{job.name}`: job_submit returned {result!r}, not 0")
        try:
            new_env = _environment(after.pop("environment", {}), env)
            new_options = options if after == before else edited(options, before, after)
        except ValueError as error:
            raise _Rejected(f"cannot be applied to `{job.name}`: {error}") from None
        edits |= _differences(prefix, options, new_options) | _differences(f"{prefix}env.", env, new_env)
        return new_options, new_env


def _environment(after: Any, before: Mapping[str, str]) -> Mapping[str, str]:
    if after == before:
        return before
    if not isinstance(after, dict):
        raise ValueError("`environment` must stay a dict")
    for name, value in after.items():
        if not re.fullmatch(r"(?!RECONCILER_)[A-Za-z_][A-Za-z0-9_]*", str(name)) or "\0" in str(value):
            raise ValueError(f"the variable {name!r} cannot be set")
    return {str(name): str(value) for name, value in after.items()}


def _differences(prefix: str, before: Mapping[str, str], after: Mapping[str, str]) -> Edits:
    names = () if before is after else sorted(before.keys() | after.keys())
    return {prefix + name: (before.get(name), after.get(name)) for name in names if before.get(name) != after.get(name)}


def _where(error: BaseException, home: Path) -> Place | None:
    """The innermost line of the project's own code."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((str(error.filename), error.lineno or 1))
    own = [(Path(file), line) for file, line in frames if file != __file__ and Path(file).is_relative_to(home)]
    return Place(own[-1][0].relative_to(home).as_posix(), own[-1][1]) if own else None


def _words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
