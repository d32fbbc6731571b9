"""What can be read of a project that is not valid, for the commands that only show jobs."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reconciler.errors import Invalid
from reconciler.manifests.faults import Faults
from reconciler.workspace.project import Loaded, load_config, load_project

_ROUNDS = 8


def load_readable(root: Path, invalid: Invalid, *, name: str, config_from: str) -> Loaded:
    """The project without the manifests that the faults touch. Raises `invalid` if `reconciler.yaml` has some.

    Leaving a manifest out breaks those that need it, so this goes in rounds. What is left is valid like any project.
    """
    errors = tuple(each for each in invalid.diagnostics if each.severity == "error")
    try:
        load_config(root, name=name, config_from=config_from)
    except Invalid:
        raise invalid from None

    def load(without: Container[str], faults: Faults, policy: bool = True) -> Loaded:
        loaded = load_project(root, name=name, config_from=config_from, policy=policy, without=without, faults=faults)
        return replace(loaded, project=replace(loaded.project, faults=errors))

    spoiled = {each.file for each in errors}
    for _ in range(_ROUNDS):
        faults = Faults()
        with suppress(Invalid):
            return load(spoiled, faults)
        if faults.spoiled <= spoiled:
            break
        spoiled |= faults.spoiled
    return load(_Everything(), Faults(), policy=False)


class _Everything:
    def __contains__(self, path: object) -> bool:
        return True
