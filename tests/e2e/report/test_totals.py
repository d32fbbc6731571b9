"""The hours that the report counts as used, lost and useful."""

import pytest

from tests.support.reports import HOUR, START, Records, table


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    records = Records(now=START + 100 * HOUR)
    on_gpus = {"cluster": "gpu", "checkpoint": True}
    saving, silent = records.job("saving", **on_gpus), records.job("silent", **on_gpus)
    runs = ("preempted", 10 * HOUR, 10 * HOUR - 5), ("requeued", 6 * HOUR, 4 * HOUR), ("timeout", 4 * HOUR)
    records.ran(saving, *runs, gpus=8, cpus=16)
    records.ran(saving, ("succeeded", 20 * HOUR), at=30 * HOUR, gpus=4, cpus=16)
    records.ran(silent, ("preempted", 5 * HOUR), ("running", None), at=85 * HOUR - 1200, gpus=2, cpus=4)

    board = records.job("board", cluster="cpu", service=True)
    records.ran(board, ("timeout", 24 * HOUR), cpus=2)
    dropped = records.job("dropped", cluster="gpu")
    records.ran(dropped, ("cancelled", 3 * HOUR), gpus=1, cpus=2, stop="removed")
    records.remove(dropped)
    records.ran(records.job("moved", cluster="gpu"), ("node_fail", 2 * HOUR), gpus=1, cpus=10)
    records.ran(records.job("moved", cluster="cpu"), ("succeeded", 7 * HOUR), at=5 * HOUR, cpus=10)
    return records.write(tmp_path_factory.mktemp("days"))


def test_the_totals_of_days_on_two_clusters(page, days):
    page.open(days)
    assert table(page, "State", "Time", "Useful", "GPU-h", "GPU-h lost", "CPU-h", "CPU-h lost") == {
        "saving": ["succeeded", "40h 00m", "85%", "240", "48.0", "640", "96.0"],
        "silent": ["running", "15h 00m", "67%", "30.0", "10.0", "60.0", "20.0"],
        "board": ["failed", "24h 00m", "100%", "", "", "48.0", ""],
        "dropped": ["removed", "3h 00m", "0%", "3.0", "3.0", "6.0", "6.0"],
        "moved on gpu": ["removed", "2h 00m", "0%", "2.0", "2.0", "20.0", "20.0"],
        "moved on cpu": ["succeeded", "7h 00m", "100%", "", "", "70.0", ""],
    }
    assert page.texts(".figure") == ["6 ", "7 with 10 runs", "275 used 63.0 lost (23%)", "844 used 142 lost (17%)"]
    assert page.texts("#card-attempts .notes > *") == ["2 preemptions", "3 restarts"]
    losses = ["32.0 timed out", "16.0 requeued", "10.0 preempted", "3.0 removed", "2.0 node failed"]
    assert page.texts("#card-gpus .notes > *") == losses

    page.type("#query", "cluster=cpu")
    assert page.texts("#card-cpus :is(.figure, .notes)") == ["118 used ", "None lost"]


def test_nothing_lost_is_said_only_of_a_run_that_was_seen_to_save(page, days):
    def endings(job):
        page.open(days, f"job={job}")
        return [text.partition("n1: ")[2] for text in page.texts("#details li")]

    assert endings("saving") == [
        "succeeded after 20h 00m",
        "preempted after 10h 00m (saved; nothing lost)",
        "requeued after 6h 00m (2h 00m lost after its last save)",
        "timed out after 4h 00m (all lost: no save was seen)",
    ]
    assert endings("silent") == ["preempted after 5h 00m (all lost: no save was seen)", "running for 10h 00m"]


def test_a_run_of_unknown_length_is_not_taken_for_no_loss(page, tmp_path):
    records = Records()
    records.ran(records.job("train"), ("requeued", None), ("succeeded", 2 * HOUR))
    page.open(records.write(tmp_path))
    assert table(page, "Useful") == {"train": ["?"]}
    assert page.texts("#card-cpus .notes > *") == ["1 run of unknown length left out"]


def test_a_fold_adds_up_its_jobs_by_their_time(page, tmp_path):
    records = Records()
    for seed in range(30):
        runs = [("oom", 10 * HOUR)] if seed < 3 else [("succeeded", HOUR)]
        records.ran(records.job("sweep", {"seed": str(seed)}), *runs, gpus=2)
    page.open(records.write(tmp_path))
    assert table(page, "Time", "Useful", "GPU-h", "GPU-h lost")["sweep × 30"] == ["2d 9h", "47%", "114", "60.0"]
