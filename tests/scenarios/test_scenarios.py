"""Each YAML file here is one case for the planner.

`history` lists earlier passes: the `manifests` (and `files`) that each applied, any `order` that it was, and what was
`observed` next, by member. An observation has `squeue` and `sacct`, each a state or a row's fields, and the wrapper's
`record`. A job that is not mentioned is gone without trace, and the row of a pack is given with one of its points.
A pass that was `killed` made only its first write.
The top-level `manifests`, by default the last applied, are then planned.
`inputs` has the size and time of the files that a pass finds, and `gone` the members whose outputs it does not.
`builds` is the state of every environment's newest build, which is otherwise `ready`.
The cluster is `CAPACITY` in tests/support/paper.py.
`plan` and `bad_nodes` must hold exactly; `reruns`, `states`, `reasons`, `outdated`, `warning`, `look_again` and
`next` are checked where given. `warning: none` holds that there is none. `scancel` lists the members whose Slurm
job is ended, and not only their place in a pack.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import yaml

from reconciler.model.attempt import member_name
from reconciler.model.layout import work_folder
from reconciler.model.observation import Record, Restart, Row
from reconciler.model.packages import Build
from reconciler.model.submission import Receipt
from reconciler.submission import batches, cancellations, record
from tests.support.paper import LAYOUT, Paper, project_of, request_for

HERE = Path(__file__).parent
GIVEN = {"history", "manifests", "files", "config", "later", "order", "only", "inputs", "gone", "remake", "builds"}
EXPECTED = {"plan", "states", "reasons", "outdated", "warning", "next", "look_again", "reruns", "bad_nodes", "scancel"}


@pytest.mark.parametrize("path", sorted(HERE.rglob("*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_scenario(path):
    case = yaml.safe_load(path.read_text())
    assert case.keys() <= GIVEN | EXPECTED
    paper, seen, stage = Paper(), ([], {}, []), {}
    for then in case.get("history", []):
        stage |= then
        planned = paper.plan(project(stage, case), *seen, request(then), **files(stage, then))
        if then.get("killed"):
            paper.begin(planned)
        else:
            carry_out(paper, planned, then.get("receipt", "accepted"))
        paper.now += 10
        seen = observations(paper, then.get("observed", {}))

    paper.now += case.get("later", 0)
    plan_now = partial(paper.plan, project(stage | case, case), *seen, request(case), **files(stage | case, case))
    planned = plan_now()
    if planned.environments:
        build = Build(case.get("builds", "ready"), number=1, tries=1, since=paper.now)
        planned = plan_now(builds={each.name: build._replace(settings=each.settings) for each in planned.environments})
    actions = {member_name(action.member): action for action in planned.actions}
    statuses = {member_name(status.member): status for status in planned.statuses}
    assert {name: action.verb for name, action in actions.items()} == case["plan"]
    assert {name: statuses[name].state for name in case.get("states", {})} == case.get("states", {})
    for name, words in case.get("reasons", {}).items():
        assert words in (actions.get(name) or statuses[name]).reason
    if "reruns" in case:
        assert [name for name, action in actions.items() if getattr(action, "rerun", False)] == case["reruns"]
    if case.get("warning") == "none":
        assert not planned.warnings
    elif "warning" in case:
        assert [case["warning"] in warning for warning in planned.warnings] == [True]
    assert planned.look_again == case.get("look_again", planned.look_again)
    assert [node.name for node in planned.bad_nodes] == case.get("bad_nodes", [])
    if "scancel" in case:
        ended = cancellations.for_slurm(record.due_endings(planned.actions, planned.current), planned, ())
        assert [member_name(each.attempt.member) for each in ended] == case["scancel"]
    if "outdated" in case:
        assert [name for name, status in statuses.items() if status.outdated] == case["outdated"]
    for name, wanted in case.get("next", {}).items():
        draft, last = actions[name].draft, paper.ledger.attempts[actions[name].member][-1]
        found = {
            "number": draft.number,
            "options": draft.options,
            "held": draft.held,
            "fresh": draft.fresh,
            "resumes": [each.number for each in paper.ledger if work_folder(each) == draft.resumes],
            "avoids": draft.avoids,
            "same_environment": draft.packages == last.packages,
            "same": [field for field in ("token", "version", "files") if getattr(draft, field) == getattr(last, field)],
        }
        assert {key: found[key] for key in wanted} == wanted


def request(stage):
    return replace(request_for(stage.get("order", "reconcile"), stage.get("only", ())), remake="remake" in stage)


def files(so_far, stage):
    return {
        "inputs": so_far.get("inputs", {}),
        "gone": {(name, None): "its output is gone" for name in stage.get("gone", ())},
    }


def project(stage, case):
    return project_of(stage["manifests"], stage.get("files"), **case.get("config", {}))


def carry_out(paper, planned, answer):
    planned = paper.begin(planned)
    current = dict(planned.current)
    for wave in batches.waves(planned.submissions):
        for batch in batches.batches(wave, planned, current)[0]:
            receipt = Receipt(answer, next(paper.ids), message="no")
            current |= {each.member: record.acknowledge(each, receipt, len(batch.attempts)) for each in batch.attempts}
    sent = [current[submit.member] for submit in planned.submissions]
    sent += [update.updated for update in planned.updates if update.updated and update.updated.avoids]
    paper.amend([*sent, *record.stops(record.due_endings(planned.actions, current))])


def observations(paper, observed):
    rows, records, accounting = [], {}, []
    attempts = {member_name(member): history for member, history in paper.ledger.attempts.items()}
    for name, what in observed.items():
        name, _, number = name.partition("#")
        attempt = attempts[name][int(number or 0) - 1]
        slurm_id = attempt.slurm_id or "7"

        def row(fields, attempt=attempt, slurm_id=slurm_id):
            fields = {"state": fields} if isinstance(fields, str) else fields
            ran = {} if fields["state"] == "PENDING" else {"nodes": "n1", "started": paper.now - 5, "ended": paper.now}
            own = {"slurm_id": slurm_id, "slot": attempt.slurm_slot, "workdir": LAYOUT.attempt_folder(attempt.token)}
            return Row(**own | ran | fields)

        what = {"squeue": what} if isinstance(what, str) else what
        for source, found in (("squeue", rows), ("sacct", accounting)):
            given = what.get(source, [])
            found += map(row, given if isinstance(given, list) else [given])
        if "record" in what:
            ran = {"started": paper.now - 5, "ended": paper.now}
            restarts = (Restart(**ran | each) for each in what["record"])
            records[attempt.ticket] = Record(what.get("claimant", slurm_id), tuple(restarts))
    return rows, records, accounting
