"""Copies a plan's publications, after all that it does in Slurm. A copy that fails fails nothing else."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from reconciler.engine.ports import Publisher, Secrets
from reconciler.errors import ReconcilerError
from reconciler.model.job import Job
from reconciler.model.plan import Execution, Plan
from reconciler.model.publication import Publication

_FAILURES = 3
"""After so many in one bucket, the rest of its uploads are left to the next pass."""
_OF_STORAGE = "AWS_", "AZURE_", "GOOGLE_", "RCLONE_"
_PLACES = (
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3",
    "AWS_REGION",
    "AZURE_STORAGE_ACCOUNT",
    "RCLONE_S3_ENDPOINT",
    "RCLONE_S3_PROVIDER",
)


def publish(publisher: Publisher | None, execution: Execution, secrets: Secrets) -> Execution:
    plan = execution.plan
    if not (publisher and plan.publications):
        return execution
    errors: dict[str, str] = {}
    try:
        for publication, error in _copy(publisher, plan, secrets):
            errors[publication.target] = error
    except ReconcilerError as trouble:
        errors = {each.target: errors.get(each.target, trouble.cause) for each in plan.publications}
    tried = [
        each._replace(error=errors[each.target], done=not errors[each.target]) if each.target in errors else each
        for each in plan.publications
    ]
    return replace(execution, plan=replace(plan, publications=tried))


def _copy(publisher: Publisher, plan: Plan, secrets: Secrets) -> Iterator[tuple[Publication, str]]:
    layout, jobs = plan.survey.layout, {each.member: each.job for each in plan.statuses if each.job}
    if paths := [each for each in plan.publications if not each.is_url]:
        yield from zip(paths, publisher.copy(layout, paths), strict=True)
    failures = Counter[str]()
    for publication in (each for each in plan.publications if each.is_url):
        job, bucket = jobs[publication.member], publication.target.split("/")[2]
        if unset := [name for name in job.handling.secrets if name not in secrets]:
            yield publication, f"the secret {unset[0]} is not set in the reconciler's environment"
        elif failures[bucket] < _FAILURES:
            from_runner = job.handling.publish_from == "runner"
            error = publisher.upload(layout, publication, _variables(job, secrets), from_runner)
            failures[bucket] += bool(error)
            yield publication, error


def _variables(job: Job, secrets: Secrets) -> dict[str, str]:
    """Only those that name the storage: a manifest must not choose what runs on the machine that has the secrets."""
    given = {**job.work.env, **{name: secrets[name] for name in job.handling.secrets}}
    usable = {name: value for name, value in given.items() if name.startswith(_OF_STORAGE)}
    if job.handling.publish_from == "runner":
        return {name: value for name, value in usable.items() if name in job.handling.secrets or name in _PLACES}
    return usable
