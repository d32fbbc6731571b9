import os
import shutil
import subprocess

import pytest
from uv import find_uv_bin

from tests.support.index import Index

SHOW = "python -c 'import tiny; print(tiny.VERSION)' >> \"$HERE/saw.$RECONCILER_JOB\""


class Lab:
    """A project whose cluster has uv, and a package index that is set for pip alone."""

    def __init__(self, project, index):
        self.project, self.index = project, index
        self.envs = project.root / project.name / "main/envs"
        (project.here / "bin").mkdir()
        shutil.copy(find_uv_bin(), project.here / "bin/uv")
        self.site(f"index-url = {index.url}")

    def site(self, pip_settings, setup=""):
        here = self.project.here
        (here / "pip.conf").write_text(f"[global]\n{pip_settings}\n")
        exports = f"export PATH={here}/bin:/usr/bin:/bin PIP_CONFIG_FILE={here}/pip.conf UV_PYTHON_DOWNLOADS=never"
        self.project.configure(cluster={"login_setup": f"{exports}\n{setup}"})

    def job(self, name, then="", **keys):
        """One that notes which version of `tiny` it sees."""
        self.project.job(name, f"{SHOW}\n{then}", **{"packages": "requirements.txt"} | keys)

    def saw(self, name):
        path = self.project.here / f"saw.{name}"
        return path.read_text().split() if path.exists() else []

    def builds(self):
        return sorted(self.envs.glob("*/[0-9]*"))

    def lock(self, index):
        settings = {"PATH": os.environ["PATH"], "UV_NO_CACHE": "1", "UV_PYTHON_DOWNLOADS": "never"}
        command = [find_uv_bin(), "lock", "--quiet", "--default-index", index.url]
        subprocess.run(command, cwd=self.project.folder, env=settings, check=True)


@pytest.fixture
def new_index():
    made = []

    def make():
        made.append(Index().add("tiny", "1.0").add("tiny", "2.0").add("extra", "1.0"))
        return made[-1]

    yield make
    for index in made:
        index.close()


@pytest.fixture
def lab(project, new_index):
    project.write("requirements.txt", "tiny==1.0\n")
    return Lab(project, new_index())
