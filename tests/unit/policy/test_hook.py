"""The `job_submit` hook, and what a pull request cannot do."""

from pathlib import Path

import pytest

SITE = """
    import os
    import slurm
    from rules import LONGEST

    def job_submit(job_desc, submit_uid):
        print("noise")
        os.system("echo noise")
        assert (job_desc["name"], job_desc["qos"], submit_uid) == ("a", None, os.getuid())
        if "gpu" in job_desc["tres_per_node"] and job_desc["time_limit"] > LONGEST:
            job_desc["time_limit"] = LONGEST
            job_desc.partition = "gpu"
            job_desc["pn_min_memory"] *= 2
            job_desc["account"] = None
            job_desc.environment["SITE"] = "1"
            slurm.user_msg("Shortened.")
        return 0
"""


@pytest.fixture
def governed(project):
    return project.configure("policy: policy/job_submit.py")


def test_edits_and_messages(governed, capfd):
    governed.write({"policy/job_submit.py": SITE, "policy/rules.py": "LONGEST = 90"})
    job = governed.job("run: x\ntime: 2h\nmem: 2G\ngpus_per_node: h100:2\naccount: lab")
    assert job.options == {"gpus-per-node": "h100:2", "mem": "4G", "partition": "gpu", "time": "01:30:00"}
    assert job.policy_edits == {
        "account": ("lab", None),
        "mem": ("2G", "4G"),
        "partition": (None, "gpu"),
        "time": ("02:00:00", "01:30:00"),
        "env.SITE": (None, "1"),
    }
    assert job.policy_messages == ("Shortened.",)
    assert job.fingerprint == governed.job(policy=False).fingerprint
    assert capfd.readouterr().out == ""
    assert not list(governed.root.rglob("__pycache__"))
    assert not governed.write({"policy/rules.py": "LONGEST = 999"}).job().policy_edits


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("slurm.user_msg('Name an account.'); return -1", "returned -1, not 0. Name an account."),
        ("pass", "returned None"),
        ("return 1 / 0", "at policy/job_submit.py:3: ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return (", "policy/job_submit.py:3:1: error: The policy cannot be loaded: SyntaxError"),
        ("job['qos'] = 'a\\nb'; return 0", "line break"),
        ("job['user_id'] = 12345; return 0", "cannot be changed"),
    ],
)
def test_anything_but_acceptance_is_a_fault(governed, body, words):
    governed.write({"policy/job_submit.py": f"import slurm\ndef job_submit(job, uid):\n    {body}\n"})
    (fault,) = governed.faults("run: x")
    assert words in fault


def test_each_component_is_submitted(governed):
    hook = "def job_submit(job, uid):\n    job['qos'] = 'q'\n    job['min_nodes'] = job['num_tasks']\n    return 0"
    job = governed.write({"policy/job_submit.py": hook}).job("components: [{run: x}, {run: y, ntasks: 2}]")
    assert job.options == {"qos": "q"}
    assert [part.options.get("nodes") for part in job.work.components] == [None, "2"]


def test_a_pull_request_changes_no_connection_and_runs_no_code(project, tmp_path, monkeypatch):
    config = "project: a\npolicy: policy/hook.py\nclusters: {main: {host: trusted, ssh_config: ci/ssh}}"
    hook = """
        import os, sys
        sys.path[:0] = [os.path.dirname(__file__), "policy"]
        import rules
        try:
            import optional
        except ImportError:
            pass

        def job_submit(job, uid):
            job["qos"] = rules.QOS
            return 0
    """
    project.write({"reconciler.yaml": config, "ci/ssh": "# trusted", "policy/hook.py": hook})
    project.write({"policy/rules.py": "QOS = 'trusted'", "jobs/a.yaml": "run: x"}).commit()
    project.git("checkout", "-q", "-b", "request")
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    project.write(dict.fromkeys(("policy/hook.py", "policy/rules.py", "policy/optional.py", "optional.py"), trap))
    project.write({"reconciler.yaml": config.replace("trusted", "other"), "ci/ssh": "# other"}).commit()
    monkeypatch.chdir(project.root)
    monkeypatch.syspath_prepend(project.root)

    loaded = project.load(config_from="main").project
    cluster = loaded.config.clusters["main"]
    assert (cluster.hosts, Path(cluster.ssh_config).read_text()) == (("trusted",), "# trusted")
    assert loaded.jobs[0].options == {"qos": "trusted"}
    assert project.jobs(policy=False).keys() == project.jobs(at="HEAD", policy=False).keys() == {"a"}
    assert "read a file" in project.faults("run: x\nnodelist: ./hosts", config_from="main")[0]
    assert not (tmp_path / "ran").exists()
