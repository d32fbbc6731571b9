"""A build and its jobs on real NFS, with real Lmod. The site has no network, so its index is a folder of wheels."""

import shutil

import pytest
from uv import find_uv_bin

from tests.support import passes
from tests.support.index import wheel
from tests.support.project import eventually

pytestmark = [pytest.mark.site_only, pytest.mark.slow]

SHOW = "python -c 'import tiny; print(tiny.VERSION)' >>\"$HERE/saw\""


def equip(project):
    """With uv, a wheel of `tiny`, and a module that brings another copy of that."""
    here = project.here
    for folder in ("bin", "wheels", "modules", "site-packages"):
        (here / folder).mkdir()
    shutil.copy(find_uv_bin(), here / "bin/uv")
    name, content = wheel("tiny", "1.0")
    (here / "wheels" / name).write_bytes(content)
    (here / "site-packages/tiny.py").write_text("VERSION = 'of the site'")
    (here / "modules/stack.lua").write_text(f'prepend_path("PYTHONPATH", "{here}/site-packages")')
    exports = f"export PATH={here}/bin:$PATH PIP_NO_INDEX=1 PIP_FIND_LINKS={here}/wheels"
    project.configure(
        cluster={"login_setup": f"{exports} PIP_CONFIG_FILE=/dev/null UV_PYTHON_DOWNLOADS=never"},
        defaults={"env": {"HERE": str(here), "MODULEPATH": f"{here}/modules"}, "modules": ["stack"]},
    )
    project.write("requirements.txt", "tiny\n")


def submit(project):
    """Passes without a pause would leave the build little of the one processor."""
    return eventually(lambda: passes.reconcile(project) is not None and project.queue(), seconds=200, every=15)


def test_a_job_uses_what_the_login_node_built_and_notices_a_purge_there(project):
    equip(project)
    project.job("fit", SHOW, packages="requirements.txt", partition="parked")
    [slurm_id] = submit(project)
    [lost] = project.root.rglob("tiny/core.py")
    project.slurm.run("rm", lost).check_returncode()
    project.slurm.run("scontrol", "update", f"JobId={slurm_id}", "Partition=batch").check_returncode()
    project.await_empty_queue()
    assert (project.starts("fit"), passes.states(project)) == ([], {"fit": "retrying"})

    project.job("fit", SHOW, packages="requirements.txt")
    submit(project)
    assert passes.finish(project) == {"fit": "succeeded"}
    assert (project.here / "saw").read_text() == "1.0\n"
