"""Reads what a ledger remembers of an attempt's manifest, for when that has since been edited or removed.

A spec is the manifest's work keys as flat text, made to show what an edit changed. Its matrix is not filled in.
"""

import re
from collections.abc import Mapping

from reconciler.model.attempt import Attempt

Spec = Mapping[str, str]

_EXPRESSION = re.compile(r"\$\{\{\s*matrix\.(.+?)\s*\}\}")


def outputs(spec: Spec, attempt: Attempt) -> list[str]:
    return [_filled(text, attempt) for key, text in spec.items() if key.startswith("outputs.")]


def may_have_absolute_outputs(spec: Spec) -> bool:
    return any(key.startswith("outputs.") and text.startswith(("/", "${{")) for key, text in spec.items())


def needs(spec: Spec, attempt: Attempt) -> set[str]:
    """The manifests that it may have needed. A name with dots in it could be that of a manifest, or of a point."""
    entries = re.sub(r" \((each|allow_failed|only|as )[^()]*\)", "", spec.get("needs", ""))
    names = {_filled(entry, attempt) for entry in entries.split(", ") if entry}
    return names | {name[:dot] for name in names for dot, letter in enumerate(name) if letter == "."}


def point_of(attempt: Attempt) -> dict[str, str]:
    """A point's values stand in its name, as `manifest.key=value,key=value`."""
    pairs = re.split(r",(?=[^,=]+=)", attempt.job.removeprefix(f"{attempt.manifest}."))
    return {key: value for key, _, value in (pair.partition("=") for pair in pairs)}


def _filled(text: str, attempt: Attempt) -> str:
    if "${{" not in text:
        return text
    point = attempt.point or point_of(attempt)
    return _EXPRESSION.sub(lambda expression: point.get(expression[1], expression[0]), text)
