"""A job as one readable sbatch script: what it asks for and what it runs, without the wrapper's bookkeeping."""

import shlex
from collections.abc import Sequence

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, Options
from reconciler.model.layout import Layout
from reconciler.script import work
from reconciler.script.quoting import word
from reconciler.script.variables import environment, identity
from reconciler.slurm import ranges


def render(job: Job, attempt: Attempt, parts: Sequence[Options], layout: Layout) -> str:
    array = {"array": ranges.compress(job.indices) + f"%{job.throttle}" * bool(job.throttle)} if job.indices else {}
    parts = [{"job-name": job.manifest, **parts[0], **array}, *parts[1:]]
    header = "\n#SBATCH hetjob\n".join("\n".join(map(_directive, sorted(part.items()))) for part in parts)
    exports = (
        f"export {name}={_path(value)}" for name, value in (identity(attempt) | environment(job, attempt)).items()
    )
    secrets = [f"# From a private file: {', '.join(job.handling.secrets)}"] if job.handling.secrets else []
    sections = [f"#!/bin/bash\n{header}", "\n".join(["set -eo pipefail", *exports, *secrets])]
    sections += [work.prepare(job, attempt, layout), work.bare_launch(job, layout).rstrip("\n")]
    if script := job.work.script:
        lines = script.content.decode(errors="replace").splitlines()
        sections.append(
            "\n".join([f"# That script is {word(script.path)}, unchanged:", *(f"#| {each}" for each in lines)])
        )
    return "\n\n".join(filter(None, sections)) + "\n"


def _directive(option: tuple[str, str]) -> str:
    name, value = option
    return f"#SBATCH --{name}={shlex.quote(value)}" if value else f"#SBATCH --{name}"


def _path(value: str) -> str:
    """Offline, the home folder is known only as `~`, which must stay outside the quotes."""
    return f"~/{word(value[2:])}" if value.startswith("~/") else word(value)
