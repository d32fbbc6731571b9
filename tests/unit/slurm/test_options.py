import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconciler.slurm.options import REFUSED, arguments, full_name, normalise
from reconciler.slurm.units import format_duration, format_memory, parse_duration, parse_memory


@pytest.mark.parametrize(
    ("name", "normal", "spellings"),
    [
        ("time", "02:30:00", ["150", "2h30m", "2.5h", "2 hours 30 min", "149:01", "2:30:00", "0-2:30"]),
        ("time", "2-12:00:00", ["2-12", "60h", "2d12h", "60:00:00"]),
        ("time", "UNLIMITED", ["0", "infinite", "-1"]),
        ("mem", "1536M", ["1536", "1.5G", "1.5 GiB", "1.5gb", "1572864K"]),
        ("mem", "0", ["0G"]),
        ("gpus", "H100:1", ["H100"]),
        ("gpus", "8", [":8", "08"]),
        ("gpus-per-node", "1g.5gb:2", ["1g.5gb:02"]),
        ("nodes", "2", ["2-2"]),
        ("array", "0-2,4%2", ["4,0-2%2", "[0, 1, 2-4:2%02]"]),
        ("mail-type", "BEGIN,END", ["end, begin"]),
    ],
)
def test_one_spelling_per_meaning(name, normal, spellings):
    assert {normalise(name, text) for text in [normal, *spellings]} == {normal}


@pytest.mark.parametrize(
    ("name", "text"),
    [("time", "1.5"), ("time", "2h30"), ("time", "1:2:3:4"), ("mem", "1,5G"), ("gpus", "0.5"), ("nodes", "4-2")],
)
def test_nothing_is_guessed(name, text):
    with pytest.raises(ValueError, match=text):
        normalise(name, text)


@settings(derandomize=True)
@given(st.integers(0, 10**12))
def test_round_trips(number):
    assert parse_duration(format_duration(number)) == parse_memory(format_memory(number)) == number


def test_no_abbreviation_slips_past_a_refusal():
    for refused in REFUSED:
        for length in range(1, len(refused) + 1):
            try:
                assert full_name(refused[:length]) in (*REFUSED, "export")
            except ValueError as error:
                assert f"--{refused}" in str(error)


def test_arguments():
    assert arguments({"hold": "", "comment": "", "qos": "a b"}) == ["--hold", "--comment=", "--qos=a b"]
