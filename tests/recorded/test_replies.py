"""Every parser, on what each release of Slurm really said about the scene in record.py."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from reconciler.slurm import dependency, forecast, queries, site
from reconciler.slurm.rest import jobs, replies
from tests.recorded.record import MARK, SCATTERED

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/commands.json"))
APIS = sorted(f"{path.parent.name}/{path.stem}" for path in HERE.glob("*/v*.json"))

STATES = {
    ("preempted", "PREEMPTED"): 1,
    ("completed", "COMPLETED"): 1,
    ("failed", "FAILED"): 1,
    ("killed", "FAILED"): 1,
    ("cancelled", "CANCELLED"): 1,
    ("running", "RUNNING"): 1,
    ("dependent", "PENDING"): 1,
    ("throttled", "RUNNING"): 1,
    ("throttled", "PENDING"): 2,
    ("scattered", "PENDING"): len(SCATTERED),
    ("two\nlines|", "PENDING"): 1,
    ("heterogeneous", "PENDING"): 1,
}


def said(release, name):
    return json.loads((HERE / release / "commands.json").read_text())[name]


def reply(api, name):
    recorded = json.loads((HERE / f"{api}.json").read_text()).get(name)
    return recorded and replies.read(recorded["status"], json.dumps(recorded["body"]))


def queue(release):
    return queries.parse_queue(said(release, "squeue")["text"], MARK)


def accounting(release):
    return queries.parse_accounting(said(release, "sacct")["text"], MARK)


def test_three_generations_are_on_record():
    assert RELEASES == ["22.05", "24.11", "26.05"]


@pytest.mark.parametrize("release", RELEASES)
def test_the_recorded_commands_are_todays(release):
    assert said(release, "squeue")["command"][1:] == queries.queue_arguments(MARK), "run `make record`"
    assert said(release, "sacct")["command"][1:] == queries.accounting_arguments(MARK), "run `make record`"


@pytest.mark.parametrize("release", RELEASES)
def test_squeue_and_sacct_tell_the_same(release):
    for rows in (queue(release), accounting(release)):
        assert {(row.name, row.state) for row in rows} >= {pair for pair in STATES if pair[1] != "PENDING"}
        named = {row.name: row for row in rows}
        assert [named[name].exit_code for name in ("completed", "failed", "killed")] == [0, 7, 137]
        assert sorted(row.slot for row in rows if row.name == "scattered") == SCATTERED
        assert {row.workdir for row in rows} == {"/tmp"}


@pytest.mark.parametrize("release", RELEASES)
def test_the_queue_and_the_settings(release):
    assert Counter((row.name, row.state) for row in queue(release)) == STATES
    named = {row.name: row for row in queue(release)}
    assert {name for name, row in named.items() if row.preempted} == {"preempted"}
    assert dependency.read(named["dependent"].dependency) == {("afterok", named["running"].slurm_id, None): False}
    assert site.parse_array_limit(said(release, "config")["text"]) == 1001
    assert forecast.parse_partitions(said(release, "partitions")["text"])["batch"][:3] == (True, 7 * 86_400, None)


@pytest.mark.parametrize("api", APIS)
def test_rest_shows_the_queue_that_squeue_shows(api):
    entries = jobs.parse_queue(reply(api, "jobs").body, "news", re.compile("/attempts/"))
    [cut] = [entry for entry in entries if entry.cut]
    if tasks := reply(api, "tasks"):
        slots = jobs.parse_task_states(tasks.body)
    else:
        slots = [row.slot for row in jobs.parse_accounting(reply(api, "accounting").body) if row.name == "scattered"]
    entries[entries.index(cut)] = jobs.mended(cut, slots, entries)

    def comparable(rows):
        """Slurm's guess of when a queued job will start moves."""
        return Counter(row._replace(started=0, ended=0) if row.state == "PENDING" else row for row in rows)

    assert comparable(row for entry in entries for row in entry.rows()) == comparable(queue(api[:5]))


@pytest.mark.parametrize("api", APIS)
def test_rest_shows_the_accounting_that_sacct_shows(api):
    rows = jobs.parse_accounting(reply(api, "accounting").body)
    assert {row.name: row.cancelled_by for row in rows if row.cancelled_by and row.name != "preempted"} == {
        "cancelled": "news"
    }
    expected = accounting(api[:5])
    if api == "22.05/v0.0.38":  # It gives 0 for any exit code.
        expected = [row._replace(exit_code=None) if row.name == "failed" else row for row in expected]

    def started(rows):
        return Counter(row._replace(cancelled_by="") for row in rows if row.nodes)

    assert started(rows) == started(expected)


@pytest.mark.parametrize("api", APIS)
def test_rest_errors_and_receipts(api):
    assert "{}.{:02}".format(*replies.release(reply(api, "jobs"))) == api[:5]
    assert reply(api, "expired").errors and reply(api, "expired").body["jobs"] == []
    assert not reply(api, "nothing accounted").errors
    assert replies.receipt(reply(api, "held")).answer == "accepted"
    refusal = replies.receipt(reply(api, "refused"))
    assert refusal.answer == "refused" and "Invalid partition" in refusal.message
    assert jobs.parse_partitions(reply(api, "partitions").body)["batch"][1:3] == (7 * 86_400, None)
    if api.endswith("45"):
        assert jobs.parse_array_limit(reply(api, "conf").body) == 1001
