"""Keep a site up between runs of pytest: python -m tests.site up|down FOLDER."""

import argparse
from pathlib import Path

from tests.site.cluster import Site

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("action", choices=["up", "down"])
parser.add_argument("folder", type=Path)
args = parser.parse_args()

if args.action == "down":
    if Site.is_in(args.folder):
        Site(args.folder).down()
elif args.folder.exists():
    parser.error(f"{args.folder} exists already. If it holds a site, take that down first.")
else:
    site = Site.up(args.folder)
    print(f"Test on it:  pytest --site-in {site.folder} TESTS")
    print(f"Log in:      ssh -F {site.ssh_config} sandbox    (-l root to administer)")
