"""Bundles reach the file system whole, with their folders, in few round trips."""

import hashlib
from pathlib import Path

import pytest

from reconciler.cluster import archives
from reconciler.cluster.storage import Storage
from reconciler.errors import Temporary
from reconciler.model.job import File
from reconciler.model.layout import Layout
from reconciler.model.submission import Bundle
from reconciler.transport.settings import Connection
from reconciler.transport.shell import Shell

DATA = bytes(range(256)) * 2001
FILE = File("data", hashlib.sha256(DATA).hexdigest(), len(DATA))


@pytest.fixture
def shell():
    with Shell(Connection("main")) as shell:
        yield shell


def bundle_of(number, layout):
    texts = {f"{layout.attempt_folder(number)}/recipe": b"%d" % number * 400, f"{layout.base}/inputs/list": b"list"}
    folders = frozenset({f"{layout.base}/logs/it's $(job)\n{number}", f"{layout.base}/missing/./logs"})
    return Bundle(folders, texts, {layout.blob(FILE.sha256): FILE})


@pytest.mark.parametrize(("base", "largest", "round_trips"), [("root", 1 << 30, 3), ("work", 200_000, 5)])
def test_bundles_arrive_with_their_folders(shell, tmp_path, monkeypatch, base, largest, round_trips):
    monkeypatch.setattr(archives, "_LARGE", largest)
    layout = Layout(f"{tmp_path}/root", f"{tmp_path}/{base}")
    bundles = [bundle_of(number, layout) for number in range(250)]
    Storage(shell, "p").ship(layout, iter(bundles), lambda file: [DATA[:7], DATA[7:]])

    wanted = {path: text for bundle in bundles for path, text in bundle.texts.items()}
    found = {str(path): path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert found == wanted | {layout.blob(FILE.sha256): DATA}
    assert {path.name for path in Path(layout.base, "logs").iterdir()} == {f"it's $(job)\n{n}" for n in range(250)}
    assert not Path(layout.base, "missing").exists()
    assert shell.round_trips == round_trips


def test_nothing_of_an_archive_that_breaks_off_is_put_in_place(shell, tmp_path):
    layout = Layout(str(tmp_path), str(tmp_path))

    def bundles():
        yield from (bundle_of(number, layout) for number in range(500))
        raise Temporary("It breaks off.")

    with pytest.raises(Temporary, match="breaks off"):
        Storage(shell, "p").ship(layout, bundles(), lambda file: [DATA])
    shell.run("true")
    assert not list(tmp_path.glob("[!.]*"))
