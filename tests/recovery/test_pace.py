"""How hard a pass leans on the controller, and what it shows meanwhile."""

import os
import pty
from contextlib import suppress
from itertools import pairwise

import pytest

from tests.support import passes

STAMP = 'date +%s.%N >> "$HERE/calls"'


@pytest.fixture
def six_jobs(project):
    for number in range(6):
        project.job(f"job{number}")
    return project


def pauses(project):
    return [later - earlier for earlier, later in pairwise(map(float, (project.here / "calls").read_text().split()))]


def test_submit_rate_spaces_the_calls_and_ci_gets_plain_lines(six_jobs):
    project = six_jobs
    project.configure(passes.wrap(project, sbatch=f'{STAMP}; exec "$real" "$@"'), limits={"submit_rate": 1.25})
    said = project.run("reconcile").stderr
    assert len(pauses(project)) == 5
    assert min(pauses(project)) >= 0.8
    assert "Submitting on main: " in said
    assert "\x1b" not in said


def test_a_terminal_gets_a_bar(six_jobs):
    ours, theirs = pty.openpty()
    six_jobs.env["TERM"], shown = "xterm", b""
    with six_jobs.start("reconcile", stderr=theirs) as process, open(ours, "rb", buffering=0) as terminal:
        os.close(theirs)
        with suppress(OSError):  # That is how a terminal ends.
            while data := terminal.read(4096):
                shown += data
    assert process.returncode == 0
    assert "━".encode() in shown
    assert b"6/6" in shown


def test_a_busy_controller_is_left_alone_for_a_while(six_jobs):
    project = six_jobs
    busy = "sbatch: error: Batch job submission failed: Resource temporarily unavailable"
    once = f'mkdir "$HERE/was-busy" 2>/dev/null && echo "{busy}" >&2 && exit 1'
    passes.wrap(project, sbatch=f'{STAMP}; {once}; exec "$real" "$@"')
    project.run("reconcile", expect=75)
    assert len(pauses(project)) == 5  # The call that got no clear answer is not repeated blindly.
    assert pauses(project)[0] >= 2
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [len(project.starts(f"job{number}")) for number in range(6)] == [1] * 6
