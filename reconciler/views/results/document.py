"""The document of `results`, and how a job's file of metrics gets into it."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypedDict

from reconciler.model.attempt import member_name
from reconciler.model.plan import Status
from reconciler.views import escape
from reconciler.views.faults import Fault

Metrics = dict[str, Any]

NOT_FINITE = ("NaN", "Infinity", "-Infinity")
"""JSON has no such numbers, so the document holds them as these words."""
_DEEPEST = 32


class JobResult(TypedDict):
    name: str
    manifest: str
    cluster: str
    state: str
    outdated: bool
    matrix: dict[str, str]
    metrics: Metrics
    """As the job wrote them. Empty while there are none."""
    problem: str | None
    """Why there are none, if the job has run."""


class ResultsDocument(TypedDict):
    version: int
    jobs: list[JobResult]
    unreachable: dict[str, str]
    diagnostics: list[Fault]


def job_result(status: Status, metrics: Metrics, problem: str = "") -> JobResult:
    assert status.job
    return JobResult(
        name=member_name(status.member),
        manifest=status.job.manifest,
        cluster=status.job.cluster,
        state=status.state,
        outdated=bool(status.outdated),
        matrix=dict(status.job.point),
        metrics=metrics,
        problem=problem or None,
    )


def parse_metrics(content: bytes, secrets: Collection[str]) -> Metrics | str:
    """The metrics, or else the end of a sentence that says what is wrong with their file."""
    if not content.strip():
        return "is empty"
    try:
        metrics = _presentable(json.loads(content), secrets, depth=0)
    except json.JSONDecodeError as error:
        return f"is not JSON: {error.msg.lower()} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError:
        return "is not UTF-8 text"
    except ValueError:
        return "holds a number with too many digits"
    except RecursionError:
        return f"is nested more than {_DEEPEST} levels deep"
    return metrics if isinstance(metrics, dict) else 'is not one JSON object, such as {"loss": 0.1}'


def flat(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """With `{"val": {"loss": 1}}` as `val.loss`."""
    for key, value in metrics.items():
        yield from flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _presentable(value: Any, secrets: Collection[str], depth: int) -> Any:
    if depth > _DEEPEST:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _presentable(item, secrets, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_presentable(item, secrets, depth + 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return escape.redact(value, secrets) if isinstance(value, str) else value
