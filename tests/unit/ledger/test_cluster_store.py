"""The ledger's files stay few, and a pass that slept through many versions wins none of them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import reconciler.ledger
from tests.support.project import eventually
from tests.support.release import RELEASE

SCRIPT = (Path(reconciler.ledger.__file__).parent / "cluster.sh").read_text()
KEPT = 16


def swap(root, serial, script=SCRIPT, text=b"ours"):
    command = ["bash", "-c", script, "bash", "swap", root, str(serial), str(len(text))]
    return subprocess.run(command, input=text, capture_output=True).stdout == b"won\n"


def write(root, serials):
    assert all(swap(root, serial) for serial in serials)


def read(root):
    return subprocess.check_output(["bash", "-c", SCRIPT, "bash", "read", root]).split()


@pytest.fixture(params=["this", RELEASE])
def script(request):
    show = ["git", "-C", Path(__file__).parent, "show", f"{RELEASE}:reconciler/ledger/cluster.sh"]
    return SCRIPT if request.param == "this" else subprocess.check_output(show, text=True)


def test_old_versions_go_and_so_do_those_that_the_first_release_left(tmp_path):
    for serial in (*range(1, 40), *range(990, 1005)):
        (path := tmp_path / f"ledger/{serial // 1000:06}/{serial:09}").parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    write(tmp_path, range(1005, 1025))
    assert [int(path.name) for path in sorted(tmp_path.glob("ledger/0*/*"))] == [1, *range(1024 - KEPT, 1025)]
    assert read(tmp_path) == [b"000001024", b"ours"]


@pytest.mark.parametrize("serial", [1, 3])
def test_a_pass_that_sleeps_just_before_its_link_wins_no_serial_again(tmp_path, script, serial):
    write(tmp_path, range(1, serial))
    sleeps = f'ln() {{ : >{tmp_path}/asleep; until [[ -e {tmp_path}/awake ]]; do sleep 0.1; done; command ln "$@"; }}\n'
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(swap, tmp_path, serial, sleeps + script, b"slow")
        try:
            eventually((tmp_path / "asleep").exists)
            write(tmp_path, range(serial, 2 * KEPT + 1))
            assert not (tmp_path / "ledger/000000/000000003").exists()
        finally:
            (tmp_path / "awake").touch()
        assert not slow.result()
    assert not any(swap(tmp_path, stale, script, b"slow") for stale in (1, 2, 5, KEPT, KEPT + 1))
    assert read(tmp_path) == [b"%09d" % (2 * KEPT), b"ours"]
    assert swap(tmp_path, 2 * KEPT + 1, script)
