"""How a controller stands: when it last ran, at which commit, and whether it can be relied on."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypedDict

from reconciler.model.controller import Traces, folder_of
from reconciler.model.observation import Row, Survey
from reconciler.model.project import ClusterConfig
from reconciler.slurm import pending, states
from reconciler.views.amounts import duration
from reconciler.views.lines import Line

State = Literal["starting", "ok", "failing", "late", "dead"]

_SLACK = 60
"""Seconds that even an idle Slurm may take to start a job."""
_TIMED_OUT = 124

_FIXES = {
    "dead": "`reconciler controller install` starts it again.",
    "late": "Give it a partition or QOS that starts sooner, in `controller`, and install it again.",
    "failing": "`reconciler controller logs` says more.",
}


class ControllerStatus(TypedDict):
    cluster: str
    state: State
    reason: str
    fix: str
    repo: str
    ref: str
    every: int
    scrontab: bool
    last_run: int | None
    """When its last pass ended."""
    age: int | None
    """Seconds since then, by the cluster's clock."""
    commit: str | None
    tending: bool
    """Whether `commit` is the last good one, and not the branch's newest."""
    slurm_id: str | None
    next_run: int | None
    outdated: bool
    """`reconciler.yaml` gives it other resources than it was installed with."""


def controller_status(traces: Traces, survey: Survey, config: ClusterConfig) -> ControllerStatus:
    installation, last = traces.installation, traces.last
    jobs = [row for row in survey.rows if row.workdir == folder_of(survey.layout) and states.is_alive(row)]
    waiting = [row for row in jobs if states.phase(row.state) == "queued"]
    queued = min(waiting, key=lambda row: int(row.slurm_id), default=None)  # The others wait for it.
    state, reason = _judge(traces, jobs, queued, survey.now)
    return ControllerStatus(
        cluster=config.name,
        state=state,
        reason=reason,
        fix=_FIXES.get(state, ""),
        repo=installation.repo,
        ref=installation.ref,
        every=installation.every,
        scrontab=installation.scrontab,
        last_run=last.ended if last else None,
        age=max(survey.now - last.ended, 0) if last else None,
        commit=(last and last.commit) or None,
        tending=bool(last and last.tended),
        slurm_id=(queued or jobs[0]).slurm_id if jobs else None,
        next_run=(queued and queued.started) or None,
        outdated=installation.options != config.controller,
    )


def summary(status: ControllerStatus) -> str:
    ran = "it has made no pass yet" if status["age"] is None else f"last ran {duration(status['age'])} ago"
    at = f", {'tending' if status['tending'] else 'at'} commit {status['commit'][:10]}" if status["commit"] else ""
    return f"{status['state']}; {ran}{at}. {status['reason']}".rstrip()


def controller_lines(status: ControllerStatus) -> Iterator[Line]:
    yield Line(f"Controller on {status['cluster']}: {summary(status)}", "fault" if status["fix"] else "note")
    if status["fix"]:
        yield Line(f"  {status['fix']}", "note")
    if status["outdated"]:
        yield Line("  Its resources in reconciler.yaml have changed. Install it again to take them.", "warning")


def _judge(traces: Traces, jobs: Sequence[Row], queued: Row | None, now: int) -> tuple[State, str]:
    installation = traces.installation
    if not jobs:
        return "dead", "None of its jobs is in the queue, so merges and preemptions wait."
    silence, patience = now - max(traces.started, installation.installed), 2 * installation.every + _SLACK
    begun = next((row for row in jobs if states.phase(row.state) != "queued"), None)
    due = f"A pass is due every {duration(installation.every)}"
    if queued and not begun and (silence > patience or states.is_held(queued)):
        return "late", f"{due}, and job {queued.slurm_id} waits: {pending.explain(queued.reason)}."
    if begun and min(silence, now - (begun.started or now)) > patience + installation.time_limit:
        return "late", f"{due}, and job {begun.slurm_id} is still {begun.state}."
    if traces.exit_code is None and 0 < traces.started < now and not begun:
        return "failing", "Its last job was ended in the middle of a pass."
    if traces.exit_code == _TIMED_OUT:
        return "failing", "Its last pass ran out of time."
    if traces.exit_code:
        return "failing", f"Its last pass crashed, with exit code {traces.exit_code}."
    if traces.last and traces.last.trouble:
        return "failing", traces.last.trouble
    return "ok" if traces.last else "starting", ""
