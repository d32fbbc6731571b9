"""Of a project that is not valid, all is read that its faults do not touch."""

import pytest

from reconciler.errors import Invalid
from reconciler.workspace.readable import load_readable

SOUND = {
    "jobs/alone.yaml": "run: x",
    "jobs/first.yaml": "run: x $MATRIX_S\nmatrix: {from: s.csv}\nextends: base.yaml",
    "jobs/second.yaml": "run: x\nneeds: [first]",
    "jobs/third.yaml": "run: x\nneeds: [second]",
    "jobs/twin.yaml": "run: x\nextends: base.yaml",
    "base.yaml": "mem: 1G",
    "s.csv": "s\nA\n",
}


def read(project, edits):
    project.write(SOUND).load()
    with pytest.raises(Invalid) as caught:
        project.write(edits).load()
    return load_readable(project.root, caught.value, name="", config_from="").project


@pytest.mark.parametrize(
    ("edits", "left"),
    [
        ({"jobs/alone.yaml": "run: ["}, "first second third twin"),
        ({"jobs/alone.yaml": b"\xff\x00"}, "first second third twin"),
        ({"jobs/second.yaml": "run: x\nmemory: 1G"}, "alone first twin"),
        ({"jobs/second.yaml": "run: x\nneeds: [third]"}, "alone first twin"),
        ({"s.csv": "s\nA\nA,B,C\n"}, "alone twin"),
        ({"base.yaml": "mem: lots"}, "alone"),
        ({"base.yaml": "memory: 1G"}, "alone"),
    ],
)
def test_what_a_fault_touches_is_left_out_with_all_that_needs_it(project, edits, left):
    part = read(project, edits)
    assert sorted({job.manifest for job in part.jobs}) == left.split()
    assert part.faults and "jobs/alone.yaml" not in {each.file for each in part.faults} - set(edits)


def test_nothing_is_read_without_the_settings(project):
    with pytest.raises(Invalid):
        read(project, {"reconciler.yaml": "project: ["})
