"""Passes on paper: the planner and the ledger's encoding, with observations given as data."""

import itertools
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import yaml

from reconciler.model import codec
from reconciler.model.layout import Layout
from reconciler.model.ledger import Ledger
from reconciler.model.observation import Evidence, Survey
from reconciler.model.request import Request, Selection
from reconciler.observation import evidence
from reconciler.planner.admission import Surroundings
from reconciler.planner.plan import plan
from reconciler.planner.upkeep import archive
from reconciler.slurm.capacity import Capacity
from reconciler.slurm.forecast import Partition
from reconciler.slurm.nodes import Node
from reconciler.submission import record
from reconciler.workspace.project import load_project

LAYOUT = Layout("/root/p/main", "/root/p/main")
CAPACITY = Capacity(
    {"batch": Partition(default=True, max_seconds=86_400), "small": Partition(max_mem=20 << 10)},
    [
        *(Node(name, "batch", mem=100 << 10, cpus=8) for name in ("n1", "n2")),
        Node("n3", "batch", mem=100 << 10, cpus=8, gres="gpu:h100:2(S:0)", features="ib"),
        Node("n4", "batch", mem=100 << 10, cpus=8, is_up=False),
        Node("n1", "small", mem=100 << 10, cpus=8),
    ],
)


def request_for(order, only=()):
    """`order` is a mode, or a kind of retry, which may end in ` resume` or ` fresh`."""
    order, _, start = order.partition(" ")
    is_retry = order.startswith("retry")
    return Request(Selection(tuple(only)), "retry" if is_retry else order, order if is_retry else "", start=start)


def project_of(manifests, files=None, **config):
    return _load(json.dumps([manifests, files or {}, config]))


@cache
def _load(text):
    manifests, files, config = json.loads(text)
    config = {"version": 1, "project": "p", "clusters": {"main": {"transport": "local"}}, **config}
    files |= {"reconciler.yaml": yaml.safe_dump(config)}
    files |= {f"jobs/{name}.yaml": yaml.safe_dump(keys) for name, keys in manifests.items()}
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "jobs").mkdir()
        for path, content in files.items():
            (Path(folder) / path).write_text(content)
        return load_project(Path(folder)).project


class Paper:
    def __init__(self):
        self.ledger = Ledger()
        self.now = 1_000_000
        self.ids = map(str, itertools.count(101))

    def plan(self, project, rows, records=None, accounting=(), request=None, secrets=(), **files):
        """The planner is shown only the records and accounts that it asks for, as in a real pass."""
        survey = Survey(self.now, "me", LAYOUT, rows)
        unclear, forgotten = evidence.in_doubt(self.ledger, survey)
        read = {each.ticket: records[each.ticket] for each in unclear if each.ticket in (records or {})}
        asked = {each.slurm_id for each in evidence.worth_asking(forgotten, read)}
        seen = Evidence(read, [row for row in accounting if row.slurm_id in asked])
        findings = evidence.settle(self.ledger, survey, seen)
        return plan(project, "main", findings, request or Request(), Surroundings(secrets, capacity=CAPACITY, **files))

    def begin(self, planned):
        planned = record.intend(planned, str(self.ledger.serial), array_limit=1001)
        self.write(archive(planned.ledger, planned)[0])
        return planned

    def amend(self, attempts):
        self.write(self.ledger.put(attempts))

    def write(self, ledger):
        ledger = replace(ledger, serial=self.ledger.serial + 1)
        self.ledger = codec.decode(codec.encode(ledger))
        assert self.ledger == ledger
