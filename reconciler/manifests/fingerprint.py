"""What makes two versions of a job the same work.

Ledgers hold these digests, and a job whose digest changes runs again, so the recipe may never change. A key at its
default is left out: a release that adds keys leaves every existing digest as it is.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from reconciler.manifests.document import Values
from reconciler.manifests.layers import is_off, is_on, listed
from reconciler.manifests.pairing import Wanted
from reconciler.model.job import Component, Container, Work, canonical


def meaning(work: Work, script_digest: str, patterns: Iterable[str], needs: Iterable[Wanted]) -> Values:
    """All that counts of the work. The content of its files is no part of it: see `planner.editions`."""
    return _step(work) | _present(
        script=script_digest,
        args=work.args,
        components=[_step(component) for component in work.components if component.run],
        modules=work.modules,
        setup=work.setup,
        workdir=work.workdir,
        outputs=work.outputs,
        revision=work.revision,
        files=sorted(patterns),
        needs=sorted((need.each, need.allow_failed) for need in needs if need.each or need.allow_failed),
    )


def around_run(meaning: Values) -> tuple[str, str]:
    """Its canonical text before and after the value of `run`, which the points of a matrix have in common."""
    before = {key: value for key, value in meaning.items() if key < "run"}
    after = {key: value for key, value in meaning.items() if key > "run"}
    return canonical(before | {"run": 0}).removesuffix("0}"), canonical(after | {"run": 0}).removeprefix('{"run":0')


def _step(step: Work | Component) -> Values:
    srun = None if step.srun is None else step.srun or True
    return _present(run=step.run, env=step.env, container=step.container and _container(step.container), srun=srun)


def _container(container: Container) -> Values:
    return _present(
        image=container.image,
        runtime="" if container.runtime == "apptainer" else container.runtime,
        mounts=container.mounts,
        args=container.args,
        workdir=container.workdir,
    )


def _present(**values: Any) -> Values:
    return {key: value for key, value in values.items() if value}


_SHOWN = ("run", "script", "args", "modules", "setup", "env", "workdir", "outputs", "container", "srun", "revision")


def fields(values: Values, script_digest: str, workdir: str) -> dict[str, str]:
    """The work keys as flat text, before substitution, for showing what an edit changed."""
    shown = {key: values[key] for key in _SHOWN if key in values}
    shown["inputs"] = values.get("inputs", {})
    if "script" in shown:
        shown["script"] = f"{shown['script']} ({script_digest[:8]})"
    if "srun" in shown and not (isinstance(shown["srun"], dict) and shown["srun"]):
        shown["srun"] = "" if is_off(shown["srun"]) else "true"
    if "${{" not in shown.get("workdir", ""):
        shown["workdir"] = workdir
    shown["files"] = ", ".join(sorted(listed(values.get("files"))))
    shown["needs"] = ", ".join(sorted(map(_need, listed(values.get("needs")))))
    for index, component in enumerate(values.get("components", ())):
        shown[f"components.{index}"] = {key: component[key] for key in _SHOWN if key in component}
    return dict(_flat("", shown))


def _need(need: str | Values) -> str:
    if isinstance(need, str):
        return need
    flags = [flag for flag in ("each", "allow_failed") if is_on(need.get(flag))]
    flags += [f"{key} {need[key]}" for key in ("only", "as") if need.get(key)]
    return f"{need['job']} ({', '.join(flags)})" if flags else str(need["job"])


def _flat(prefix: str, values: Values) -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(f"{prefix}{key}.", value)
        elif value and isinstance(value, list):
            yield prefix + key, " ".join(word if word.split() == [word] else repr(word) for word in value)
        elif value or (prefix and value == ""):
            yield prefix + key, value.strip("\n") if key in ("run", "setup") else value
