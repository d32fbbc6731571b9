"""Whatever a ledger or its archive holds, it is read whole or refused."""

import gzip
import hashlib
import json

from hypothesis import example, given
from hypothesis import strategies as st

from reconciler.errors import Permanent
from reconciler.model import codec
from reconciler.model.attempt import Attempt, Run
from reconciler.model.ledger import Ledger
from reconciler.planner import retries
from tests.support.fuzz import damaged, fuzz

TOKEN = "0123456789abcdef"

words = st.text(st.characters(), max_size=5)
attempts = st.builds(
    Attempt,
    job=words,
    task=st.none() | st.integers(0, 3),
    token=st.uuids().map(lambda each: each.hex[:16]),
    slurm_id=st.sampled_from(["", "7"]),
    packages=st.sampled_from(["", TOKEN, f"{TOKEN}-0a"]),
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
STORED = codec.encode(LEDGER)
ARCHIVED = codec.encode_archive(LEDGER)[1]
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


def read(decode, data):
    """The ledger, or None if it is refused."""
    try:
        return decode(data)
    except Permanent:
        return None


@fuzz
@given(damaged(STORED) | st.binary())
@example(STORED)
@example(STORED.replace(b"failed", b"succeeded"))
@example(b"[" * 100_000)
def test_a_damaged_ledger_is_never_read(data):
    assert read(codec.decode, data) == (LEDGER if data == STORED else None)


@fuzz
@given(damaged(ARCHIVED))
@example(ARCHIVED)
@example(ARCHIVED[:-8] + bytes(8))
@example(gzip.compress(b"[" * 100_000))
def test_a_damaged_archive_is_never_read(data):
    """Damage to gzip's own header may leave the content whole."""
    archive = read(codec.decode_archive, [data])
    if archive is None:
        assert data != ARCHIVED
    else:
        assert archive.attempts == LEDGER.attempts
        assert gzip.decompress(data) == gzip.decompress(ARCHIVED)


@fuzz
@given(st.integers(0, 2), st.sampled_from([*Attempt._fields, "specs", "archive", "elsewhere", "format"]), values)
@example(1, "token", TOKEN)
@example(1, "runs", [["1", 2, "n1", "failed"]])
@example(1, "spent", {"failed": "1"})
@example(1, "options", {"time": 1})
@example(1, "token", "../../elsewhere")
@example(1, "slurm_id", "--user=me")
@example(0, "specs", {"s": 1})
@example(0, "archive", [1])
def test_a_ledger_that_was_edited_and_sealed_again_is_refused_or_usable(position, key, value):
    original = [json.loads(each) for each in STORED.splitlines()[:-1]]
    lines = [*original]
    lines[position] = lines[position] | {key: value}
    body = "".join(f"{json.dumps(each)}\n" for each in lines).encode()
    ledger = read(codec.decode, body + b'{"sha256":"%b"}\n' % hashlib.sha256(body).hexdigest().encode())
    if ledger is None:
        assert json.dumps(lines) != json.dumps(original)
    else:
        assert_usable(ledger)


def assert_usable(ledger):
    texts = [*ledger.archive, *ledger.elsewhere.values()]
    for spec in ledger.specs.values():
        texts += spec.values()
    for attempt in ledger:
        assert retries.spent(attempt).total() >= 0
        assert isinstance(retries.streak(attempt), int)
        assert "/" not in attempt.token
        assert (attempt.slurm_id or "0").isdigit()
        texts += attempt.options.values()
    assert all(isinstance(each, str) for each in texts)
