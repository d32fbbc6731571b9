"""What `doctor` makes of what it found. A fault stops jobs from running; a warning only limits what we can do."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypedDict

from reconciler.model.project import Project
from reconciler.slurm.site import Folder, Limit
from reconciler.views.amounts import size
from reconciler.views.grouping import grouped
from reconciler.views.lines import Line, count
from reconciler.views.plan_document import PlanDocument

Status = Literal["ok", "warning", "fault", "unknown"]

_OLDEST, _OLDEST_TESTED = (20, 11), (22, 5)
_LITTLE_ROOM = 100 << 20
_INDENT = " " * 16
_MARKS: Mapping[Status, str] = {"ok": "✓", "warning": "!", "fault": "✗", "unknown": "?"}


class Finding(NamedTuple):
    check: str
    status: Status
    message: str
    fix: str = ""


class Check(TypedDict):
    cluster: str | None
    check: str
    status: Status
    message: str
    fix: str


class DoctorDocument(TypedDict):
    version: int
    ok: bool
    checks: list[Check]


def doctor_document(findings: Sequence[tuple[str | None, Finding]]) -> DoctorDocument:
    checks = [Check(cluster=at, check=f.check, status=f.status, message=f.message, fix=f.fix) for at, f in findings]
    return DoctorDocument(version=1, ok=all(each["status"] != "fault" for each in checks), checks=checks)


def doctor_text(document: DoctorDocument) -> Iterator[Line]:
    cluster = None
    for each in document["checks"]:
        if each["cluster"] != cluster:
            cluster = each["cluster"]
            yield Line(f"Cluster {cluster}", "summary")
        yield from _check_lines(each)
    faults = sum(each["status"] == "fault" for each in document["checks"])
    yield Line(f"{count(faults, 'fault')}." if faults else "No faults.", "summary")


def _check_lines(check: Check) -> Iterator[Line]:
    first, *rest = check["message"].split("\n")
    kind = {"ok": "", "unknown": "note"}.get(check["status"], check["status"])
    yield Line(f"  {_MARKS[check['status']]} {check['check']:<11} {first}", kind)
    yield from (Line(_INDENT + text, kind) for text in rest)
    if check["fix"]:
        yield from (Line(_INDENT + text) for text in f"Fix: {check['fix']}".splitlines())


def config(project: Project) -> Finding:
    valid = f"valid, with {count(len(project.jobs), 'job')}"
    return Finding("config", "warning" if project.warnings else "ok", "\n".join([valid, *map(str, project.warnings)]))


def secrets(missing: Sequence[str]) -> Finding:
    fix = "Export each where reconciler runs. Until then, the jobs that name it wait."
    return Finding("secrets", "warning", f"not set: {', '.join(missing)}", fix)


def commands(missing: Sequence[str]) -> Finding:
    fix = "Set `host` to a login node, or `login_setup` to what puts them on the PATH, such as `module load slurm`."
    return Finding("slurm", "fault", f"not found: {', '.join(missing)}", fix)


def version(text: str) -> Finding:
    if not (found := re.match(r"([0-9]+)\.([0-9]+)", text)):
        return Finding("slurm", "unknown", "slurmctld answers, but does not say its version")
    if (release := (int(found[1]), int(found[2]))) < _OLDEST:
        fix = "Ask the site for 20.11 or later: we rely on `squeue --me` and `srun --overlap`."
        return Finding("slurm", "fault", f"version {text} is too old", fix)
    if release < _OLDEST_TESTED:
        return Finding("slurm", "warning", f"version {text} is older than any tested", "Try a small job first.")
    return Finding("slurm", "ok", f"version {text}, and slurmctld answers")


def accounting(settings: Mapping[str, str], trouble: str) -> Finding:
    if not trouble:
        return Finding("accounting", "ok", "sacct answers")
    off = settings.get("AccountingStorageType", "").endswith(("none", "(null)"))
    return Finding(
        "accounting",
        "warning",
        "the site keeps none" if off else f"sacct fails: {trouble}",
        "Jobs record their own ends, so little is lost. One that was adopted, or whose node died, ends as `unknown`\n"
        f"unless a pass runs within {settings.get('MinJobAge', 'MinJobAge')}: leave `reconcile --watch` running.",
    )


def preemption(settings: Mapping[str, str], partitions: Mapping[str, str]) -> Finding:
    kind = settings.get("PreemptType", "").removeprefix("preempt/")
    if kind in ("", "none", "(null)") or settings.get("PreemptMode") == "OFF":
        return Finding("preemption", "ok", "off")
    modes = grouped(partitions, lambda name: partitions[name])
    lines = [f"by {kind}: " + "; ".join(f"{mode} in {', '.join(names)}" for mode, names in modes.items())]
    if kind == "qos":
        lines.append("A QOS may set a mode of its own.")
    if any("CANCEL" in mode for mode in modes) or settings.get("JobRequeue") == "0":
        lines.append("A job that Slurm does not requeue comes back at the next pass; `checkpoint` lets it save first.")
    return Finding("preemption", "ok", "\n".join(lines))


def limits(settings: Mapping[str, str], found: Sequence[Limit] | None, members: int, cap: int | None) -> Finding:
    """`members` is how many the project declares, and `cap` its `limits.max_active`."""
    enforced = settings.get("AccountingStorageEnforce", "none")
    if found is None:
        return Finding("limits", "ok", "none") if enforced == "none" else Finding("limits", "unknown", "sacctmgr fails")
    if not found and "associations" in enforced:
        return Finding("limits", "fault", "you have no account, so Slurm refuses your jobs", "Ask the site for one.")
    message = "\n".join(f"{each.holder}: {each.words}" for each in found if each.words) or "none"
    least = _least_submit_limit(found)
    if least is not None and least < min(members, cap or members):
        fix = f"Jobs over the limit wait for a later pass. `limits: {{max_active: {least}}}` spares Slurm the asking."
        return Finding("limits", "warning", message, fix)
    return Finding("limits", "ok", message)


def _least_submit_limit(found: Sequence[Limit]) -> int | None:
    return min((each.submitted for each in found if each.submitted is not None), default=None)


def folder(key: str, found: Folder) -> Finding:
    elsewhere = f"Set `{key}` to a folder of yours on a file system that the compute nodes share"
    if found.lacks_links:
        return Finding(key, "fault", f"{found.path} has no hard links: {found.trouble}", f"{elsewhere}, with links.")
    if found.trouble:
        full = "space" in found.trouble or "quota" in found.trouble
        fix = "Free some space; `reconciler gc` lists what can go." if full else f"{elsewhere}."
        return Finding(key, "fault", f"{found.path} is not writable: {found.trouble}", fix)
    message = f"{found.path} is writable, with {size(found.free)} free"
    if found.file_system in ("tmpfs", "ramfs"):
        return Finding(key, "warning", f"{message}, but it is in this node's memory", f"{elsewhere}.")
    if found.free < _LITTLE_ROOM:
        return Finding(key, "warning", message, "Free some space; `reconciler gc` lists what can go.")
    return Finding(key, "ok", message)


def jobs(plan: PlanDocument) -> Finding:
    """Of a plan that Slurm was asked about."""
    faults = [f"{each['job']}: {fault}" for each in plan["actions"] if (fault := each.get("check", {}).get("fault"))]
    if faults:
        fix = "Correct their resources. `reconciler plan --check` lists them all."
        return Finding("jobs", "fault", "\n".join(faults[:5]), fix)
    if plan["refusals"]:
        return Finding("jobs", "warning", f"a pass would be refused: {plan['refusals'][0]}")
    return Finding("jobs", "ok", f"no objection to the next pass, which has {len(plan['actions']):,} to act on")
