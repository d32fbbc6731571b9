"""Running out of memory is `oom`, wherever in the job it happens."""

import pytest

GLUTTON = "python3 -S -c 'import time; held = b\"x\" * (200 << 20); time.sleep(60)'"


def reasons(project):
    return {name: job["reason"].partition(" (")[0] or job["state"] for name, job in project.finish(expect=3).items()}


@pytest.mark.site_only
def test_under_cgroups(project):
    project.job("batch", GLUTTON, mem=60)
    project.job("tasks", f'[ "$SLURM_PROCID" = 0 ] && sleep 600; {GLUTTON}', mem=60, srun=True, nodes=2)
    project.job("own-srun", f"srun --export=ALL {GLUTTON}", mem=60)
    project.job("unlogged", f"srun --export=ALL {GLUTTON} 2> /dev/null || {{ sleep 3; exit 1; }}", mem=60)
    project.job("carries-on", f"srun --export=ALL {GLUTTON} || true", mem=60)
    project.job("killed", "kill -9 $$", mem=60)
    expected = dict.fromkeys(("batch", "tasks", "own-srun", "unlogged"), "out of memory")
    assert reasons(project) == expected | {"carries-on": "succeeded", "killed": "killed by SIGKILL"}


def test_where_slurm_polls_for_it(new_project, new_sandbox):
    polling = {"JobAcctGatherType": "jobacct_gather/linux", "JobAcctGatherFrequency": 1}
    enforced = {"JobAcctGatherParams": "OverMemoryKill", "SelectTypeParameters": "CR_CPU_Memory"}
    project = new_project(new_sandbox(settings=polling | enforced))
    project.job("batch", GLUTTON, mem=100)
    project.job("tasks", GLUTTON, mem=100, srun=True)
    assert reasons(project) == dict.fromkeys(("batch", "tasks"), "out of memory")
