"""Works on several clusters side by side."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from reconciler.errors import ReconcilerError

T = TypeVar("T")

Failures = dict[str, ReconcilerError]
"""By cluster."""


def on_each(names: Collection[str], work: Callable[[str], T]) -> tuple[dict[str, T], Failures]:
    """One cluster's failure does not stop the others."""

    def attempt(name: str) -> T | ReconcilerError:
        try:
            return work(name)
        except ReconcilerError as error:
            return error

    if len(names) > 1:
        with ThreadPoolExecutor(len(names)) as pool:
            results = dict(zip(names, pool.map(attempt, names), strict=True))
    else:
        results = {name: attempt(name) for name in names}
    failures = {name: result for name, result in results.items() if isinstance(result, ReconcilerError)}
    return {name: result for name, result in results.items() if not isinstance(result, ReconcilerError)}, failures
