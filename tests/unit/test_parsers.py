"""Whatever Slurm, a record or the ledger holds, a parser gives the truth or says that it cannot.

`make fuzz` runs these with many more examples, and new ones each time.
"""

import gzip
import hashlib
import json
import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from reconciler.errors import Permanent, Temporary
from reconciler.model import codec
from reconciler.model.layout import Layout
from reconciler.model.ledger import Attempt, Ledger, Run
from reconciler.model.observation import Evidence, Survey
from reconciler.observation import evidence
from reconciler.planner import lifecycle
from reconciler.script import records
from reconciler.slurm import dependency, queries, states, submit

EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
fuzz = settings(
    max_examples=int(EXAMPLES or 60),
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

MARK = "|5f3a9c01|"
TOKEN = "0123456789abcdef"
LAYOUT = Layout("/r/p/main", "/r/p/main")
FOLDER = LAYOUT.attempt_folder(TOKEN)
HEADER = MARK.join(["JOBID", "STATE", *["X"] * 12, "\n"])

awkward = st.sampled_from(["\n", "|", " ", "\r", "\x85", "²", "٣", "_", "[", "]", "-", "+", "%", "@", ".", "9" * 5000])
text = st.lists(awkward | st.text(max_size=4) | st.integers(0, 300).map(str), max_size=5).map("".join)
job_ids = st.sampled_from(["7", "7_2", "7_[1-3%2]", "7_[3-1]", "7_[0-9:0]", "7_[1,", "7+0", "7+1", "8"]) | text
slurm_states = st.sampled_from([*states.OUTCOMES, "PENDING", "RUNNING", "CANCELLED by 0", "NEW+"]) | text


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, len(data)))
    end = draw(st.integers(start, min(start + 40, len(data))) | st.just(len(data)))
    return data[:start] + draw(st.binary(max_size=6)) + data[end:]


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


@fuzz
@given(st.lists(st.tuples(job_ids, slurm_states, st.just(FOLDER) | text, text, text), max_size=3), st.data())
def test_any_reply_of_squeue(rows, data):
    reply = (HEADER + "".join(queue_line(*row) for row in rows)).encode()
    with suppress(Temporary):
        parsed = queries.parse_queue(data.draw(st.just(reply) | damaged(reply)).decode(errors="replace"), MARK)
        assert all(row.slurm_id.isascii() and row.slurm_id.isdigit() for row in parsed)
        for row in parsed:
            assert states.explain(row.reason)
            dependency.read(row.dependency)
        settle(parsed)


@fuzz
@given(st.lists(st.tuples(job_ids, slurm_states, st.just(FOLDER) | text, *[text] * 5), max_size=3), st.data())
def test_any_reply_of_sacct(rows, data):
    reply = "".join(line(*row) for row in rows).encode()
    with suppress(Temporary):
        parsed = queries.parse_accounting(data.draw(st.just(reply) | damaged(reply)).decode(errors="replace"), MARK)
        if settle(accounting=parsed).outcome == "succeeded":
            assert any(row.state in ("COMPLETED", "FAILED") and TOKEN in row.workdir for row in parsed)


@fuzz
@given(text, text, st.sampled_from(["4242", "4242;far", "Submitted batch job 4242"]), st.integers(0, 255))
def test_no_banner_passes_for_the_id_of_sbatch(before, after, answer, status):
    receipt = submit.parse_receipt(status, f"{before}\n{answer}\n{after}")
    assert (receipt.answer, receipt.slurm_id) in {("accepted", "4242"), ("unknown", "")}
    assert receipt.answer == "unknown" or status == 0


@fuzz
@given(text)
def test_any_configuration(value):
    assert queries.parse_array_limit(f"MaxArraySize = {value}\nSchedulerParameters = max_array_tasks={value}") > 0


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
def test_no_damage_to_a_record_makes_a_success(data):
    with suppress(Temporary):
        for record in records.parse(data.decode(errors="replace") + "\n@end\n").values():
            assert settle(record=record).outcome != "succeeded"


words = st.text(st.characters(), max_size=5)
attempts = st.builds(
    Attempt,
    job=words,
    task=st.none() | st.integers(0, 3),
    token=st.uuids().map(lambda each: each.hex[:16]),
    slurm_id=st.sampled_from(["", "7"]),
    options=st.dictionaries(words, words, max_size=2),
    detail=words,
    outcome=st.sampled_from(["", "succeeded", "preempted", "unknown"]),
    runs=st.lists(st.builds(Run, st.integers(0, 9), st.integers(0, 9), words, words), max_size=2).map(tuple),
    spent=st.dictionaries(words, st.integers(0, 9), max_size=2),
    requeues=st.just({}),
)
LEDGER = Ledger("me", 3, "abc", 99, specs={"s": {"run": "true"}}).put(
    [
        Attempt("a", None, TOKEN, spec="s", outcome="failed", runs=(Run(1, 2, "n1", "failed"),)),
        Attempt("b", 1, TOKEN, 1),
    ]
)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | words
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=2), max_leaves=6
)


@fuzz
@given(st.lists(attempts, max_size=4))
def test_the_ledger_and_its_archive_keep_any_text(some):
    ledger = Ledger("me", 1).put(some)
    assert codec.decode(codec.encode(ledger)) == ledger
    assert codec.decode_archive([codec.encode_archive(ledger)[1]]).attempts == ledger.attempts


@fuzz
@given(damaged(codec.encode(LEDGER)) | st.binary())
@example(b"[" * 100_000)
def test_a_damaged_ledger_is_never_read(data):
    with suppress(Permanent):
        assert codec.decode(data) == LEDGER


@fuzz
@given(damaged(codec.encode_archive(LEDGER)[1]))
@example(gzip.compress(b"[" * 100_000))
def test_a_damaged_archive_is_never_read(data):
    with suppress(Permanent):
        assert codec.decode_archive([data]).attempts == LEDGER.attempts


@fuzz
@given(st.integers(0, 2), st.sampled_from([*Attempt._fields, "specs", "archive", "elsewhere", "format"]), values)
@example(1, "runs", [["1", 2, "n1", "failed"]])
@example(1, "spent", {"failed": "1"})
@example(1, "options", {"time": 1})
@example(1, "token", "../../elsewhere")
@example(1, "slurm_id", "--user=me")
@example(0, "specs", {"s": 1})
@example(0, "archive", [1])
def test_a_ledger_that_was_edited_and_sealed_again_is_refused_or_usable(position, key, value):
    lines = [json.loads(each) for each in codec.encode(LEDGER).splitlines()[:-1]]
    lines[position][key] = value
    body = "".join(f"{json.dumps(each)}\n" for each in lines).encode()
    with suppress(Permanent):
        ledger = codec.decode(body + b'{"sha256":"%b"}\n' % hashlib.sha256(body).hexdigest().encode())
        "".join([*ledger.archive, *ledger.elsewhere.values(), *(v for s in ledger.specs.values() for v in s.values())])
        for attempt in ledger:
            assert lifecycle.spent(attempt).total() >= 0 and isinstance(lifecycle.streak(attempt), int)
            assert "/" not in attempt.token and (attempt.slurm_id or "0").isdigit()
            "".join(attempt.options.values())
