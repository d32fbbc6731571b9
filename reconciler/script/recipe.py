"""Recipes: the variables that tell `wrapper.sh` what one attempt is to do, and the files that they refer to."""

import hashlib
import posixpath
from collections.abc import Container, Mapping, Sequence
from functools import cached_property

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import Cause, File, Job
from reconciler.model.layout import Layout, log_folder, output_path, result_folder, state_folder, work_folder
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Survey
from reconciler.model.submission import Bundle
from reconciler.script import pack, packages, parts, programs, shell, streams, work
from reconciler.script.fences import fences_of
from reconciler.script.given import Given, retried_causes
from reconciler.script.quoting import word, words
from reconciler.script.variables import environment, files_folder, identity, of_the_array

Recipe = dict[str, str | list[str]]
"""A variable that is left out is empty."""


class Recipes:
    """Writes the recipes of one pass. `current` gives the attempts whose outputs are other jobs' inputs."""

    def __init__(
        self,
        jobs: Mapping[str, Job],
        ledger: Ledger,
        current: Mapping[Member, Attempt],
        survey: Survey,
        secrets: Mapping[str, str],
    ) -> None:
        self._jobs, self._ledger, self._secrets = jobs, ledger, secrets
        self._layout, self._user = survey.layout, survey.user
        self._given = Given(jobs, current, survey.layout)
        self._file_sets: dict[str, tuple[dict[str, File], bytes]] = {}

    def bundle(self, attempts: Sequence[Attempt]) -> tuple[str, Bundle]:
        """For attempts that share a token: their batch script's argument, and all that they need on the cluster."""
        layout, token = self._layout, attempts[0].token
        texts = {programs.path(program, layout): programs.text(program) for program in programs.OF_EVERY_JOB}
        files: dict[str, File] = {}
        recipes = _as_file({attempt.slot or 0: self._recipe(attempt, texts) for attempt in attempts})
        # The 2 tells `retire`, in cluster/storage.sh, that their wrapper reads lists of retired slots.
        path = f"{layout.attempt_folder(token)}/recipes.2.{_digest(recipes)}"
        texts[path] = recipes
        if attempts[0].pack_size:
            path = self._add_pack(attempts[0], path, texts)

        jobs = {attempt.job: self._jobs[attempt.job] for attempt in attempts}.values()
        for job in jobs:
            for program in work.programs_of(job):
                texts[programs.path(program, layout)] = programs.text(program)
            if job.files.digest and layout.file_list(job.files.digest) not in texts:
                blobs, texts[layout.file_list(job.files.digest)] = self._file_set(job)
                files |= blobs
        for script in {job.work.script for job in jobs if job.work.script}:
            texts[work.script_path(script, layout)] = script.content
        names = sorted({name for job in jobs for name in job.handling.secrets})
        values = b"".join(_bytes(f"{name}={self._secrets[name]}\0") for name in names)
        secrets = {layout.secrets_file(token): values} if names else {}
        return path, Bundle(frozenset(streams.log_folders(attempts, self._user)), texts, files, secrets)

    def _add_pack(self, attempt: Attempt, recipes: str, texts: dict[str, bytes]) -> str:
        """Gives the path of the pack's settings."""
        layout = self._layout
        values = pack.settings(attempt, recipes, self._slots[attempt.token], layout)
        settings = _bytes(" ".join(f"{name}={_value(value)}" for name, value in values.items()))
        path = f"{layout.attempt_folder(attempt.token)}/pack.{_digest(settings)}"
        texts |= {path: settings, **{programs.path(each, layout): programs.text(each) for each in pack.PROGRAMS}}
        return path

    @cached_property
    def _slots(self) -> dict[str, int]:
        """How many slots each token of packs has."""
        packed = sorted((each.token, each.slot or 0) for each in self._ledger if each.pack_size)
        return {token: slot + 1 for token, slot in packed}

    def _recipe(self, attempt: Attempt, texts: dict[str, bytes]) -> Recipe:
        job, layout = self._jobs[attempt.job], self._layout
        history = self._ledger.attempts.get(attempt.member, ())
        recipe = _folders(job, attempt) | _work(job, attempt, layout) | _handling(job, attempt, layout)
        recipe |= streams.for_wrapper(job, attempt)
        recipe |= parts.for_wrapper(job, attempt, history, layout, texts)
        if job.needs or attempt.inputs or attempt.unrecorded:
            recipe |= self._given.for_wrapper(job, attempt, texts)
        if len(history) > 1:
            recipe["fences"], recipe["inherits"] = fences_of(attempt, history)
        return recipe

    def _file_set(self, job: Job) -> tuple[dict[str, File], bytes]:
        if job.files.digest not in self._file_sets:
            blobs = [(self._layout.blob(file.sha256, file.executable), file) for file in job.files.files]
            listing = b"".join(_bytes(f"{posixpath.basename(blob)}\0{file.path}\0") for blob, file in blobs)
            self._file_sets[job.files.digest] = dict(blobs), listing
        return self._file_sets[job.files.digest]


def _folders(job: Job, attempt: Attempt) -> Recipe:
    folder = work_folder(attempt)
    recipe: Recipe = {
        "workdir": folder,
        "make_workdir": "" if attempt.workdir else "1",
        "state": state_folder(attempt),
        "own_folders": "1" if job.point and not job.indices else "",
        "logs": "" if attempt.slot is None else log_folder(attempt),
    }
    if attempt.files:
        recipe["files"] = files_folder(attempt)
        recipe["link"] = "" if attempt.workdir else result_folder(attempt)
    if not job.handling.copy_files:
        recipe["links_files"] = "1"
    if outputs := job.work.outputs:
        recipe["outputs"] = [f"{name}={output_path(folder, path, attempt.task)}" for name, path in outputs.items()]
    if attempt.writes:
        recipe["shares_outputs"] = "1"
    return recipe


def _work(job: Job, attempt: Attempt, layout: Layout) -> Recipe:
    kind, prepare = work.kind_of(job), work.prepare(job, attempt, layout)
    direct = kind == "script" and not prepare
    recipe: Recipe = {
        "kind": kind,
        "direct": "1" * direct,
        "prepare": "" if direct else f"{shell.EXPLAIN_FAILURES}\n{prepare}",
        "launch": work.launch(job, layout),
        "exports": _pairs(environment(job, attempt)),
        "identity": _pairs(identity(attempt)) + of_the_array(job, attempt),
        "in_array": "1" * streams.is_point_in_array(attempt),
    }
    if attempt.pack_size and work.is_stepless(job):
        recipe["stepless"] = "1"
    if attempt.packages:
        recipe["packages_check"] = packages.in_a_job("check", attempt.packages, layout)
    if attempt.replays:
        recipe["replays"] = attempt.replays
    return recipe


def _handling(job: Job, attempt: Attempt, layout: Layout) -> Recipe:
    handling = job.handling
    recipe: Recipe = {
        "mark": layout.success_mark(attempt) if job.point or job.indices else "",
        "unfinished": layout.unfinished_mark(attempt),
        "retried": retried_causes(job, attempt),
    }
    if handling.secrets:
        recipe["secrets"] = layout.secrets_file(attempt.token)
    if handling.exit_codes:
        recipe["meanings"] = [f"{code}={meaning}" for code, meaning in handling.exit_codes.items()]
    if job.checkpoint:
        recipe |= {
            "signal": job.checkpoint.signal,
            "relay": work.relay(job),
            "timeouts": _retries_left(job, attempt, "timeout"),
            "preemptions": _retries_left(job, attempt, "preempted"),
        }
    if attempt.checked:
        recipe |= {"checked": "1", "stalls": _retries_left(job, attempt, "stalled"), "node_check": handling.node_check}
    return recipe


def _retries_left(job: Job, attempt: Attempt, cause: Cause) -> str:
    budget = job.handling.retries[cause]
    return "unlimited" if budget is None else str(max(budget - attempt.spent.get(cause, 0), 0))


def _as_file(recipes: Mapping[int, Recipe]) -> bytes:
    """The first line has what all the recipes share, and line 1+N the rest of slot N's. See `load_recipe`."""
    first, *others = recipes.values()
    shared = first
    for other in others:
        if not shared.items() <= other.items():
            shared = {name: value for name, value in shared.items() if other.get(name) == value}
    slots = range(max(recipes) + 1)
    lines = [_line(shared), *(_line(recipes[slot], shared) if slot in recipes else "false" for slot in slots)]
    return _bytes("\n".join(lines) + "\n")


def _line(recipe: Recipe, but: Container[str] = ()) -> str:
    settings = [f"{name}={_value(value)}" for name, value in recipe.items() if value and name not in but]
    return " ".join(settings) or "true"


def _value(value: str | list[str]) -> str:
    return word(value) if isinstance(value, str) else f"({words(value)})"


def _pairs(variables: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in variables.items()]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
