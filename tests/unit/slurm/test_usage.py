import pytest

from reconciler.slurm.usage import usage


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (1, 0, None)),
        ({"nodes": "2", "gpus-per-node": "h100:4", "ntasks-per-node": "4", "cpus-per-task": "8"}, (64, 8, None)),
        ({"gres": "gpu:a100:2,shard:9", "cpus-per-gpu": "6", "time": "1-00:00:00"}, (12, 2, 86400)),
        ({"ntasks": "3", "gpus-per-task": "1"}, (3, 3, None)),
        ({"time": "01:00:00", "0/gpus": "2", "1/ntasks": "4"}, (5, 2, 3600)),
    ],
)
def test_what_options_ask_for(options, expected):
    assert usage(options) == expected
