"""The git store, against real repositories."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from reconciler.errors import Permanent, Temporary
from reconciler.ledger.git import GitLedger
from reconciler.model.attempt import Attempt
from reconciler.model.codec import Damaged
from reconciler.model.ledger import Ledger, Missing


def git(folder, *args, **run):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.run(
        ["git", "-C", folder, *identity, *args], check=True, capture_output=True, text=True, **run
    ).stdout


@pytest.fixture
def checkout(tmp_path):
    git(tmp_path, "init", "--bare", "remote.git")
    git(tmp_path, "init", "work")
    git(tmp_path / "work", "remote", "add", "origin", "../remote.git")
    return tmp_path / "work"


def store(checkout, cluster="main"):
    return GitLedger(checkout, "vision", cluster)


def ledger(serial, *jobs):
    return Ledger(serial=serial).put(Attempt(job, None, job.encode().hex()) for job in jobs)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_fresh_runner_reads_what_was_written_and_the_checkout_is_untouched(checkout):
    hook = checkout / ".git/hooks/pre-push"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    before, writer = snapshot(checkout), store(checkout)
    assert writer.read(None) == Missing()
    writer.swap(None, ledger(1, "a"))
    written = writer.swap(None, ledger(2, "b"), archived=ledger(0, "old"))

    reader = store(checkout)
    assert reader.read(None) == written
    assert [attempt.job for attempt in reader.recall(None, written, None)] == ["old"]
    assert store(checkout, "other").read(None) == Missing(("main",))
    assert snapshot(checkout) == before
    assert git(checkout.parent / "remote.git", "for-each-ref", "--format=%(refname)") == "refs/reconciler/vision/main\n"


@pytest.mark.parametrize("serial", [1, 2])
def test_of_several_writers_one_wins(checkout, serial):
    if serial == 2:
        store(checkout).swap(None, ledger(1))
    racers = [store(checkout) for _ in range(4)]
    for racer in racers:
        racer.read(None)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda racer: racer.swap(None, ledger(serial, "same")), racers))
    assert sum(result is not None for result in results) == 1


def test_a_push_that_lands_and_reports_failure_has_won(checkout, tmp_path, monkeypatch):
    real = subprocess.check_output(["which", "git"], text=True).strip()
    (tmp_path / "git").write_text(f'#!/bin/sh\n{real} "$@" || exit\n[ "$3" != push ]\n')
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert store(checkout).swap(None, ledger(1, "a"))


@pytest.mark.parametrize(("runner", "setting"), [("GITLAB_CI", "Job token"), ("GITHUB_ACTIONS", "contents: write")])
def test_a_refused_push_names_the_setting_that_allows_it(checkout, monkeypatch, runner, setting):
    hook = checkout.parent / "remote.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    monkeypatch.delenv("GITLAB_CI", raising=False)
    monkeypatch.setenv(runner, "true")
    with pytest.raises(Permanent, match=setting):
        store(checkout).swap(None, ledger(1))


def test_trouble_is_never_an_empty_ledger(checkout):
    remote = checkout.parent / "remote.git"
    (remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    with pytest.raises(Permanent, match="right to push"):
        store(checkout).swap(None, ledger(1))

    empty = git(remote, "commit-tree", "-m", "x", git(remote, "mktree", input="").strip()).strip()
    git(remote, "update-ref", "refs/reconciler/vision/main", empty)
    with pytest.raises(Damaged):
        store(checkout).read(None)

    remote.rename(checkout.parent / "gone")
    with pytest.raises(Temporary):
        store(checkout).read(None)
    git(checkout, "remote", "remove", "origin")
    with pytest.raises(Permanent, match="git remote add"):
        store(checkout).read(None)


def test_it_connects_as_an_include_for_the_checkout_says(checkout, tmp_path, monkeypatch):
    (tmp_path / "ssh").write_text('#!/bin/bash\nexec sh -c "${@: -1}"\n')
    (tmp_path / "lab").write_text(f"[core]\nsshCommand = bash {tmp_path}/ssh\n[ssh]\nvariant = simple\n")
    (tmp_path / "global").write_text(f'[core]\nsshCommand = false\n[includeIf "gitdir:{checkout}/"]\npath = lab\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    git(checkout, "remote", "set-url", "origin", f"localhost:{tmp_path}/remote.git")
    assert store(checkout).swap(None, ledger(1, "a"))
