import pytest

from tests.support.comparison import Comparison
from tests.support.trackers import tracked  # noqa: F401


@pytest.fixture
def compare(project):
    return Comparison(project)
