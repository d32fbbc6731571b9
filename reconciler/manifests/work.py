"""What a job does, from its merged values."""

import posixpath
import shlex
from typing import Any

from reconciler.manifests.document import KeyPath, Values
from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.inputs import URL
from reconciler.manifests.layers import Origin, is_on, listed, merge
from reconciler.manifests.mentions import code_of
from reconciler.manifests.resources import Resources
from reconciler.manifests.scripts import outputs_in
from reconciler.model.job import Component, Container, Options, Work, variable_name
from reconciler.slurm.options import refused_in_step

KEYS = frozenset(
    ("run", "script", "args", "components", "modules", "setup", "env", "outputs", "container", "srun", "revision")
)


def build_work(values: Values, resources: Resources, origin: Origin) -> Work:
    work = Work(
        run=_code(values.get("run", "")),
        script=resources.batch.script if resources.batch else None,
        args=tuple(values.get("args", ())),
        components=_components(values, resources, origin),
        modules=tuple(" ".join(listed(values.get("modules"))).split()),
        setup=_setup(_code(values.get("setup", "")), resources.subfolder),
        env=_env(values, (), origin),
        workdir=resources.workdir,
        outputs=_outputs(values.get("outputs", {}), resources, origin),
        container=_container(values, (), origin),
        srun=_srun(values, (), origin),
        revision=values.get("revision", ""),
    )
    if "run" in values:
        _check_run(work, origin)
    if work.args and "script" not in values:
        origin.error(("args",), "`args` are for a `script`.", "With `run`, write them in the command.")
    _check_references(work, resources, origin)
    if work.components:
        _check_pyxis(work, origin)
    return work


def with_run(work: Work, text: str, origin: Origin) -> Work:
    other = work._replace(run=_code(text))
    _check_run(other, origin)
    return other


def _check_run(work: Work, origin: Origin) -> None:
    if not work.run:
        origin.error(("run",), "`run` is empty.", "Write the commands to run.")
    if variables := outputs_in(work.run):
        _check_outputs(("run",), variables, work, origin)


def _code(text: str) -> str:
    """Without the blank lines around it, which depend only on the YAML style that it was written in."""
    return text.strip("\n") if text.strip() else ""


def _setup(code: str, subfolder: str) -> str:
    if not subfolder:
        return code
    folder = shlex.quote(f"./{subfolder}")
    return f"{code}\nmkdir -p {folder}\ncd {folder}".lstrip("\n")


def _components(values: Values, resources: Resources, origin: Origin) -> tuple[Component, ...]:
    if not resources.parts:
        return ()
    if "script" in values:
        return tuple(Component("", options) for options in resources.parts)
    shared: Values = {key: values[key] for key in ("env", "container", "srun") if key in values}
    components = []
    for index, (own, options) in enumerate(zip(values["components"], resources.parts, strict=True)):
        part, path = merge(shared, own), ("components", index)
        if not (run := _code(part.get("run", ""))):
            origin.error((*path, "run"), "`run` is empty.", "Write the commands to run.")
        container, srun = _container(part, path, origin), _srun(part, path, origin)
        components.append(Component(run, options, _env(part, path, origin), container, srun))
    return tuple(components)


def _env(values: Values, path: KeyPath, origin: Origin) -> dict[str, str]:
    env: dict[str, str] = values.get("env", {})
    for name in env:
        if name.startswith("RECONCILER_"):
            origin.error((*path, "env", name), f"`{name}`: the RECONCILER_ variables are set for you.", "Rename it.")
    return env


def _container(values: Values, path: KeyPath, origin: Origin) -> Container | None:
    container = values.get("container")
    if container is None:
        return None
    if not container.get("image"):
        # Defaults may hold just a site's runtime and mounts, for those jobs or parts that name an image.
        own = origin.manifest["components"][path[1]] if path else origin.manifest
        if own.get("container") is not None and not own.get("components"):
            origin.error((*path, "container"), "The container has no image.", "Add `image`.")
        return None
    if container["image"].startswith("-"):
        origin.error((*path, "container", "image"), "An image's name cannot start with `-`.", "Options go in `args`.")
    return Container(
        image=container["image"],
        runtime=container.get("runtime", "apptainer"),
        mounts=tuple(listed(container.get("mounts"))),
        args=tuple(container.get("args", ())),
        workdir=container.get("workdir", ""),
    )


def _check_pyxis(work: Work, origin: Origin) -> None:
    containers = {part.container for part in work.components if part.run}
    if len(containers) > 1 and any(each and each.runtime == "pyxis" for each in containers):
        fix = "Give the job one `container` and its components none of their own, or use another runtime."
        origin.error(("components",), "Pyxis puts all the components of a step in the same container.", fix)


def _srun(values: Values, path: KeyPath, origin: Origin) -> Options | None:
    srun: Any = values.get("srun")
    if not isinstance(srun, dict):
        return {} if is_on(srun) else None
    options = {}
    for key, value in srun.items():
        name = key.replace("_", "-")
        if refused_in_step(name):
            message = f"srun's --{name} is refused: the step must run here, and end when one of its tasks fails."
            origin.error((*path, "srun", key), message, "Remove it.")
        elif value.lower() != "false":
            options[name] = "" if value.lower() == "true" else value
    return dict(sorted(options.items()))


def _outputs(written: dict[str, str], resources: Resources, origin: Origin) -> dict[str, str]:
    outputs = {}
    spellings: dict[str, str] = {}
    for name, text in written.items():
        outputs[name] = path = posixpath.normpath(text)
        where = ("outputs", name)
        if (twin := spellings.setdefault(variable_name(name), name)) != name:
            origin.error(
                where, f"`{name}` and `{twin}` would share RECONCILER_OUTPUT_{variable_name(name)}.", "Rename one."
            )
        if not text or text.startswith(("~", "$")):
            fix = "Write a path in the work folder, or an absolute one. `~` and variables are not expanded."
            origin.error(where, f"The output `{name}` cannot be {text!r}.", fix)
        elif URL.match(text):
            fix = f"Write a path on the cluster here, and the URL under `publish`: `publish: {{{name}: {text}}}`."
            origin.error(where, f"The output `{name}` is a URL, and a job's outputs are files.", fix)
        elif path.split("/")[0] == ".." and not resources.workdir:
            origin.error(where, f"The output `{text}` leaves the work folder.", "Write an absolute path.")
        elif "%a" in path and not resources.indices:
            origin.error(where, "`%a` stands for an array index, and this job is no array.", "Remove it.")
        elif "*" in path:
            origin.error(where, f"The output `{text}` is a path, not a glob.", "Name one file, or their folder.")
    return outputs


def _check_references(work: Work, resources: Resources, origin: Origin) -> None:
    for path, code in code_of(work):
        variables = resources.batch.outputs if resources.batch and path == ("script",) else outputs_in(code)
        if variables and path != ("run",):
            _check_outputs(path, variables, work, origin)


def _check_outputs(path: KeyPath, variables: frozenset[str], work: Work, origin: Origin) -> None:
    declared = {f"RECONCILER_OUTPUT_{variable_name(name)}" for name in work.outputs}
    for variable in sorted(variables - declared):
        fix = f"Declare it under `outputs`. {did_you_mean(variable, declared)}".rstrip()
        origin.error(path, f"{variable} names no output of this job.", fix)
