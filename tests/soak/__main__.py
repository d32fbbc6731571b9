import argparse
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from reconciler.sandbox import Sandbox
from tests.soak.audit import Audit
from tests.soak.chaos import Chaos
from tests.soak.workload import Workload
from tests.support.passes import STORES
from tests.support.project import Project


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description="Exits 1 if a promise was broken.")
    parser.add_argument("--jobs", type=int, default=1000, help="how many must succeed (default: 1000)")
    parser.add_argument("--ledger", choices=STORES, default="cluster")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes the choices, not the timing")
    parser.add_argument("--break-claim", action="store_true", help="let twins work, to see the soak fail")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))

    started = time.monotonic()
    print(f"{options.jobs} jobs, ledger: {options.ledger}, seed {options.seed}", flush=True)
    with tempfile.TemporaryDirectory(prefix="reconciler-soak-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o711)
        account = "news" if os.geteuid() == 0 else None
        with Sandbox.up(folder / "slurm", accounting=True, account=account, settings={"MinJobAge": 10}) as slurm:
            workload = Workload(Project(folder / "project", slurm), options.ledger, options.break_claim)
            chaos = Chaos(workload, random.Random(options.seed))
            chaos.run(options.jobs)
            audit = Audit(workload)
            broken = audit.broken()
            for slurm_id in sorted(broken["left behind"])[:3]:
                print(audit.explain(slurm_id))
            if any(broken.values()):
                print(f"The records and logs are kept in {audit.keep()}")
            print(", ".join(f"{count} {what}" for what, count in (chaos.counts | audit.counts()).items()))
    for promise, jobs in broken.items():
        print(f"{promise + ':':13}{len(jobs)}  {' '.join(sorted(jobs)[:8])}".rstrip())
    print(f"in {time.monotonic() - started:.0f} s")
    sys.exit(any(broken.values()))


if __name__ == "__main__":
    main()
