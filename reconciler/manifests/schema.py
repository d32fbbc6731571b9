"""Checks documents against the JSON Schemas, and words what they find.

Importing and running jsonschema would take longer than all the rest of loading. So `conforms` passes the values that
are plainly right, and jsonschema is asked only about the others.
"""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reconciler.manifests.document import Document, KeyPath, Values
from reconciler.manifests.faults import Faults, did_you_mean
from reconciler.slurm.options import KNOWN

if TYPE_CHECKING:
    from jsonschema import ValidationError

Kind = Literal["job", "project"]

_TYPES = {str: "string", dict: "object", list: "array", type(None): "null"}
_SHAPES = {"string": "a single value", "array": "a list", "object": "a map", "null": "empty"}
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


def schema_text(kind: Kind) -> str:
    package = Path(__file__).parents[1]
    folder = package / "schemas" if (package / "schemas").is_dir() else package.parent / "schemas"  # Wheel, checkout.
    return (folder / f"{kind}.schema.json").read_text("utf-8")


@cache
def schema_of(kind: Kind) -> Values:
    schema: Values = json.loads(schema_text(kind))
    return schema


def sound_values(kind: Kind, values: Values, document: Document, faults: Faults) -> Values:
    """Reports the faults of `values`, and returns the keys that have none, so that checking can go on with those."""
    root = schema_of(kind)
    sound = {}
    for key, value in values.items():
        if key not in root["properties"]:
            faults.error(document.place(key, key=True), *_unknown((key,), root["properties"]))
        elif (
            _text_conforms(kind, key, value)
            if isinstance(value, str)
            else conforms(value, root["properties"][key], root)
        ):
            sound[key] = value
        else:
            for path, is_key, message, fix in _problems(root, key, value):
                faults.error(document.place(*path, key=is_key), message, fix)
    return sound


@lru_cache(maxsize=1024)
def _text_conforms(kind: Kind, key: str, text: str) -> bool:
    return conforms(text, schema_of(kind)["properties"][key], schema_of(kind))


def conforms(value: Any, schema: Values, root: Values) -> bool:
    """jsonschema's verdict on text, lists, maps and null, for the keywords that our schemas use."""
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        return conforms(value, root[section][name], root)
    if "anyOf" in schema:
        return any(conforms(value, choice, root) for choice in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    if _TYPES[type(value)] not in schema["type"]:
        return False
    if isinstance(value, str):
        return re.search(schema["pattern"], value) is not None
    if isinstance(value, list):
        return len(value) >= schema.get("minItems", 0) and all(conforms(item, schema["items"], root) for item in value)
    if isinstance(value, dict):
        known, others, names = schema.get("properties", {}), schema["additionalProperties"], schema.get("propertyNames")
        return all(key in value for key in schema.get("required", ())) and all(
            (not names or conforms(key, names, root))
            and (rule := known.get(key, others))
            and conforms(item, rule, root)
            for key, item in value.items()
        )
    return True


def _problems(root: Values, key: str, value: Any) -> Iterator[tuple[KeyPath, bool, str, str]]:
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(root).evolve(schema=root["properties"][key]).iter_errors(value):
        path = (key, *error.absolute_path)
        schema: Any = error.schema
        instance: Any = error.instance
        if error.validator == "additionalProperties":
            for unknown in instance.keys() - schema["properties"].keys():
                yield (*path, unknown), True, *_unknown((*path, unknown), schema["properties"])
        elif "propertyNames" in error.absolute_schema_path:
            message = f"{instance!r} cannot be a key of `{dotted(path)}`."
            yield (*path, instance), True, message, f"Write {schema['patternErrorMessage']}."
        else:
            yield path, False, *_wording(f"`{dotted(path)}`", error)


def _wording(name: str, error: "ValidationError") -> tuple[str, str]:
    schema: Any = error.schema
    value: Any = error.instance
    match error.validator:
        case "type":
            wanted = " or ".join(_SHAPES[kind] for kind in ("string", "array", "object") if kind in schema["type"])
            fix = f"Write {wanted}."
            if value is None:
                fix += " For the word itself, quote it."
            elif "string" in schema["type"]:
                fix += " Quote text that holds `: ` or starts with `[` or `{`, and put several lines under `|`."
            elif "properties" in schema:
                fix += f" Its keys are {', '.join(schema['properties'])}."
            elif "object" in schema["type"]:
                fix += " A map looks like `{name: value}`."
            return f"{name} cannot be {_SHAPES[_TYPES[type(value)]]}.", fix
        case "pattern":
            cause = "holds a newline" if "\n" in value and "\0" not in value else f"cannot be {value!r}"
            return f"{name} {cause}.", f"Write {schema['patternErrorMessage']}."
        case "enum" | "anyOf":
            choices = [choice for choice in schema.get("anyOf", [schema])[0]["enum"] if isinstance(choice, str)]
            return f"{name} cannot be {value!r}.", did_you_mean(str(value), choices, f"Write {' or '.join(choices)}.")
        case "required":
            return f"{name} lacks `{'`, `'.join(key for key in schema['required'] if key not in value)}`.", "Add it."
        case _:
            return f"{name} is empty.", "Fill it in, or remove it."


def _unknown(path: KeyPath, known: Values) -> tuple[str, str]:
    key = str(path[-1])
    plain = key.lower().lstrip("-").replace("-", "_")
    message = f"Unknown key `{dotted(path)}`."
    cluster_keys = schema_of("project")["properties"]["clusters"]["additionalProperties"]["properties"]
    if (meant := _SYNONYMS.get(plain, plain)) in known:
        return message, f"Did you mean `{meant}`?"
    if "sbatch" in known and key in schema_of("job")["properties"]:
        return message, "It belongs at the top of a manifest."
    if "sbatch" in known and (option := plain.replace("_", "-")) in KNOWN:
        return message, f"Other options of sbatch go under `sbatch`: `sbatch: {{{option}: …}}`."
    if key in cluster_keys:
        return message, "Connection settings belong to a cluster, under `clusters` in reconciler.yaml."
    listing = f"The keys here are {', '.join(known)}." if len(known) < 16 else "`reconciler schema` lists the keys."
    return message, did_you_mean(plain, known, listing)


def dotted(path: KeyPath) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")
