"""The text of slurm.conf, and of the files that Slurm reads beside it."""

import os
import pwd
from collections.abc import Mapping

from reconciler.sandbox import host
from reconciler.sandbox.layout import Layout

CLUSTER = "sandbox"
NODES = ("n1", "n2")
GRACE_SECONDS = 5

Settings = Mapping[str, str | int | None]
"""Lines of slurm.conf by key, which for a partition is like `PartitionName=spot`. None drops a line."""

_PARTITIONS = {
    "batch": "Default=YES PreemptMode=REQUEUE",
    "spot": "PreemptMode=CANCEL",
    "grace": f"PreemptMode=CANCEL GraceTime={GRACE_SECONDS}",
    "urgent": "PreemptMode=OFF PriorityTier=10",
    "parked": "PreemptMode=OFF State=DOWN",
}

_QUICK: Settings = {
    "SchedulerParameters": "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1,requeue_delay=5",
    "KillWait": 10,  # Any less, and a busy machine may kill a job before it has recorded why it ends.
    "ReturnToService": 2,
}


def administrator() -> str:
    return pwd.getpwuid(os.geteuid()).pw_name


def files(layout: Layout, overrides: Settings) -> dict[str, str]:
    # Before 24.05 the cgroup plugin cannot be switched off; version 1 does nothing until another plugin asks.
    cgroup = "disabled" if host.version("slurmd") >= (24, 5) else "cgroup/v1"
    texts = {
        "gres.conf": "".join(f"Name=gpu Type=h100 File=/dev/{device}\n" for device in ("zero", "full")),
        "cgroup.conf": f"CgroupPlugin={cgroup}\n",
    }
    settings = {**_base(layout), **_QUICK, **_accounting(layout), **tokens(layout), **_machines(layout)}
    if env := host.loopback_env():  # srun listens too.
        texts["task-prolog"] = "#!/bin/sh\n" + "".join(f"echo export {k}={v}\n" for k, v in env.items())
        settings["TaskProlog"] = f"{layout.folder}/task-prolog"
    spelling = {key.lower(): key for key in settings}
    settings |= {spelling.get(key.lower(), key): value for key, value in overrides.items()}
    return texts | {"slurm.conf": render(settings)}


def render(settings: Settings) -> str:
    return "".join(
        f"{key}{' ' if '=' in key else '='}{value}\n" for key, value in settings.items() if value is not None
    )


def tokens(layout: Layout) -> Settings:
    if not layout.rest:
        return {}
    return {"AuthAltTypes": "auth/jwt", "AuthAltParameters": f"jwt_key={layout.private}/jwt.key"}


def _base(layout: Layout) -> Settings:
    return {
        "ClusterName": CLUSTER,
        "SlurmctldHost": f"localhost({host.LOOPBACK})",
        "SlurmctldPort": layout.ports["slurmctld"],
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "SlurmUser": administrator(),
        "SlurmdUser": administrator(),
        # A requeued job waits until its old credential has expired: 120 s by default, and 5 s at the least.
        "AuthInfo": f"socket={layout.munge_socket},cred_expire=5",
        "StateSaveLocation": f"{layout.private}/state",
        "SlurmctldPidFile": f"{layout.private}/slurmctld.pid",
        "SlurmdPidFile": f"{layout.private}/%n.pid",
        "SlurmdSpoolDir": f"{layout.shared}/%n",
        "SlurmdParameters": "config_overrides",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": host.program("true"),
        # The caller's limits, such as root's on processes, may be more than a job can be given.
        "PropagateResourceLimits": "NONE",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU,CR_LLN",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "GresTypes": "gpu",
        "MaxArraySize": 1001,
        "MaxJobCount": 200_000,
    }


def _accounting(layout: Layout) -> Settings:
    if not layout.accounting:
        return {}
    return {
        "AccountingStorageType": "accounting_storage/slurmdbd",
        "AccountingStorageHost": host.LOOPBACK,
        "AccountingStoragePort": layout.ports["slurmdbd"],
        "AccountingStoragePass": str(layout.munge_socket),
    }


def _machines(layout: Layout) -> Settings:
    sizes = "RealMemory=1048576 TmpDisk=1048576"
    hardware = f"NodeHostname=localhost NodeAddr={host.LOOPBACK} CPUs=64 {sizes} Gres=gpu:h100:2"
    nodes = {f"NodeName={node}": f"Port={layout.ports[node]} {hardware}" for node in NODES}
    return nodes | {f"PartitionName={name}": f"Nodes=ALL MaxTime=7-0 {rule}" for name, rule in _PARTITIONS.items()}
