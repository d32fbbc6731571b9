"""The variables that a job's code names."""

import re
from collections.abc import Iterator
from functools import lru_cache

from reconciler.manifests.document import KeyPath
from reconciler.model.job import Work

_COMMENT = re.compile(r"(?m)(^|[ \t])#[ \t].*|^#.*")
_GUARD = r"""(?:(?:\[|test)(?: !)? -[vzn] "?\$?\{?|\b(?:for|read(?: -\w+)*) |\bget(?:env)?\(["'])"""
"""What comes before a name that may well be unset: a test for it, a loop that sets it, or Python's `get`."""


def code_of(work: Work) -> Iterator[tuple[KeyPath, str]]:
    yield ("run",), work.run
    yield ("setup",), work.setup
    if work.script:
        yield ("script",), _text(work.script.content)
    for index, component in enumerate(work.components):
        yield ("components", index, "run"), component.run


@lru_cache(maxsize=64)
def mentioned(code: str, prefix: str) -> frozenset[str]:
    """Every name that starts so, be it in a comment."""
    return frozenset(re.findall(rf"\b{prefix}\w+", code, re.ASCII)) if prefix in code else frozenset()


def mentioned_by(work: Work, prefix: str) -> frozenset[str]:
    if not (work.script or work.components or prefix in work.run or prefix in work.setup):
        return frozenset()
    return frozenset().union(*[mentioned(code, prefix) for _, code in code_of(work) if prefix in code])


def relied_on(work: Work, prefix: str) -> Iterator[tuple[KeyPath, str]]:
    """The names that the code counts on being set, each with the key that it is written in."""
    codes = [(path, code) for path, code in code_of(work) if prefix in code]
    own = {name for _, code in codes for name in _uses(code, prefix)[1]}
    return ((path, name) for path, code in codes for name in sorted(_uses(code, prefix)[0] - own))


@lru_cache(maxsize=64)
def _uses(code: str, prefix: str) -> tuple[frozenset[str], frozenset[str]]:
    """The whole names that it has, and those of them that it sets, tests for or has a default for."""
    code, name = _COMMENT.sub("", code), rf"{prefix}\w*[A-Za-z0-9]"
    guarded = rf"(?<![$\w])({name})\s*=(?!=)|\{{({name}):?[-+=]|{_GUARD}({name})\b"
    names = re.findall(rf"\b{name}\b(?![$@*{{])", code, re.ASCII)
    return frozenset(names), frozenset(each for found in re.findall(guarded, code, re.ASCII) for each in found)


@lru_cache(maxsize=16)
def _text(content: bytes) -> str:
    return content.decode(errors="replace")
