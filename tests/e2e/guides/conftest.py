import tempfile
from pathlib import Path

import pytest

from tests.support.guide import Guide


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory(prefix="reconciler-guide-", dir="/tmp") as folder:  # Short enough for a socket.
        yield Path(folder)


@pytest.fixture
def open_guide(new_project, slurm, home):
    return lambda page, replacements: Guide(page, new_project(slurm, transport="ssh"), home, replacements)
