import pytest

from tests.support import reports
from tests.support.browser import Browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as started:
        yield started


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return reports.lab().write(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def page(browser):
    """The browser, for a test after which it must have nothing to complain of."""
    yield browser
    assert browser.complaints() == []
