"""What Slurm is asked for a pack."""

import pytest

from reconciler.slurm.packs import allocation


@pytest.mark.parametrize(
    ("point", "pack"),
    [
        ({"mem": "1536M", "tmp": "1G"}, {"mem": "6G", "tmp": "4G"}),
        ({"gpus": "h100:2", "licenses": "ansys"}, {"gpus": "h100:8", "licenses": "ansys:4"}),
        ({"gres": "gpu:a100,scratch:10G"}, {"gres": "gpu:a100:4,scratch:40G"}),
        ({"mem-per-cpu": "1G", "gpus-per-task": "1"}, {"mem-per-cpu": "1G", "gpus-per-task": "1"}),
        ({"time": "00:10:00", "signal": "B:USR1@60", "ntasks-per-node": "1"}, {"time": "00:31:00"}),
    ],
)
def test_four_lanes_for_ten_points(point, pack):
    assert allocation(point, size=10, lanes=4) == pack | {"nodes": "1", "ntasks": "4", "ntasks-per-core": "1"}


@pytest.mark.parametrize("point", [{"cpus-per-task": "12"}, {"hint": "nomultithread"}])
def test_cores_are_left_to_slurm_where_no_two_lanes_would_share_one(point):
    assert allocation(point, size=10, lanes=4) == point | {"nodes": "1", "ntasks": "4"}
