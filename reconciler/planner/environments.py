"""Which environments of `packages` a pass needs, which it must build, and what waits for those."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from reconciler.model.actions import Action, Submit
from reconciler.model.attempt import Attempt
from reconciler.model.job import Job
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Survey
from reconciler.model.packages import TIME_LIMIT, Build, Environment, digest_of, for_installers
from reconciler.model.project import Project
from reconciler.model.request import Request
from reconciler.planner import resources
from reconciler.planner.decisions import Decision
from reconciler.planner.status import Delay

_KILLS = 3
"""How many builds in a row may be killed before that counts as a failure."""
_FIRST_PAUSE, _LONGEST_PAUSE = 600, 24 * 3600

_State = Literal["to build", "building", "ready", "failed"]


def declared_by(job: Job) -> str:
    """The name of the job's environment, if it has one."""
    return job.packages.name_for(resources.in_force(job)) if job.packages else ""


def kept_from(last: Attempt, job: Job, version: str) -> str:
    """The environment of an attempt that goes on with the last one's work, whose `version` is declared.

    While the packages are the same, `build` and the kind of node are the manifest's, as other resources are.
    """
    is_same = job.packages and job.packages.digest == digest_of(last.packages) and last.version == version
    return declared_by(job) if is_same else last.packages


def in_question(jobs: Iterable[Job], ledger: Ledger) -> set[str]:
    """Every environment that a plan could need."""
    unfinished = {attempt.packages for attempt in ledger if not attempt.has_succeeded}
    return (unfinished | {declared_by(job) for job in jobs if job.packages}) - {""}


class Environments:
    def __init__(
        self,
        project: Project,
        cluster: str,
        ledger: Ledger,
        survey: Survey,
        request: Request,
        builds: Mapping[str, Build] | None,
    ) -> None:
        """Where nothing was looked at, `builds` is None, and those that attempts had are taken to be ready."""
        self._builds = {each.packages: Build("ready") for each in ledger} if builds is None else builds
        self._ledger, self._survey = ledger, survey
        # Jobs that share an environment may differ in their settings. Those of the first count, whichever are selected.
        self._first = {
            declared_by(job): job for job in reversed(project.jobs) if job.packages and job.cluster == cluster
        }
        self._states: dict[str, _State] = {}
        self._login_setup = config.login_setup if (config := project.config.clusters.get(cluster)) else ""
        self._is_ordered = request.mode == "retry" and cluster not in request.on_record

    def delay(self, decision: Decision) -> Delay | None:
        """A build that has yet to begin delays nothing here: the plan shows the submission, which starts it."""
        if not (name := _wanted_by(decision)):
            return None
        state, build = self._state(name, decision.situation.job), self._builds.get(name, Build())
        if state == "building":
            return Delay("waiting", "its packages are being built")
        if state == "failed":
            how = "failed" if build.state == "failed" else f"was killed {build.tries} times"
            return Delay("blocked", f"the build of its packages {how}; `reconciler retry` builds them again")
        return None

    def of_plan(self, decisions: Iterable[Decision], actions: Iterable[Action]) -> list[Environment]:
        submitted = {each.member: each.draft for each in actions if isinstance(each, Submit) and each.draft.packages}
        needing: dict[str, list[Decision]] = defaultdict(list)
        outdated: dict[str, list[Decision]] = defaultdict(list)
        for decision in decisions:
            job, attempt = decision.situation.job, decision.attempt
            if not ((job.packages or (attempt and attempt.packages)) and decision.is_in_reach):
                continue
            if name := self._needed_by(decision, submitted.get(decision.member)):
                needing[name].append(decision)
            if job.packages and attempt and job.packages.digest not in (digest_of(name), digest_of(attempt.packages)):
                outdated[declared_by(job)].append(decision)
        needed = [self._environment(name, users, is_needed=True) for name, users in needing.items()]
        others = (self._environment(name, users, is_needed=False) for name, users in outdated.items())
        return [*needed, *(each for each in others if each.name not in needing)]

    def _needed_by(self, decision: Decision, draft: Attempt | None) -> str:
        if draft:
            return draft.packages
        if decision.rule.submits:
            return _wanted_by(decision) if self.delay(decision) else ""
        stays_queued = decision.facts.state == "queued" and decision.rule.do != "cancel"
        return (
            decision.attempt.packages if decision.attempt and stays_queued and decision.facts.mode != "cancel" else ""
        )

    def _environment(self, name: str, users: list[Decision], is_needed: bool) -> Environment:
        job, build = self._first.get(name, users[0].situation.job), self._builds.get(name, Build())
        declared = job.packages if job.packages and job.packages.digest == digest_of(name) else None
        before = self._last_versions(users)
        return Environment(
            name=name,
            path=declared.path if declared else "",
            jobs=tuple(dict.fromkeys(each.member[0] for each in users)),
            built_for=job.name,
            state=self._state(name, job) if is_needed else "not needed",
            build=build,
            log=self._survey.layout.build_log(name, build.number) if build.state not in ("absent", "ready") else "",
            changes=resources.differences(before, declared.versions) if declared else (),
            settings=self._settings(job),
            options=resources.in_force(job),
            time_limit=_time_limit(job),
        )

    def _last_versions(self, users: Collection[Decision]) -> Mapping[str, str]:
        """Of the packages that these jobs last had or, for new ones, that others of their manifests had."""
        manifests = {each.situation.job.manifest for each in users}
        last = next((each.attempt for each in users if each.attempt), None)
        if last is None:
            related = (each for each in self._ledger if each.slurm_id and each.manifest in manifests)
            last = max(related, key=lambda each: each.created, default=None)
        return self._ledger.specs.get(digest_of(last.packages), {}) if last else {}

    def _state(self, name: str, job: Job) -> _State:
        build = self._builds.get(name, Build())
        if build.state in ("ready", "building"):
            return build.state
        if name not in self._states:
            is_due = build.state == "absent" or self._is_worth_another_try(build, self._first.get(name, job))
            self._states[name] = "to build" if is_due else "failed"
        return self._states[name]

    def _is_worth_another_try(self, build: Build, job: Job) -> bool:
        """An index may have been down, and nobody may be there to order a retry."""
        if (
            self._is_ordered
            or build.settings != self._settings(job)
            or (build.state == "killed" and build.tries < _KILLS)
        ):
            return True
        pause = min(_FIRST_PAUSE << 2 * min(max(build.tries - 1, 0), 8), _LONGEST_PAUSE)
        return self._survey.now >= build.since + pause

    def _settings(self, job: Job) -> str:
        """What a user would edit to mend a build, other than the packages."""
        variables = for_installers({**dict.fromkeys(job.handling.secrets, ""), **job.work.env}, job.packages)
        settings = [self._login_setup, variables, _time_limit(job)]
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _time_limit(job: Job) -> int:
    return job.packages.time_limit if job.packages else TIME_LIMIT


def _wanted_by(decision: Decision) -> str:
    """By the member's next attempt, which keeps the environment of the last wherever it keeps its files."""
    last = decision.situation.history.current
    if last and decision.rule.carry != "nothing" and not last.adopted:
        return kept_from(last, decision.situation.job, decision.version)
    return declared_by(decision.situation.job)
