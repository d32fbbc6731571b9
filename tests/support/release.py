"""The first release itself, taken from this repository's history."""

import subprocess
from pathlib import Path

RELEASE = "0597055"


def unpack_release(folder):
    """With that folder as PYTHONPATH, `reconciler` is the release."""
    command = ["git", "-C", Path(__file__).parents[2], "archive", RELEASE, "reconciler", "schemas"]
    subprocess.run(["tar", "-xC", folder], input=subprocess.check_output(command), check=True)
    return folder
