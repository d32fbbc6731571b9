"""What a job is given of its `inputs` and of the jobs that it needs, and what it checks of those before it starts."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace

from reconciler.model.attempt import Attempt, Member
from reconciler.model.job import GROWS, Job, Need, variable_name
from reconciler.model.layout import Layout, output_path, result_folder
from reconciler.model.verdict import ExitCode
from reconciler.slurm.doubling import times_left

_Listing = tuple[str, bytes]
"""A file of paths: where it goes, and its content."""


class Given:
    """For the recipes of one pass. `current` has the attempts whose outputs are other jobs' inputs."""

    def __init__(self, jobs: Mapping[str, Job], current: Mapping[Member, Attempt], layout: Layout) -> None:
        self._jobs, self._current, self._layout = jobs, current, layout
        self._listings: dict[tuple[Need, int | None, str | None], _Listing] = {}

    def for_wrapper(self, job: Job, attempt: Attempt, texts: dict[str, bytes]) -> dict[str, str | list[str]]:
        """See `given.sh`. The files that it refers to are added to `texts`."""
        variables: dict[str, list[tuple[str, bool]]] = {}
        required: dict[bool, list[str]] = {True: [], False: []}
        for need in job.needs:
            parent = self._jobs[need.jobs[0]]
            for output in parent.work.outputs:
                path, is_one = self._value(need, attempt.task, output, texts)
                variables.setdefault(need.variable(output), []).append((path, is_one))
                if parent.handling.renamed_from and not need.alias:  # For programs that read the old name unseen.
                    variables.setdefault(variable_name(f"{parent.handling.renamed_from}_{output}"), [(path, is_one)])
                if parent.handling.on_missing != "ignore":
                    certain = replace(need, only=True) if need.allow_failed else need  # Those known to have succeeded.
                    required[is_one].append(self._value(certain, attempt.task, output, texts)[0])
        plain = [(name, *values[0]) for name, values in variables.items() if len(values) == 1]
        watched = (self._listing(need, attempt.task, None) for need in job.needs if need.allow_failed)
        texts |= (listings := {path: content for path, content in watched if content})
        return {
            "inputs": [f"RECONCILER_INPUT_{name}={path}" for name, path, _ in plain]
            + [f"RECONCILER_LIST_{name}={path}" for name, path, is_one in plain if not is_one],
            "lists_of_one": [f"RECONCILER_LIST_{name}={path}" for name, path, is_one in plain if is_one],
            "required": required[True],
            "required_lists": required[False],
            "stamps": [stamp for stamp in attempt.inputs.values() if not stamp.startswith("0 0 ")],
            "watched": list(listings),
            "early_code": str(ExitCode.STEPPED_ASIDE.value) if attempt.unrecorded else "",
            "awaited": list(self._awaited(job, attempt.task)),
        }

    def _value(self, need: Need, task: int | None, output: str, texts: dict[str, bytes]) -> tuple[str, bool]:
        """The path of an output, or of a list of them, and whether it is the first."""
        if need.is_one(self._jobs[need.jobs[0]]):
            return next(self._paths(need, task, output), "/dev/null"), True
        path, content = self._listing(need, task, output)
        texts[path] = content
        return path, False

    def _listing(self, need: Need, task: int | None, output: str | None) -> _Listing:
        """Of an output's paths, or else of the marks of the members that may be retried yet."""
        key = need, task if need.by_index else None, output
        if key not in self._listings:
            paths = self._marks(need, task) if output is None else self._paths(need, task, output)
            content = "".join(f"{path}\n" for path in paths).encode(errors="surrogateescape")
            self._listings[key] = f"{self._layout.base}/inputs/{hashlib.sha256(content).hexdigest()[:16]}", content
        return self._listings[key]

    def _paths(self, need: Need, task: int | None, output: str) -> Iterator[str]:
        for attempt in self._attempts(need, task):
            if attempt.has_succeeded or not need.only:
                yield output_path(result_folder(attempt), self._jobs[attempt.job].work.outputs[output], attempt.task)

    def _marks(self, need: Need, task: int | None) -> Iterator[str]:
        return (self._layout.unfinished_mark(each) for each in self._attempts(need, task) if each.may_work)

    def _awaited(self, job: Job, task: int | None) -> Iterator[str]:
        """The marks of the array tasks that the job's dependency may name one by one. See `check_needs`."""
        for need in job.needs:
            for attempt in self._attempts(need, task) if need.picked and not (need.allow_failed or need.only) else ():
                parent = self._jobs[attempt.job]
                if attempt.is_open and not attempt.adopted and (parent.point or parent.indices):
                    yield self._layout.success_mark(attempt)

    def _attempts(self, need: Need, task: int | None) -> Iterator[Attempt]:
        for name in need.jobs:
            for index in (task,) if need.by_index else self._jobs[name].tasks:
                if attempt := self._current.get((name, index)):
                    yield attempt


def input_variables(attempt: Attempt, job: Job) -> dict[str, str]:
    """The paths are as declared, since a program may look for an index beside a link."""
    paths = {name: attempt.inputs[name].split(" ", 2)[2] for name in job.inputs if name in attempt.inputs}
    return {f"RECONCILER_INPUT_{variable_name(name)}": path for name, path in paths.items()}


def retried_causes(job: Job, attempt: Attempt) -> list[str]:
    """The ends of this attempt that another would follow."""
    budgets = () if job.handling.service else job.handling.retries.items()
    caps = job.handling.grow
    growing = [cause for cause in GROWS if times_left(cause, caps, attempt.options)] if caps else []
    spent = attempt.spent or {}
    return growing + [cause for cause, budget in budgets if budget is None or spent.get(cause, 0) < budget]
