"""Checks documents against the JSON Schemas, and words what they find."""

import json
import re
from collections.abc import Iterator
from functools import cache, reduce
from operator import getitem
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from reconciler.manifests.document import KeyPath, Values
from reconciler.manifests.faults import Faults, Place, did_you_mean
from reconciler.slurm.options import KNOWN

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError, Validator

Kind = Literal["job", "project", "cluster"]
"""A manifest, `reconciler.yaml`, or a site profile, which is one cluster's entry of that."""

_SHAPES = {str: "a single value", list: "a list", dict: "a map", type(None): "empty"}
_TYPES = {"string": str, "array": list, "object": dict}
_SYNONYMS = {
    "memory": "mem",
    "ram": "mem",
    "cpus": "cpus_per_task",
    "cpu": "cpus_per_task",
    "cores": "cpus_per_task",
    "command": "run",
    "cmd": "run",
    "environment": "env",
    "walltime": "time",
    "timeout": "time",
    "time_limit": "time",
    "queue": "partition",
    "depends_on": "needs",
    "dependencies": "needs",
    "after": "needs",
    "image": "container",
    "job_name": "name",
    "chdir": "workdir",
    "hostname": "host",
}


class Places(Protocol):
    """A document, or several that were merged."""

    def place(self, *path: str | int, key: bool = False) -> Place: ...


class _Problem(NamedTuple):
    path: KeyPath
    message: str
    fix: str
    is_in_key: bool = False


def schema_text(kind: Kind) -> str:
    if kind == "cluster":
        project = schema_of("project")
        entry = project["properties"]["clusters"]["additionalProperties"]
        return json.dumps({"$schema": project["$schema"], **entry, "$defs": project["$defs"]}, indent=2)
    package = Path(__file__).parents[1]
    folder = package / "schemas" if (package / "schemas").is_dir() else package.parent / "schemas"  # Wheel, checkout.
    return (folder / f"{kind}.schema.json").read_text("utf-8")


@cache
def schema_of(kind: Kind) -> Values:
    schema: Values = json.loads(schema_text(kind))
    return schema


@cache
def _validator(kind: Kind) -> "Validator":
    from jsonschema_rs import Draft202012Validator, FancyRegexOptions

    # This look-ahead is for validators whose `$` passes over a last newline. Here it would only make long values fail.
    schema = json.loads(schema_text(kind).replace(r"$(?!\\n)", "$"))
    # A part of a document is checked too, and the callers have better words for a missing key.
    schema.pop("required", None)
    schema.pop("anyOf", None)
    return Draft202012Validator(schema, pattern_options=FancyRegexOptions(syntax="engine"), offline=True)


def accepts(kind: Kind, key: str, text: str) -> bool:
    """For a value that comes from a file's name or the command line, and so may hold stray bytes."""
    return _validator(kind).is_valid({key: text.encode(errors="replace").decode()})


def sound_values(kind: Kind, values: Values, places: Places, faults: Faults) -> Values:
    """Reports the faults of `values`, and returns the keys that have none, so that checking can go on with those."""
    sound = dict(values)
    for error in _validator(kind).iter_errors(values):
        for problem in _problems(error, schema_of(kind), values):
            faults.error(places.place(*problem.path, key=problem.is_in_key), problem.message, problem.fix)
            sound.pop(str(problem.path[0]), None)
    return sound


def _problems(error: "ValidationError", root: Values, values: Values) -> Iterator[_Problem]:
    details = error.kind.as_dict()
    path = next(_paths(values, error.instance_path, error.instance))
    rule: Any = reduce(getitem, error.schema_path[:-1], root)  # type: ignore[arg-type]
    match error.kind.name:
        case "additionalProperties":
            for key in details["unexpected"]:
                yield _Problem((*path, key), *_unknown((*path, key), rule["properties"]), is_in_key=True)
        case "propertyNames":
            key = details["error"].instance
            message = f"{key!r} cannot be a key of `{dotted(path)}`."
            yield _Problem((*path, key), message, f"Write {rule['patternErrorMessage']}.", is_in_key=True)
        case _:
            value = reduce(getitem, path, values)  # type: ignore[arg-type]
            cause, fix = _wording(str(error.schema_path[-1]), rule, value)
            yield _Problem(path, f"`{dotted(path)}` {cause}.", fix)


def _paths(value: Any, steps: list[str | int], wanted: Any) -> Iterator[KeyPath]:
    """Where `wanted` is. The validator's `steps` give the key `007` as 7, and leave out an empty key."""
    if not steps and value == wanted:
        yield ()
    for key in _keys_for(steps[0], value) if steps else ():
        yield from ((key, *rest) for rest in _paths(value[key], steps[1:], wanted))
    if isinstance(value, dict) and "" in value:
        yield from (("", *rest) for rest in _paths(value[""], steps, wanted))


def _keys_for(step: str | int, value: Any) -> Iterator[Any]:
    if isinstance(value, list) and step in range(len(value)):
        yield step
    elif isinstance(value, dict):
        if str(step) in value:
            yield str(step)
        yield from (key for key in value if isinstance(step, int) and re.fullmatch(rf"\+?0*{step}", key))


def _wording(keyword: str, rule: Values, value: Any) -> tuple[str, str]:
    match keyword:
        case "type":
            return f"cannot be {_SHAPES[type(value)]}", _fix_for_shape(rule, value)
        case "pattern":
            cause = "holds a newline" if "\n" in value and "\0" not in value else f"cannot be {value!r}"
            return cause, f"Write {rule['patternErrorMessage']}."
        case "enum" | "anyOf":
            choices = [choice for choice in rule.get("anyOf", [rule])[0]["enum"] if isinstance(choice, str)]
            return f"cannot be {value!r}", did_you_mean(str(value), choices, f"Write {' or '.join(choices)}.")
        case "required":
            missing = (f"`{key}`" for key in rule["required"] if key not in value)
            return f"lacks {', '.join(missing)}", "Add it."
        case _:
            return "is empty", "Fill it in, or remove it."


def _fix_for_shape(rule: Values, value: Any) -> str:
    shapes = (_SHAPES[shape] for name, shape in _TYPES.items() if name in rule["type"])
    fix = f"Write {' or '.join(shapes)}."
    if value is None:
        return f"{fix} For the word itself, quote it."
    if "string" in rule["type"]:
        return fix + " Quote text that holds `: ` or starts with `[` or `{`, and put several lines under `|`."
    if "properties" in rule:
        return f"{fix} Its keys are {', '.join(rule['properties'])}."
    if "object" in rule["type"]:
        return fix + " A map looks like `{name: value}`."
    return fix


def _unknown(path: KeyPath, known: Values) -> tuple[str, str]:
    key = str(path[-1])
    plain = key.lower().lstrip("-").replace("-", "_")
    message = f"Unknown key `{dotted(path)}`."
    cluster_keys = schema_of("cluster")["properties"]
    if (meant := _SYNONYMS.get(plain, plain)) in known:
        return message, f"Did you mean `{meant}`?"
    if "sbatch" in known and key in schema_of("job")["properties"]:
        return message, "It belongs at the top of a manifest."
    if "sbatch" in known and (option := plain.replace("_", "-")) in KNOWN:
        return message, f"Other options of sbatch go under `sbatch`: `sbatch: {{{option}: …}}`."
    if "login_setup" in known and key in schema_of("cluster")["$defs"]["defaults"]["properties"]:
        return message, "Manifest keys go under `defaults`."
    if key in cluster_keys:
        return message, "Connection settings belong to a cluster, under `clusters` in reconciler.yaml."
    listing = f"The keys here are {', '.join(known)}." if len(known) < 16 else "`reconciler schema` lists the keys."
    return message, did_you_mean(plain, known, listing)


def dotted(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
