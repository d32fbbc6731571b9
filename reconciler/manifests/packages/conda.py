"""Reads an `environment.yml`."""

import json
import re
from typing import Any

from reconciler.manifests.document import Document, read_documents
from reconciler.manifests.packages.reading import Reading
from reconciler.manifests.packages.requirements import Requirements

_SPEC = re.compile(r"(?:\S+::)?([\w.-]+)\s*={0,2}(.*)")


def read_environment(reading: Reading) -> None:
    """Its `name` and `prefix` are left out: they say where it lay on someone's laptop."""
    reading.words["kind"] = "conda"
    if not (documents := read_documents(reading.path, reading.content(reading.path), reading.faults)):
        return
    document = documents[0]
    dependencies = document.values.get("dependencies")
    if not (isinstance(dependencies, list) and dependencies):
        reading.faults.error(
            document.place("dependencies"), "This file lists no `dependencies`.", "Add a list of them."
        )
        return
    kept = [_dependency(reading, document, index, each) for index, each in enumerate(dependencies)]
    if any(isinstance(each, dict) and "pip" in each for each in kept) and "pip" not in reading.versions:
        kept.append("pip")
    _note_variables(reading, document)
    channels = {"channels": document.values["channels"]} if document.values.get("channels") else {}
    environment = channels | {"dependencies": kept}
    reading.keep(reading.path, json.dumps(environment, indent=2, ensure_ascii=False), environment)


def _dependency(reading: Reading, document: Document, index: int, written: Any) -> Any:
    if isinstance(written, str) and (spec := _SPEC.fullmatch(written)):
        reading.versions[spec[1].lower()] = spec[2] or "any"
    elif isinstance(written, dict) and _are_lines(written.get("pip")):
        requirements = Requirements(reading, start=reading.folder)
        sifted = (
            requirements.sift(line, document.place("dependencies", index, "pip", n))
            for n, line in enumerate(written["pip"])
        )
        return {"pip": [line for lines in sifted for line in lines]}
    elif not (isinstance(written, dict) and all(key.startswith("sel(") for key in written)):
        fix = "Write a package, such as `numpy=2.1`, or `pip:` with a list under it."
        reading.faults.error(document.place("dependencies", index), "This is not a dependency.", fix)
    return written


def _note_variables(reading: Reading, document: Document) -> None:
    variables = document.values.get("variables") or {}
    if isinstance(variables, dict) and all(
        name.isidentifier() and isinstance(text, str) for name, text in variables.items()
    ):
        reading.lists["variables"] = [f"{name}={text}" for name, text in variables.items()]
    else:
        reading.faults.error(document.place("variables"), "These are not variables.", "Write `NAME: value` lines.")


def _are_lines(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(line, str) for line in value)
