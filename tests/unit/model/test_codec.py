"""Whatever a ledger or its archive holds, it is read whole or refused."""

import gzip
import hashlib
import json
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from reconciler.errors import Permanent
from reconciler.model import codec
from reconciler.model.ledger import Attempt, Ledger, Run
from reconciler.planner import lifecycle
from tests.support.fuzz import damaged, fuzz

TOKEN = "0123456789abcdef"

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
