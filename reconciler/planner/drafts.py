"""What goes on record about a job's next attempt, and how that differs from the last."""

import hashlib
import json
from collections.abc import Mapping

from reconciler.model.job import Job, Options
from reconciler.model.layout import home_of
from reconciler.model.ledger import Attempt, Ledger, ticket_text
from reconciler.model.observation import Survey
from reconciler.model.plan import Change
from reconciler.model.project import Checkout
from reconciler.planner.lifecycle import Case, Ruling, spent, streak
from reconciler.slurm.submit import THROTTLE


def options_of(job: Job) -> Options:
    """All that counts as the job's resources, in one mapping. Those of a component are spelled `1/nodes`."""
    if not (job.throttle or job.work.components):
        return job.options
    options = dict(job.options)
    if job.throttle:
        options[THROTTLE] = str(job.throttle)
    for position, component in enumerate(job.work.components):
        options |= {f"{position}/{name}": value for name, value in component.options.items()}
    return options


class Drafts:
    def __init__(self, survey: Survey, checkout: Checkout, ledger: Ledger) -> None:
        self._survey = survey
        self._checkout = checkout
        self.specs = dict(ledger.specs)
        self._homes = {job: history[-1].home for (job, _), history in ledger.attempts.items()}
        self._taken = set(self._homes.values())
        self._keys: dict[int, str] = {}

    def make(self, case: Case, task: int | None, ruling: Ruling, history: tuple[Attempt, ...]) -> Attempt:
        """It has no token yet: those are drawn when the plan is carried out."""
        job, layout, last = case.job, self._survey.layout, case.current
        draft = Attempt(
            job=job.name,
            task=task,
            token="",
            number=max((each.number for each in history if each.slurm_id or not each.is_void), default=0) + 1,
            manifest=job.manifest,
            version=case.version,
            fingerprint=job.fingerprint,
            revision=job.work.revision,
            spec=self._spec(job),
            files=job.files.digest,
            options=case.options,
            commit=self._checkout.commit,
            clean=self._checkout.clean,
            created=self._survey.now,
            why=ruling.why,
            base=layout.base,
            home=history[-1].home if history else self._home(job.name),
            workdir=layout.absolute(job.work.workdir) if job.work.workdir else "",
            protect=job.handling.protect,
        )
        if last is None or ruling.carry == "nothing":
            return draft
        if not last.adopted:
            draft = draft._replace(files=last.files, base=last.base)
        if last.version != case.version:
            draft = draft._replace(
                version=last.version,
                fingerprint=last.fingerprint,
                revision=last.revision,
                spec=last.spec,
                workdir=last.workdir,
                replays=last.replays or ticket_text(last.ticket),
            )
        if draft.replays or draft.files != job.files.digest:
            draft = draft._replace(commit=last.commit, clean=last.clean)
        return draft._replace(spent=dict(spent(last)), streak=streak(last)) if ruling.carry == "both" else draft

    def changes(self, before: Attempt | None, after: Attempt) -> tuple[Change, ...]:
        if before is None:
            return ()
        changes = differences(before.options, after.options)
        if before.files != after.files:
            changes = (Change("content of files", before.files[:8] or None, after.files[:8] or None), *changes)
        if before.fingerprint != after.fingerprint and before.spec in self.specs:
            changes = (*differences(self.specs[before.spec], self.specs[after.spec]), *changes)
        return changes

    def _home(self, name: str) -> str:
        """A renamed job keeps its home, and a new one under its old name must not find its checkpoints there."""
        if name in self._homes:
            return self._homes[name]
        while (home := home_of(name)) in self._taken:
            name += "~"
        return home

    def _spec(self, job: Job) -> str:
        if id(job.fields) not in self._keys:
            key = hashlib.sha256(json.dumps(dict(job.fields), sort_keys=True).encode()).hexdigest()[:16]
            self._keys[id(job.fields)] = key
            self.specs[key] = job.fields
        return self._keys[id(job.fields)]


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[Change, ...]:
    if before == after:
        return ()
    names = sorted(before.keys() | after.keys())
    return tuple(
        Change(name, before.get(name), after.get(name)) for name in names if before.get(name) != after.get(name)
    )


def same_submission(one: Attempt, other: Attempt) -> bool:
    return (one.version, one.files, one.options) == (other.version, other.files, other.options)
