"""Folders, commits, and what git knows."""

import pytest

from reconciler.errors import Permanent, Temporary
from reconciler.model.project import Checkout
from reconciler.workspace.project import find_root, load_config

TREE = {".gitignore": ".env\n*.pyc\n", ".env": "SECRET=1", "src/a.py": "a", "src/a.pyc": "", "src/.rc": "", "b.py": "b"}


def shipped(project, patterns, **options):
    return [file.path for file in project.job(f"run: x\nfiles: {patterns}", **options).files.files]


@pytest.mark.parametrize("in_git", [False, True])
def test_files_are_never_ignored_or_outside(project, in_git):
    project.write(TREE | {"../outside": "x"})
    if in_git:
        project.commit()
    for name, target in {"lib": "src", "out": "../outside", "env": ".env", "conf": ".git/config"}.items():
        (project.root / name).symlink_to(target)
    assert shipped(project, ["src/", "*.py"]) == ["b.py", "src/.rc", "src/a.py"]
    assert shipped(project, ["**/*.py"]) == ["b.py", "lib/a.py", "src/a.py"]
    for path in ("out", "env", "conf", ".env", "lib/a.pyc"):
        for manifest in (f"run: x\nfiles: {path}", f"script: {path}", f"run: x\nmatrix: {{from: {path}}}"):
            (fault,) = project.faults(manifest)
            assert path in fault
            assert "SECRET" not in fault


def test_a_file_is_shipped_as_it_was_planned(project):
    loaded = project.write(TREE | {"jobs/a.yaml": "run: x\nfiles: b.py"}).load()
    (file,) = loaded.project.jobs[0].files.files
    assert b"".join(loaded.read(file)) == b"b"
    project.write({"b.py": "c"})
    with pytest.raises(Temporary, match="changed"):
        list(loaded.read(file))


def test_a_commit_reads_like_its_checkout(project):
    inner = project.at(project.root / "sub").configure("").write(TREE | {"jobs/a.yaml": "run: x\nfiles: [lib, b.py]"})
    (inner.root / "lib").symlink_to("src")
    (inner.root / "b.py").chmod(0o755)
    commit = project.commit()
    project.write({"elsewhere": ""})
    before = inner.load().project
    assert before.checkout == Checkout(commit, clean=True, branch="main")
    assert [file.executable for file in before.jobs[0].files.files] == [True, False, False]
    inner.write({"jobs/b.yaml": "run: y", "b.py": "edited"})
    assert not inner.load().project.checkout.clean
    assert inner.load(at="HEAD").project == before
    with pytest.raises(Permanent, match="not a commit"):
        inner.load(at="--all")


def test_what_git_left_out_is_not_a_removed_job(project):
    project.write({"jobs/team/a.yaml": "run: x"})
    commit = project.commit()
    project.git("sparse-checkout", "set", "docs")
    assert "not checked out" in project.faults()[0]
    project.git("sparse-checkout", "disable")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},jobs/more")
    (project.root / "jobs/more").mkdir()
    assert "not checked out" in project.faults()[0]


def test_a_detached_shallow_clone(project, tmp_path):
    old, _ = project.commit(), project.commit()
    project.git("checkout", "-q", "-b", "side", old)
    side = project.write({"f": ""}).commit()
    project.git("clone", "-q", "--depth=1", "--branch=main", project.root.as_uri(), tmp_path / "ci")
    clone = project.at(tmp_path / "ci")
    clone.git("checkout", "-q", "--detach")
    clone.git("branch", "-D", "main")
    loaded = clone.load()
    assert loaded.project.checkout.branch == "main"
    assert [loaded.descends_from(commit) for commit in (old, side, "0" * 40, "--all")] == [True, False, False, False]
    clone.git("update-ref", "refs/remotes/pull/1/merge", clone.commit())
    assert clone.load().project.checkout.branch == ""


def test_finding_and_naming_a_project(project, tmp_path):
    project.write({"jobs/a.yaml": "broken: ["})
    assert find_root(project.root / "jobs") == project.root
    assert load_config(project.root, name="mine").project == "mine"
    with pytest.raises(Permanent, match="reconciler init"):
        find_root(tmp_path)
    with pytest.raises(Permanent, match="cannot name a project"):
        load_config(project.root, name="feature/x")


@pytest.mark.parametrize("committed", [False, True])
def test_a_large_file_comes_in_pieces_and_as_git_stores_it(project, committed):
    content = b"x" + b"\r\n" * 1_200_000  # Every piece would end between the two.
    project.write({".gitattributes": "data text", "jobs/a.yaml": "run: x\nfiles: data"})
    (project.root / "data").write_bytes(content)
    commit = project.commit()
    loaded = project.load(at=commit if committed else "")
    pieces = list(loaded.read(loaded.project.jobs[0].files.files[0]))
    assert len(pieces) > 1
    assert b"".join(pieces) == content.replace(b"\r\n", b"\n")
