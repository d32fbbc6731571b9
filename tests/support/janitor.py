"""Take down every cluster under a folder once standard input closes, as it does even when pytest is killed."""

import contextlib
import shutil
import sys
from pathlib import Path

from reconciler.errors import Permanent
from reconciler.sandbox import Sandbox
from tests.site.cluster import Site

if __name__ == "__main__":
    parent = Path(sys.argv[1])
    sys.stdin.read()
    for folder in parent.iterdir():
        with contextlib.suppress(Permanent):  # It was interrupted before it had started anything.
            (Site(folder) if Site.is_in(folder) else Sandbox.attach(folder)).down()
    shutil.rmtree(parent)
