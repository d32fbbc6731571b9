"""What a release stored still opens, and an upgrade reruns nothing. The folders are never edited: add one instead."""

import json
import shutil
from pathlib import Path

import pytest

from reconciler.model import codec
from reconciler.model.attempt import ticket_text
from reconciler.model.request import Selection
from reconciler.script import records
from reconciler.views.plan_document import plan_document
from reconciler.workspace.project import load_project
from tests.support.paper import Paper

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(path.name for path in HERE.glob("[0-9]*")))
def stored(request, tmp_path):
    return Path(shutil.copytree(HERE / request.param, tmp_path / "project"))


def test_the_ledger_and_its_archive_open_whole(stored):
    data = (stored / "ledger").read_bytes()
    ledger = codec.decode(data)
    fields = {}
    for line, attempt in zip(data.splitlines()[1:-1], ledger, strict=True):
        fields |= json.loads(line)
        assert json.loads(json.dumps({name: getattr(attempt, name) for name in fields}, default=dict)) == fields
    assert codec.decode_archive([(stored / "archive.gz").read_bytes()]).attempts == ledger.attempts


def test_nothing_runs_again_and_the_saved_plan_still_applies(stored):
    paper, project = Paper(), load_project(stored).project
    paper.ledger = codec.decode((stored / "ledger").read_bytes())
    paper.now = paper.ledger.written + 86_400
    found = records.parse((stored / "records").read_text())
    on_record = {attempt.ticket: found[ticket_text(attempt.ticket)] for attempt in paper.ledger}
    stamps = (stamp.rpartition(" ") for attempt in paper.ledger for stamp in attempt.inputs.values())
    plan = paper.plan(project, [], on_record, inputs={path: size_and_time for size_and_time, _, path in stamps})

    saved, now = json.loads((stored / "plan.json").read_text()), plan_document(project, [plan], Selection())
    coming = {action["job"]: action["digest"] for action in saved["actions"]}
    assert {action["job"]: action["digest"] for action in now["actions"]} == coming
    states = {(status.job.manifest, status.state) for status in plan.statuses if status.job.name not in coming}
    assert {each for each in states if each[1] != "succeeded"} == {("flaky", "failed")}
    assert coming.keys() - {"recurring"} == {"planned"}
    assert not any(status.outdated for status in plan.statuses)
    assert saved.keys() <= now.keys()
    assert saved["actions"][0].keys() <= now["actions"][0].keys()
