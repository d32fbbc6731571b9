import csv
import io
import json

import pytest

from reconciler.errors import Permanent
from reconciler.views.results.document import parse_metrics
from reconciler.views.results.table import Table, as_csv, in_order, rows


def result(name, metrics, problem=None, **matrix):
    return {
        "name": name,
        "state": "succeeded",
        "outdated": False,
        "matrix": matrix,
        "metrics": metrics,
        "problem": problem,
    }


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            b'{"a": NaN, "b": [-Infinity, 1e999], "c": {"d": 1}}',
            {"a": "NaN", "b": ["-Infinity", "Infinity"], "c": {"d": 1}},
        ),
        (b'\xef\xbb\xbf{"a": 1}\r\n', {"a": 1}),
        (b'{"key": "is hunter2"}', {"key": "is ***"}),
        (b" \n", "is empty"),
        (b'{"a": 1', "is not JSON: expecting ',' delimiter at line 1, column 8"),
        (b'{"a": 1}\n{"a": 2}\n', "is not JSON: extra data at line 2, column 1"),
        (b"[1]", 'is not one JSON object, such as {"loss": 0.1}'),
        (b'"a"', 'is not one JSON object, such as {"loss": 0.1}'),
        (b"\x80\x04\x95 pickle", "is not UTF-8 text"),
        (b'{"a": ' + b"1" * 5000 + b"}", "holds a number with too many digits"),
        (b'{"a":' * 40 + b"1" + b"}" * 40, "is nested more than 32 levels deep"),
        (b"[" * 100_000, "is nested more than 32 levels deep"),
    ],
    ids=range(12),
)
def test_any_file_gives_strict_json_or_a_reason(content, expected):
    assert json.loads(json.dumps(parse_metrics(content, ["hunter2"]), allow_nan=False)) == expected


LOSSES = {"nan": "NaN", "ten": 10, "none": None, "half": 0.5, "word": "diverged", "inf": "Infinity", "two": 2}


@pytest.mark.parametrize(
    ("key", "expected"), [("loss", "half two ten inf word nan none"), ("-loss", "inf ten two half word nan none")]
)
def test_what_is_no_number_never_comes_first(key, expected):
    jobs = [result(name, {"loss": loss}) for name, loss in LOSSES.items()]
    assert " ".join(job["name"] for job in in_order(jobs, [key])) == expected


def test_matrix_keys_sort_as_numbers_and_a_second_key_breaks_ties():
    jobs = [result(f"{lr} {n}", {"val": {"n": n}}, lr=lr) for lr in ("0.01", "1e-3", "5e-4") for n in (1, 2)]
    names = [job["name"] for job in in_order(jobs, ["matrix.lr", "-val.n"])]
    assert names == ["5e-4 2", "5e-4 1", "1e-3 2", "1e-3 1", "0.01 2", "0.01 1"]


def test_a_misspelt_key_is_an_error_once_there_are_metrics():
    assert in_order([result("a", {})], ["loss"])
    with pytest.raises(Permanent) as caught:
        in_order([result("a", {"loss": 1})], ["los"])
    assert caught.value.fix == "Did you mean loss?"


def test_the_table_keeps_a_key_and_a_metric_of_one_name_apart():
    jobs = [
        result("a", {"lr": 1 / 3, "val": {"acc": True}, "curve": [0] * 99}, lr="1e-3"),
        result("b", {}, "gone", lr="1"),
    ]
    headings, lines = rows(jobs, Table.of(jobs, ["lr", "val.*"]))
    assert headings == ["JOB", "STATE", "matrix.lr", "lr", "val.acc", "NOTE"]
    assert [cells[2:] for _, cells in lines] == [["1e-3", "0.333333", "true", ""], ["1", "", "", "gone"]]
    assert len(rows(jobs, Table.of(jobs))[1][0][1][-2]) == 40


def test_in_a_spreadsheet_numbers_are_whole_and_text_is_never_a_formula():
    metrics = {"=head": "=1+1", "b": "@SUM(A1)", "c": " +x", "d": "-x", "e": -1 / 3, "f": 'say "a,b"\n'}
    jobs = [result("-a", metrics, sample="007", shift="-1", lr="1e-3")]
    text = as_csv(jobs, Table.of(jobs))
    headings, cells = csv.reader(io.StringIO(text))
    assert headings == ["job", "state", "sample", "shift", "lr", "'=head", "b", "c", "d", "e", "f", "note"]
    assert cells[0] == "'-a"
    assert cells[5:] == ["'=1+1", "'@SUM(A1)", "' +x", "'-x", "-0.3333333333333333", 'say "a,b"\\n', ""]
    assert '"007",-1,1e-3,' in text


def test_letters_outside_ascii_bring_a_byte_order_mark():
    jobs = [result("a", {"site": "Zürich"})]
    assert as_csv(jobs, Table.of(jobs)).startswith('\ufeff"job"')
