"""What `doctor --trial` makes of its job."""

import re
from collections.abc import Iterator, Mapping

from reconciler.model.layout import Layout
from reconciler.model.observation import Row
from reconciler.slurm import pending, states
from reconciler.slurm.site import Trial
from reconciler.views.checks import Finding

_FOLDER_TROUBLE = {71: "absent", 72: "it is read-only there, or full"}
"""By the job's exit code, when it has nowhere to leave a report."""


def trial_findings(trial: Trial, layout: Layout) -> Iterator[Finding]:
    row, report = trial.row, trial.report
    if row is None:
        fix = "It takes the account, partition and QOS of the cluster's first job. Set those that the site needs."
        yield Finding("trial", "fault", f"Slurm did not take the job: {trial.refusal}", fix)
    elif states.phase(row.state) == "queued":
        fix = "Try again with a longer --trial-wait, or when the partition is less busy."
        yield Finding("trial", "unknown", f"job {row.slurm_id} did not start: {pending.explain(row.reason)}", fix)
    elif row.exit_code in _FOLDER_TROUBLE:
        yield _ran(row)
        yield _folder("root", layout.root, _FOLDER_TROUBLE[row.exit_code])
    elif "ready.shell" not in report:
        message = f"job {row.slurm_id} ended {row.state} on {row.nodes} before its checks did ({row.reason})"
        yield Finding("trial", "fault", message, "See whether `sbatch --wrap=true` works, and tell the site if not.")
    else:
        yield _ran(row)
        yield _folder("root", layout.root, report["root"])
        if "work_root" in report:
            yield _folder("work_root", layout.base, report["work_root"])
        yield from _bash(report["bash"])
        yield _slurm(report)
        yield _signals(report)


def _ran(row: Row) -> Finding:
    return Finding("trial", "ok", f"job {row.slurm_id} ran on {row.nodes}")


def _folder(key: str, path: str, trouble: str) -> Finding:
    if trouble == "ok":
        return Finding("node files", "ok", f"the node can write {key}")
    cannot = f"does not see {path}" if trouble == "absent" else f"cannot write {path}: {trouble}"
    fix = f"Set `{key}` to a folder on the site's scratch or project file system, which the nodes share."
    return Finding("node files", "fault", f"the node {cannot}", fix)


def _bash(version: str) -> Iterator[Finding]:
    if tuple(map(int, re.findall(r"[0-9]+", version)[:2])) < (4, 4):
        yield Finding("node bash", "fault", f"/bin/bash is {version} on the node", "Jobs need 4.4 or later.")


def _slurm(report: Mapping[str, str]) -> Finding:
    if report["controller"] != "ok":
        fix = "Jobs still run. One with `checkpoint` cannot requeue itself, and comes back at the next pass."
        return Finding("node slurm", "warning", f"the node cannot ask slurmctld: {report['controller']}", fix)
    if report["step"] != "ok":
        fix = "Jobs that use `srun` or `components` fail, and a grace time goes unnoticed."
        return Finding("node slurm", "warning", f"srun fails on the node: {report['step']}", fix)
    return Finding("node slurm", "ok", "the node reaches slurmctld, and starts steps")


def _signals(report: Mapping[str, str]) -> Finding:
    if "term.shell" not in report:
        fix = "A job may get no time to save when it is cancelled or preempted. Ask the site about KillWait."
        return Finding("signals", "warning", "the job was ended with no TERM that it could act on", fix)
    if "term.child" in report:
        return Finding("signals", "ok", "Slurm sends TERM to every process of a job")
    return Finding("signals", "ok", "Slurm sends TERM to the batch script alone, and only KILL to what that starts")
