"""Which nodes could take a job, and how much it could be given."""

import pytest

from reconciler.slurm.accounts import Accounts, Qos
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.forecast import Partition
from reconciler.slurm.nodes import parse_nodes, parse_reservations

SINFO = """Welcome
c1|all|1000|8|idle~|(null)|amd
c2|all|4000|8|mixed|(null)|intel,ib
c3|all|9000|8|drained|(null)|amd
c4|all|1000|8|idle*|(null)|amd
g1|all|2000|64|allocated|gpu:h100:4(S:0-1),shard:8|amd,ib|2
r1|all|1000|8|idle|(null)|(null)
"""
RESERVATIONS = """ReservationName=ours Duration=1 Nodes=r1 NodeCnt=1 State=ACTIVE Watts=n/a
ReservationName=later Duration=1 Nodes=c[1-4] NodeCnt=4 State=INACTIVE Watts=n/a
"""
CAPACITY = Capacity(
    {"all": Partition(default=True, max_seconds=7200)},
    parse_nodes(SINFO),
    parse_reservations(RESERVATIONS),
    Accounts([], {}, {"short": Qos("short", max_wall="01:00:00"), "long": Qos("long", flags="PartitionTimeLimit")}),
)


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ({}, "c1 c2 g1"),
        ({"reservation": "ours"}, "r1"),
        ({"mem-per-cpu": "1G", "cpus-per-task": "3"}, "c2"),
        ({"cpus-per-task": "9"}, "g1"),
        ({"gpus": "8", "nodes": "2"}, "g1"),
        ({"gres": "gpu:a100:1"}, ""),
        ({"gres": "shard:1"}, "g1"),
        ({"constraint": "amd&ib"}, "g1"),
        ({"constraint": "intel|ib"}, "c2 g1"),
        ({"exclude": "c[1-2]"}, "g1"),
    ],
)
def test_places(options, nodes):
    assert CAPACITY.places(options) == [set(nodes.split())]


def test_ceilings():
    memory = [CAPACITY.most_memory(options).amount for options in ({}, {"nodes": "2"}, {"gpus": "1"})]
    assert memory == [9000, 4000, 2000]
    times = [CAPACITY.most_seconds(options) for options in ({}, {"qos": "short"}, {"qos": "long"})]
    assert times == [(7200, "partition all"), (3600, "QOS short"), None]


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({}, 32),
        ({"cpus-per-task": "30"}, 2),
        ({"gpus": "1"}, 4),
        ({"mem": "1000M"}, 8),
        ({"mem": "1000M", "cpus-per-task": "4"}, 2),
        ({"partition": "hidden"}, None),
    ],
)
def test_side_by_side(options, most):
    assert CAPACITY.most_side_by_side(options) == most
