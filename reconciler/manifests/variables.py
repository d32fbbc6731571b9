"""Holds the RECONCILER_INPUT_ and RECONCILER_LIST_ variables that a job reads against those that it would be given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.layers import Origin
from reconciler.manifests.mentions import code_of, mentioned, mentioned_by, relied_on
from reconciler.model.job import Job, Need, variable_name

_INPUT, _LIST = "RECONCILER_INPUT_", "RECONCILER_LIST_"


class _Setter(NamedTuple):
    manifest: str
    output: str


def check_variables(jobs: Sequence[Job], by_name: Mapping[str, Job], origin: Origin) -> None:
    """For the jobs of one manifest. `by_name` has every job of the project."""
    shapes: dict[str, dict[bool, str]] = {}
    checked = set()
    read = set[str]()
    for job in jobs:
        names = mentioned_by(job.work, "RECONCILER_")
        if not (names or job.needs):
            continue
        if (key := (names, *[(need.manifest, need.alias) for need in job.needs])) not in checked:
            checked.add(key)
            read |= names
            _check_reads(job, _setters(job, by_name, origin), by_name, origin)
        for need in job.needs:
            parent = by_name[need.jobs[0]]
            for output in parent.work.outputs if need.picked else ():
                shapes.setdefault(need.variable(output), {}).setdefault(need.is_one(parent), job.name)
    for name, shape in shapes.items():
        if len(shape) > 1 and (_INPUT + name in read or not any(each.startswith(_LIST) for each in read)):
            message = f"{_INPUT}{name} is a path for {shape[True]}, and a file that lists paths for {shape[False]}."
            origin.faults.warn(origin.place("needs"), message, f"Read {_LIST}{name}, which is always a list.")


def _setters(job: Job, by_name: Mapping[str, Job], origin: Origin) -> dict[str, list[_Setter]]:
    """By what follows the prefix. Two needs of one manifest may share a name, as long as the job does not read it."""
    setters: dict[str, list[_Setter]] = {}
    for need in job.needs:
        for output in by_name[need.jobs[0]].work.outputs:
            setters.setdefault(need.variable(output), []).append(_Setter(need.manifest, output))
    for name, (first, *others) in setters.items():
        if other := next((each for each in others if each != first), None):
            pair = f"`{other.output}` of `{other.manifest}` and `{first.output}` of `{first.manifest}`"
            origin.error(("needs",), f"{pair} would share {_INPUT}{name}.", "Rename one, or give a need an `as`.")
    for name in job.inputs:
        if variable_name(name) in setters:
            message = f"`{name}` and an output of a job that it needs would share {_INPUT}{variable_name(name)}."
            origin.error(("inputs", name), message, "Rename the input.")
    return setters


def _check_reads(job: Job, setters: Mapping[str, list[_Setter]], by_name: Mapping[str, Job], origin: Origin) -> None:
    known = {*(prefix + name for prefix in (_INPUT, _LIST) for name in setters)}
    known |= {_INPUT + variable_name(name) for name in job.inputs}
    for prefix in (_INPUT, _LIST):
        for path, variable in relied_on(job.work, prefix):
            if variable not in known:
                message = f"{variable} names neither an input, nor an output of a job that this one needs."
                origin.error(path, message, _fix(variable.removeprefix(prefix), job.needs, by_name, variable, known))
        for path, code in code_of(job.work):
            for variable in mentioned(code, prefix):
                if len(setters.get(variable.removeprefix(prefix), ())) > 1:
                    fix = "Give each its own name, as in `{job: merge.sample=T, as: tumor}`."
                    origin.error(path, f"Two needs would set {variable}.", fix)


def _fix(name: str, needs: Sequence[Need], by_name: Mapping[str, Job], variable: str, known: set[str]) -> str:
    for need in needs:
        former = by_name[need.jobs[0]].handling.renamed_from
        if former and name.startswith(f"{variable_name(former)}_"):
            return f"`{former}` is now `{need.manifest}`. Add `as: {former}` to the need, which reruns nothing."
    return did_you_mean(variable, sorted(known), "Declare it under `inputs`, or add the job to `needs`.")
