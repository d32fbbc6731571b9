"""A sweep is one row of the report's timeline and table."""

import pytest

from tests.support.reports import LANES, LONG_NOTE, NAMES, table

pytestmark = pytest.mark.long


def test_a_sweep_is_one_row_until_it_is_unfolded(page, lab):
    page.open(lab)
    folded = page.texts(NAMES)
    assert folded == page.texts(LANES)
    assert len(folded) == 13
    place = folded.index("sweep × 500")

    page.click(f"#lanes-{place}")
    failed_first = ["sweep.lr=1e-2,seed=0,width=1024", "sweep.lr=1e-2,seed=4,width=1024"]
    assert page.texts(NAMES)[place + 1 : place + 3] == page.texts(LANES)[place + 1 : place + 3] == failed_first
    page.click(f"#table-{place}")
    assert page.texts(NAMES) == folded

    page.click("#unfold")
    assert page.texts("#table", "ariaRowCount") == [str(1 + 557 + 4)]


def test_a_fold_tells_what_is_wrong_with_how_many(page, lab):
    page.open(lab)
    rows = table(page, "State", "Attempts", "Slurm id", "Note")
    assert rows["sweep × 500"] == ["7 failed", "500", "5000", "7 jobs: out of memory"]
    assert rows["align × 24"] == ["1 failed", "24", "24 ids", f"align.lane=L2,sample=S7: {LONG_NOTE}"]
    assert rows["call × 12"][-1].endswith("; 4 of 12 outdated (work changed)")


def test_a_sweep_that_is_all_there_is_to_see_starts_unfolded(page, lab):
    page.open(lab, "q=width=128")
    assert page.texts(NAMES)[:2] == ["sweep × 125", "sweep.lr=1e-5,seed=0,width=128"]
    page.click("#table-0")
    assert page.texts(NAMES) == ["sweep × 125"]


def test_every_column_sorts_both_ways(page, lab):
    def first_after_clicking(title):
        page.click(f"#table .head [title='{title}']")
        assert page.texts(LANES)[0] == page.texts(NAMES)[0]
        return page.texts(NAMES)[0]

    expected = {
        "Job": ("align × 24", "train-large"),
        "State": ("train-large", "old-baseline"),
        "Cluster": ("index", "prepare"),
        "Attempts": ("sweep × 500", "evaluate-large"),
        "Preempted": ("sweep × 500", "prepare"),
        "Time": ("sweep × 500", "evaluate-large"),
        "Useful": ("old-baseline", "prepare"),
        "GPU-h": ("sweep × 500", "prepare"),
        "GPU-h lost": ("train-large", "prepare"),
        "CPU-h": ("sweep × 500", "evaluate-large"),
        "CPU-h lost": ("train-large", "prepare"),
        "Slurm id": ("merge × 12", "sweep × 500"),
        "Commit": ("prepare", "train-large"),
    }
    page.open(lab)
    assert {title: (first_after_clicking(title), first_after_clicking(title)) for title in expected} == expected
