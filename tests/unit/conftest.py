import pytest

from tests.support.folder import Folder


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project").configure("")
