"""Gives the tests that wait for minutes longer than the `timeout` of pyproject.toml."""

import os

import pytest

LONG = 3600


def pytest_collection_modifyitems(items):
    for item in items:
        if "FUZZ_EXAMPLES" in os.environ or any(map(item.get_closest_marker, ("slow", "containers"))):
            item.add_marker(pytest.mark.timeout(LONG))
