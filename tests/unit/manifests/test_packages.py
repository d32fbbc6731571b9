import json

import pytest

LOCK = """
version = 1
[[package]]
name = "mine"
version = "0"
source = { editable = "." }
[[package]]
name = "tiny"
version = "1.0"
source = { registry = "https://index.example.org/simple" }
"""
PYPROJECT = '[project]\nname = "mine"\ndependencies = ["Tiny>=1"]\noptional-dependencies.gpu = []\n'
REQUIREMENTS = "Tiny_Pkg==1.0 --hash=sha256:ab\nother>=2 ; python_version < '4'\n"


def packages_of(project, name, files, keys=""):
    return project.write(files).job(f"run: x\npackages: {name}\n{keys}").packages


@pytest.mark.parametrize(
    "saved",
    [
        REQUIREMENTS.replace("\n", "\r\n").encode("utf-16"),
        b"\xef\xbb\xbf" + REQUIREMENTS.strip().encode(),
        "# By a tool\n\nTiny_Pkg==1.0 \\\n  --hash=sha256:ab\n  # via x\nother>=2 ; python_version < '4'  # why\n",
    ],
)
def test_requirements_mean_the_same_however_they_are_saved(project, saved):
    clean = packages_of(project, "requirements.txt", {"requirements.txt": REQUIREMENTS})
    assert clean.versions == {"tiny-pkg": "1.0", "other": ">=2 ; python_version < '4'"}
    assert packages_of(project, "./requirements.txt", {"requirements.txt": saved}) == clean


def test_digests_never_change_or_an_upgrade_would_rerun_jobs(project):
    project.write({"uv.lock": LOCK, "pyproject.toml": PYPROJECT, "r.txt": REQUIREMENTS, "e.yml": "dependencies: [a]"})
    keys = "modules: [python]\nenv: {UV_TORCH_BACKEND: cpu}"
    digests = [packages_of(project, name, {}, keys).digest for name in ("uv.lock", "r.txt", "e.yml")]
    assert digests == ["cd88f1886c87935b", "9d0131643c17b396", "539229d57573e804"]


def test_packages_are_no_work_and_count_as_files(project):
    project.write({"r.txt": "a", "t.py": ""})
    without, before = project.job("run: x\nfiles: t.py"), project.job("run: x\nfiles: t.py\npackages: r.txt")
    after = project.write({"r.txt": "a\nb"}).job()
    assert without.fingerprint == before.fingerprint == after.fingerprint
    assert len({without.files.digest, before.files.digest, after.files.digest}) == 3
    assert project.job("run: x\nfiles: t.py\npackages: {file: r.txt, build: job}").files == after.files


@pytest.mark.parametrize(
    ("edit", "matters"),
    [
        ({"pyproject.toml": PYPROJECT + "[tool.ruff]\nline-length = 99"}, False),
        ({"uv.lock": LOCK.replace("\n", "\r\n")}, False),
        ({"src/mine/other.py": ""}, False),
        ({"pyproject.toml": PYPROJECT + "[tool.uv]\ndefault-groups = []"}, True),
        ({"uv.lock": LOCK.replace("1.0", "1.1")}, True),
        ({"uv.lock": LOCK.replace('version = "0"', 'version = "1"')}, False),
        ({"jobs/a.yaml": "run: x\npackages: {file: uv.lock, time: 3h}"}, False),
        ({"jobs/a.yaml": "run: x\npackages: uv.lock\nenv: {LR: 1, UV_CACHE_DIR: /c, https_proxy: p}"}, False),
        ({"jobs/a.yaml": "run: x\npackages: uv.lock\nenv: {UV_TORCH_BACKEND: cpu}"}, True),
        ({".python-version": "3.12"}, True),
        ({"jobs/a.yaml": "run: x\npackages: uv.lock\nmodules: [python/3.12]"}, True),
        ({"jobs/a.yaml": "run: x\npackages: {file: uv.lock, extras: gpu}"}, True),
    ],
)
def test_what_makes_another_environment(project, edit, matters):
    files = {"uv.lock": LOCK, "pyproject.toml": PYPROJECT, "src/mine/__init__.py": ""}
    before = packages_of(project, "uv.lock", files)
    assert before.versions == {"tiny": "1.0"}
    assert (project.write(edit).job().packages.digest != before.digest) == matters


def test_requirements_bring_what_they_name_but_not_the_projects_own_code(project):
    kept = ["-r ../base.txt", "-f wheels", "/opt/site.whl", "lib @ git+https://git.example.org/lib", "-r /etc/site.txt"]
    files = {
        "deps/r.txt": "\n".join([*kept, "-e .[gpu]"]),
        "base.txt": "a==1",
        "wheels/w.whl": "",
        "pyproject.toml": PYPROJECT,
    }
    sources = packages_of(project, "deps/r.txt", files).sources
    assert sources.keys() == {"settings.sh", "tree/deps/r.txt", "tree/base.txt", "tree/wheels/w.whl"}
    assert sources["tree/deps/r.txt"].decode().splitlines() == [*kept, "Tiny>=1"]
    assert b"own_code=(.)" in sources["settings.sh"]


def test_the_spellings_of_pip_freeze_and_of_conda_are_understood(project):
    files = {"r.txt": "-e git+https://git.example.org/lib#egg=lib\n-r file:base.txt", "base.txt": "a==1"}
    sources = packages_of(project, "r.txt", files).sources
    assert sources["tree/r.txt"] == b"git+https://git.example.org/lib#egg=lib\n-r base.txt\n"
    assert "tree/base.txt" in sources


def test_a_variable_that_a_line_names_tells_environments_apart(project):
    project.write({"r.txt": "-f https://wheels.example.org/${CUDA}\ntorch"})
    jobs = project.jobs("run: x\npackages: r.txt\nmatrix: {c: [a, b], n: [1, 2]}\nenv: {CUDA: '${{ matrix.c }}'}")
    assert len({job.packages.digest for job in jobs.values()}) == 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("run: uv sync && uv run t", "`uv sync` may change"),
        ("run: t\nsetup: python -m pip install -U numpy", "`python -m pip install` may change"),
        ("script: s.sh", "`conda activate` leaves"),
        ("run: cd x; . .venv/bin/activate", "`. .venv/bin/activate` leaves"),
        ("run: uv pip install --target own numpy; echo pip install it", ""),
    ],
)
def test_a_command_that_changes_or_leaves_the_environment_gets_a_warning(project, keys, words):
    project.write({"r.txt": "a", "s.sh": "#!/bin/bash\n# first; pip install a\nconda activate mine\n"})
    project.job(f"packages: r.txt\n{keys}")
    assert [words in each.message for each in project.load().project.warnings] == [True] * bool(words)


def test_an_environment_file_loses_its_place_and_keeps_its_versions_as_typed(project):
    text = "name: lab\nprefix: /Users/me\nchannels: [c]\ndependencies:\n- python=3.10\n- c::numpy\n- pip: [tiny==1.10]"
    packages = packages_of(project, "environment.yml", {"environment.yml": text})
    assert packages.versions == {"python": "3.10", "numpy": "any", "tiny": "1.10"}
    dependencies = ["python=3.10", "c::numpy", {"pip": ["tiny==1.10"]}, "pip"]
    assert json.loads(packages.sources["tree/environment.yml"]) == {"channels": ["c"], "dependencies": dependencies}


def test_a_site_profiles_container_settings_do_not_stand_in_the_way(project):
    project.configure("defaults: {container: {runtime: apptainer, mounts: [/data]}}")
    assert packages_of(project, "r.txt", {"r.txt": "a"}).versions == {"a": "any"}


def test_a_default_merges_and_a_matrix_chooses(project):
    project.configure("defaults: {packages: {build: job}}").write({"1.txt": "a==1", "2.txt": "a==2"})
    assert project.job("run: x").packages is None
    jobs = project.jobs("run: x\nmatrix: {v: [1, 2]}\npackages: ${{ matrix.v }}.txt").values()
    assert [(job.packages.versions, job.packages.in_a_job) for job in jobs] == [({"a": "1"}, True), ({"a": "2"}, True)]
    project.configure("defaults: {packages: 1.txt}")
    assert project.job("run: x\npackages: {build: job}").packages.path == "1.txt"
    assert project.job("run: x\npackages: null\ncontainer: {image: i}").packages is None


@pytest.mark.parametrize(
    ("written", "files", "place", "words"),
    [
        ("absent.txt", {}, "jobs/a.yaml:2", "does not exist"),
        ("../r.txt", {}, "jobs/a.yaml:2", "outside the project"),
        ("pyproject.toml", {}, "jobs/a.yaml:2", "Run `uv lock`"),
        ("[numpy]", {}, "jobs/a.yaml:2", "cannot be a list"),
        ("numpy", {}, "jobs/a.yaml:2", "Name a `uv.lock`"),
        ("{build: job}", {}, "jobs/a.yaml:2", "names no file"),
        ("r.txt\ncontainer: {image: i}", {"r.txt": ""}, "jobs/a.yaml:2", "in a container"),
        ("{file: r.txt, extras: [a]}", {"r.txt": ""}, "jobs/a.yaml:2", "are for a `uv.lock`"),
        ("{file: r.txt, time: soon}", {"r.txt": "a"}, "jobs/a.yaml:2", "no time limit"),
        ("{file: r.txt, time: unlimited}", {"r.txt": "a"}, "jobs/a.yaml:2", "no time limit"),
        ("r.txt", {"r.txt": "a\n-r r.txt"}, "r.txt:2", "includes itself"),
        ("r.txt", {"r.txt": "a\n-r ../x.txt"}, "r.txt:2", "outside the project"),
        ("r.txt", {"r.txt": "a\n-e ./absent"}, "r.txt:2", "does not exist"),
        ("r.txt", {"r.txt": "a\n<<<<<<< HEAD"}, "r.txt:2", "merge-conflict"),
        ("uv.lock", {"uv.lock": LOCK}, "jobs/a.yaml:2", "no pyproject.toml"),
        ("uv.lock", {"uv.lock": "a = 1\nb =", "pyproject.toml": ""}, "uv.lock:", "not valid TOML"),
        ("uv.lock", {"uv.lock": "package = 1", "pyproject.toml": ""}, "uv.lock:1", "not in the form"),
        ("uv.lock", {"uv.lock": LOCK.replace('"."', '"../lib"'), "pyproject.toml": ""}, "uv.lock:1", "outside"),
        ("{file: uv.lock, extras: gpus}", {"uv.lock": LOCK, "pyproject.toml": PYPROJECT}, "jobs/a.yaml:2", "`gpu`?"),
        ("e.yml", {"e.yml": "name: a"}, "e.yml:1", "no `dependencies`"),
        ("e.yml", {"e.yml": "dependencies:\n- pip: tiny"}, "e.yml:2", "not a dependency"),
    ],
)
def test_faults(project, written, files, place, words):
    (fault,) = project.write(files).faults(f"run: x\npackages: {written}")
    assert fault.startswith(place)
    assert words in fault


def test_a_lock_that_has_fallen_behind_gets_a_warning(project):
    packages_of(project, "uv.lock", {"uv.lock": LOCK, "pyproject.toml": PYPROJECT.replace('"Tiny', '"torch", "Tiny')})
    (warning,) = project.load().project.warnings
    assert warning.message == "pyproject.toml needs `torch`, which is not locked."


def test_an_empty_file_gets_a_warning(project):
    packages_of(project, "r.txt", {"r.txt": ""})
    (warning,) = project.load().project.warnings
    assert "is empty" in warning.message
