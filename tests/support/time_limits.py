"""Gives the tests that wait for minutes longer than the `timeout` of pyproject.toml."""

import os

import pytest

from tests.support import project

LONG = 3600
ON_SITE = 900


def pytest_collection_modifyitems(config, items):
    on_site = config.getoption("--site") or config.getoption("--site-in")
    project.patience = 4 if on_site else 1
    for item in items:
        if "FUZZ_EXAMPLES" in os.environ or any(map(item.get_closest_marker, ("slow", "containers", "frameworks"))):
            item.add_marker(pytest.mark.timeout(LONG))
        elif on_site:
            item.add_marker(pytest.mark.timeout(ON_SITE))
