"""The site has the traits that it is there for. Without them, the tests that run on it would prove nothing."""

import secrets

import pytest

from tests.support.project import eventually

pytestmark = pytest.mark.site_only


def on(slurm, node, script, *options):
    return slurm.run("srun", "--quiet", f"--nodelist={node}", *options, "bash", "-c", script)


def test_an_ordinary_user_runs_jobs_in_cgroups_on_two_hosts(slurm):
    assert slurm.run("scontrol", "reconfigure").returncode != 0
    for node in ("n1", "n2"):
        user, host, *cgroups = on(slurm, node, "id -un; hostname; cat /proc/self/cgroup").stdout.splitlines()
        assert (user, host) == (slurm.user, node)
        assert any(":freezer:" in line and "/job_" in line for line in cgroups)


def test_memory_is_enforced(slurm):
    name = secrets.token_hex(4)
    hog = on(slurm, "n1", "exec tail /dev/zero", "--mem=50M", f"--job-name={name}")
    assert "Out Of Memory" in hog.stderr
    eventually(lambda: "OUT_OF_MEMORY" in slurm.run("sacct", "-Pn", f"--name={name}", "-o", "State").stdout)


def test_a_host_does_not_see_at_once_what_another_wrote(slurm):
    folder = slurm.scratch / secrets.token_hex(4)
    look = f"if [ -e {folder}/new ]; then echo there; else echo absent; fi"
    script = f"mkdir {folder}; {look}; srun --quiet touch {folder}/new; {look}; stat -f -c %T {folder}"
    assert slurm.run("bash", "-c", script).stdout.split() == ["absent", "absent", "nfs"]
    assert slurm.fetch(folder / "new").exists()
    assert not slurm.fetch(folder / "never").exists()


def test_nodes_can_read_the_home_and_not_write_it(slurm):
    assert slurm.run("bash", "-c", "echo hello >~/greeting").returncode == 0
    done = on(slurm, "n2", "cat ~/greeting; touch ~/reply")
    assert done.stdout == "hello\n"
    assert "Read-only file system" in done.stderr


def test_files_count_against_a_quota(slurm):
    folder = slurm.scratch / secrets.token_hex(4)
    with slurm.file_quota(1):
        assert "Disk quota exceeded" in slurm.run("mkdir", folder).stderr
    assert on(slurm, "n1", f"mkdir {folder}").returncode == 0


def test_sbatch_exports_nothing(slurm):
    log = slurm.home / secrets.token_hex(4)
    slurm.run("env", "MINE=1", "sbatch", f"--output={log}", "--wrap=echo ${MINE:-unset} $SLURM_EXPORT_ENV")
    assert eventually(lambda: log.exists() and log.read_text()).split() == ["unset", "NONE"]
