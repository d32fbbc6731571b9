"""What `pack` takes, and what it cannot be combined with."""

import pytest

from reconciler.model.job import Pack

ARRAY = "array: 0-9\nrun: work\n"
LANES = f"{ARRAY}pack: {{points: 4, parallel: 2}}\n"


@pytest.mark.parametrize(
    ("written", "meant"), [("50", Pack(50)), ("{points: 48, parallel: 4}", Pack(48, 4)), ("1", None), ("null", None)]
)
def test_it_is_no_part_of_the_work(project, written, meant):
    job = project.job(f"{ARRAY}pack: {written}")
    assert (job.handling.pack, job.fingerprint) == (meant, project.job(ARRAY).fingerprint)


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (f"{ARRAY}pack: 0", "above 0"),
        (f"{ARRAY}pack: true", "above 0"),
        (f"{ARRAY}pack: 1000000", "at most 100,000"),
        (f"{ARRAY}pack: {{}}", "lacks `points`"),
        (f"{ARRAY}pack: {{parallel: 2}}", "lacks `points`"),
        (f"{ARRAY}pack: {{points: 2, parallel: 4}}", "only 2 points"),
        ("run: work\npack: 2", "needs a `matrix` or an `array`"),
        (f"{ARRAY}pack: 2\nrestart: always", "a service"),
        ("array: 0-9\nrun: scancel $SLURM_JOB_ID\npack: 2", "calls scancel"),
        (f"{ARRAY}pack: 2\nsbatch: {{dependency: singleton}}", "`singleton`"),
        (f"{ARRAY}pack: 2\ntime: 1h\nsbatch: {{signal: USR1}}", "the steps of one point"),
        (f"{ARRAY}pack: 2\ncheckpoint: true", "needs `time`"),
        (f"{LANES}nodes: 2", "--nodes=2"),
        (f"{LANES}mem: 0", "all of a node's memory"),
        (f"{LANES}srun: true", "steps of its own"),
        (LANES.replace("work", "mpirun work"), "steps of its own"),
    ],
)
def test_what_cannot_hold_in_a_pack_is_refused(project, manifest, words):
    assert [words in fault for fault in project.faults(manifest)] == [True]
