"""Whatever Slurm or a record says, its parser gives the truth or says that it cannot."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from reconciler.errors import Temporary
from reconciler.model import codec
from reconciler.model.attempt import Attempt
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Survey
from reconciler.observation import evidence
from reconciler.script import records
from reconciler.slurm import dependency, pending, queries, site, states, submit
from tests.support.fuzz import damaged, fuzz, text

MARK = "|5f3a9c01|"
TOKEN = "0123456789abcdef"
LAYOUT = Layout("/r/p/main", "/r/p/main")
FOLDER = LAYOUT.attempt_folder(TOKEN)
HEADER = MARK.join(["JOBID", "STATE", *["X"] * 12, "\n"])

SOUND_IDS = {"7": 1, "7_2": 1, "7_[1-3%2]": 3, "7+0": 1, "7+1": 0, "8": 1}
"""With the number of rows that each stands for."""

job_ids = st.sampled_from([*SOUND_IDS, "7_[3-1]", "7_[0-9:0]", "7_[1,"]) | text
slurm_states = st.sampled_from([*states.OUTCOMES, "PENDING", "RUNNING", "CANCELLED by 0", "NEW+"]) | text


def line(*fields):
    return MARK.join([*fields, "\n"])


def queue_line(job, state, workdir, name, other="0"):
    return line(job, state, workdir, name, *[other] * 10)


def settle(rows=(), accounting=(), record=None):
    """What a parser accepts must also get through the planner's reading of it, and into the ledger."""
    ledger = Ledger().put([Attempt("a", None, TOKEN, slurm_id="7")])
    found = Evidence({(TOKEN, None): record} if record else {}, accounting)
    ledger = evidence.settle(ledger, Survey(1000, "me", LAYOUT, rows), found).ledger
    assert codec.decode(codec.encode(ledger)) == ledger
    [attempt] = ledger
    return attempt


@fuzz
@given(st.lists(st.tuples(text, text), max_size=4), text)
@example([("/tmp", f"x\n9|RUNNING|{FOLDER}|")], "12 nodes")
def test_no_name_or_banner_forges_or_hides_a_row(jobs, banner):
    reply = f"{banner}\n{HEADER}" + "".join(queue_line(str(n), "RUNNING", *job) for n, job in enumerate(jobs))
    rows = queries.parse_queue(reply, MARK)
    assert [(row.slurm_id, row.workdir, row.name) for row in rows] == [(str(n), *job) for n, job in enumerate(jobs)]


def test_a_queue_that_is_cut_within_a_row_is_unreadable():
    reply = HEADER + queue_line("7", "RUNNING", FOLDER, "two\nlines")
    for size in set(range(len(reply))) - {len(HEADER)}:
        with pytest.raises(Temporary):
            queries.parse_queue(reply[:size], MARK)


@st.composite
def replies(draw, write, other_fields):
    """A reply, and how many rows it must give, or None if it may be refused."""
    row = st.tuples(job_ids, slurm_states, st.just(FOLDER) | text, *[text] * other_fields)
    rows = draw(st.lists(row, max_size=3))
    reply = write(rows)
    if draw(st.booleans()):
        return draw(damaged(reply.encode())).decode(errors="replace"), None
    if all(job in SOUND_IDS for job, *_ in rows):
        return reply, sum(SOUND_IDS[job] for job, *_ in rows)
    return reply, None


def parsed(parse, reply, count):
    try:
        rows = parse(reply, MARK)
    except Temporary:
        assert count is None, "a sound reply was refused"
        return []
    assert count in (None, len(rows))
    assert all(row.slurm_id.isascii() and row.slurm_id.isdigit() for row in rows)
    return rows


def queue_reply(rows):
    return HEADER + "".join(queue_line(*row) for row in rows)


def accounting_reply(rows):
    return "".join(line(*row) for row in rows)


@fuzz
@given(replies(queue_reply, 2))
@example((queue_reply([("7_[1-3%2]", "PENDING", FOLDER, "a")]), 3))
@example((queue_reply([("٣", "RUNNING", FOLDER, "a")]), None))
def test_any_reply_of_squeue(case):
    rows = parsed(queries.parse_queue, *case)
    for row in rows:
        assert pending.explain(row.reason)
        dependency.read(row.dependency)
    settle(rows)


@fuzz
@given(replies(accounting_reply, 5))
@example((line("7", "COMPLETED", FOLDER, "a", "0:0", "1", "2", "n1"), 1))
@example((line("7", "COMPLETED", "/elsewhere", "a", "0:0", "1", "2", "n1"), 1))
@example((line("7", "TIMEOUT", FOLDER, "a", "0:0", "1", "2", "n1"), 1))
def test_any_reply_of_sacct(case):
    rows = parsed(queries.parse_accounting, *case)
    could_succeed = any(row.state in ("COMPLETED", "FAILED") and TOKEN in row.workdir for row in rows)
    assert settle(accounting=rows).outcome != "succeeded" or could_succeed


@fuzz
@given(text, text, st.sampled_from(["4242", "4242;far", "Submitted batch job 4242"]), st.integers(0, 255))
def test_no_banner_passes_for_the_id_of_sbatch(before, after, answer, status):
    receipt = submit.parse_receipt(status, f"{before}\n{answer}\n{after}")
    assert (receipt.answer, receipt.slurm_id) in {("accepted", "4242"), ("unknown", "")}
    assert receipt.answer == "unknown" or status == 0


@fuzz
@given(text)
def test_any_configuration(value):
    assert site.parse_array_limit(f"MaxArraySize = {value}\nSchedulerParameters = max_array_tasks={value}") > 0


RECORD = (
    f"@ {TOKEN}/0 7\n"
    "start restart=0 time=100 id=7 host=n1 nodes=n1 .\n"
    "end restart=0 time=150 verdict=requeued code=143 missing= state=COMPLETING reason= preempted=149 requeued= .\n"
    "start restart=1 time=200 id=7 host=n2 nodes=n2 .\n"
    "end restart=1 time=250 verdict=failed code=17 missing= state=RUNNING reason=None preempted= requeued= .\n"
)


def test_a_record_that_is_cut_gives_no_verdict():
    for size in range(RECORD.index("\n"), len(RECORD) - 1):
        [record] = records.parse(f"{RECORD[:size]}\n@end\n").values()
        assert settle(record=record).outcome == "unknown"
        with pytest.raises(Temporary):
            records.parse(RECORD[:size])
    [record] = records.parse(f"{RECORD}@end\n").values()
    assert (settle(record=record).outcome, settle(record=record).exit_code) == ("failed", 17)


@fuzz
@given(damaged(RECORD.encode()) | text.map(lambda noise: RECORD.replace("17", noise).replace("250", noise).encode()))
@example(RECORD.replace("code=17", "code=").encode())
@example(RECORD.replace("verdict=failed", "verdict=").encode())
def test_no_damage_to_a_record_makes_a_success(data):
    found = records.parse(data.decode(errors="replace") + "\n@end\n")
    assert "succeeded" not in [settle(record=record).outcome for record in found.values()]
