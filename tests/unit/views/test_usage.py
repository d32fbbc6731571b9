"""The text of `usage`."""

from reconciler.views.usage import rows, summary

SWEEP = {
    "name": "align",
    "members": 96,
    "succeeded": 96,
    "median_mem": 5120,
    "peak_mem": 7680,
    "mem": 65536,
    "median_seconds": 2470,
    "seconds": 4320,
    "time": 86400,
    "cpus": 8,
    "cpu_share": 0.88,
    "suggest": {"mem": "10G", "time": "2h"},
    "saves": {"mem_gib_hours": 3557.0, "cpu_hours": 16896.0, "gpu_hours": 0.0},
    "notes": [],
    "written": None,
}


def test_a_sweep_has_its_median_and_maximum_and_one_job_its_own_figures():
    alone = SWEEP | {"name": "index", "members": 1, "succeeded": 1}
    assert [cells[:3] for _, cells in rows({"jobs": [SWEEP, alone]})] == [
        ("align (96 of 96)", "median 5.0 GiB, max 7.5 GiB of 64.0 GiB", "median 41m10s, max 1h12m of 24h00m"),
        ("index", "7.5 GiB of 64.0 GiB", "1h12m of 24h00m"),
    ]


def test_what_a_change_would_add_is_not_called_a_saving():
    tight = SWEEP | {"saves": SWEEP["saves"] | {"mem_gib_hours": -2.5}}
    assert [line.text for line in summary({"jobs": [tight]}, wrote=True)] == [
        "On each run of these jobs, that saves 16,896 CPU-hours asked for.",
        "On each run of these jobs, that adds 2.5 GiB-hours of memory held.",
    ]
