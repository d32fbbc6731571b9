from types import SimpleNamespace

import pytest

from reconciler.cli import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    return clock


def test_a_pipe_gets_a_line_every_few_seconds_until_the_end(clock, capsys):
    with progress.progress() as tell:
        for clock.now in range(10):
            tell("main", clock.now, 9)
    assert capsys.readouterr().err.splitlines() == ["Submitting on main: 3 of 9", "Submitting on main: 6 of 9"]


def test_a_download_counts_the_bytes_between_its_lines(clock, capsys):
    with progress.transfer(500) as tell:
        for clock.now in range(5):
            tell(100)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Fetching: 400")
