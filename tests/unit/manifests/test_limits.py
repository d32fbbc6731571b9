"""Points and indices share one limit, however they are multiplied."""

import pytest

from reconciler.cli import options
from reconciler.errors import Permanent


def axis(size):
    return list(range(size))


@pytest.mark.parametrize(
    ("manifest", "place"),
    [
        ("run: x\narray: 0-4000000", "jobs/a.yaml:2:8"),
        ("run: x\narray: 0-250000", "jobs/a.yaml:2:8"),
        ("run: x\narray: " + "0-200000," * 1000 + "1", "jobs/a.yaml:2:8"),
        ("run: x\nsbatch: {array: 0-4000000}", "jobs/a.yaml:2:17"),
        ("script: s.sh", "s.sh:2:1"),
        (f"run: x\nmatrix: {{a: {axis(500)}, b: {axis(400)}}}\narray: 0-999", "jobs/a.yaml:2:9"),
        ("run: x\nmatrix: {n: [9, 249999]}\narray: 0-${{ matrix.n }}", "jobs/a.yaml:2:9"),
    ],
    ids=["array", "one over", "repeats", "sbatch", "script", "points times indices", "arrays that differ"],
)
def test_too_many_members_are_refused(project, manifest, place):
    project.write({"s.sh": "#!/bin/sh\n#SBATCH --array=0-4000000\n"})
    (fault,) = project.faults(manifest)
    assert fault.startswith(place)
    assert "limit of 250,000" in fault


def test_the_limit_holds_for_all_manifests_together(project):
    project.write({"jobs/a.yaml": "run: x\narray: 1-249998", "jobs/b.yaml": "run: x\nmatrix: {v: [1, 2]}"})
    assert len(project.write({"jobs/c.yaml": "run: x"}).jobs()) == 4
    (fault,) = project.write({"jobs/c.yaml": "run: x\narray: 1-2"}).faults()
    assert fault.startswith("jobs/c.yaml:2:8: error: With 2 indices here, the project passes the limit of 250,000")


def test_indices_are_counted_not_spanned(project):
    assert len(project.job("run: x\narray: 0-4000000:1000,1-4000000:1000").indices) == 8001


def test_needs_that_multiply_are_refused_but_a_whole_matrix_counts_once(project):
    project.write({"jobs/p.yaml": f"run: x\narray: 0-9\nmatrix: {{b: {axis(1000)}}}"})
    child = f"run: x\narray: 0-9\nmatrix: {{a: {axis(1000)}}}\nneeds: "
    assert len(project.jobs(child + "p")) == 2000
    (fault,) = project.faults(child + "[{job: p, each: true}]")
    assert fault.startswith("jobs/a.yaml:4:8:")
    assert "limit of 5,000,000 needs" in fault


def test_the_index_flag_has_the_same_limit():
    assert len(options.indices("1-250000")) == 250_000
    with pytest.raises(Permanent, match="--index 0-4000000: 4,000,001 indices pass the limit of 250,000"):
        options.indices("0-4000000")
