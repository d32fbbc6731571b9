"""The variables that an attempt's work is given."""

import hashlib

from reconciler.model.attempt import Attempt
from reconciler.model.job import Job, variable_name
from reconciler.model.layout import output_path, state_folder, work_folder
from reconciler.model.schedule import occurrence_text
from reconciler.script import streams
from reconciler.script.given import input_variables

_NO_ARRAY = ["SLURM_ARRAY_JOB_ID", *(f"SLURM_ARRAY_TASK_{name}" for name in ("ID", "COUNT", "MIN", "MAX", "STEP"))]


def environment(job: Job, attempt: Attempt) -> dict[str, str]:
    """The variables that belong to a version of the work."""
    folder = work_folder(attempt)
    variables = {f"MATRIX_{variable_name(key)}": value for key, value in job.point.items()}
    if job.work.env:
        variables.update(job.work.env)
    variables["RECONCILER_FILES"] = files_folder(attempt) or folder
    variables["RECONCILER_STATE"] = state_folder(attempt)
    variables["RECONCILER_RUN_ID"] = run_id(attempt)
    if job.inputs:
        variables.update(input_variables(attempt, job))
    for name, path in job.work.outputs.items():
        variables[f"RECONCILER_OUTPUT_{variable_name(name)}"] = output_path(folder, path, attempt.task)
    return variables


def run_id(attempt: Attempt) -> str:
    """Two jobs can have one version, and so can two projects. A rename keeps the home, and so the id."""
    text = f"{attempt.base} {attempt.home} {attempt.task} {attempt.version}"
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


def identity(attempt: Attempt) -> dict[str, str]:
    return {
        "RECONCILER_JOB": attempt.job,
        "RECONCILER_ATTEMPT": str(attempt.number),
        "RECONCILER_COMMIT": attempt.commit,
        **({"RECONCILER_SCHEDULED": occurrence_text(attempt.scheduled)} if attempt.scheduled else {}),
    }


def of_the_array(job: Job, attempt: Attempt) -> list[str]:
    """Slurm describes the submission. An index belongs to its whole declared array, and a point to none."""
    if streams.is_point_in_array(attempt):
        return _NO_ARRAY
    if not job.indices:
        return []
    whole = {"ID": attempt.task} if attempt.pack_size else {}
    whole |= {"COUNT": len(job.indices), "MIN": job.indices[0], "MAX": job.indices[-1], "STEP": job.stride}
    return [f"SLURM_ARRAY_TASK_{name}={value}" for name, value in whole.items()]


def files_folder(attempt: Attempt) -> str:
    return f"{attempt.base}/files/{attempt.files}" if attempt.files else ""
