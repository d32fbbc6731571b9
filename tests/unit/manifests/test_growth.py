"""`grow` and `exit_codes`, as they are read."""

import pytest

POLICY = """
def job_submit(job, uid):
    job.time_limit = min(job.time_limit, 600)
    return 0 if job.pn_min_memory <= 65536 else 1
"""


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("grow: {mem: 8G}", "a.yaml:2:13: error: `grow.mem` has nothing to start from. Set `mem` too."),
        ("mem: 0\ngrow: {mem: 8G}", "nothing to start from"),
        ("mem: 1G\ngrow: {mem: lots}", "Bad value for `grow.mem`"),
        ("time: 1h\ngrow: {time: unlimited}", "Write the most that a job may be given."),
        ("mem: 1G\ngrow: {memory: 8G}", "Did you mean `mem`?"),
        ("exit_codes: {0: retry}", "an exit code from 1 to 255"),
        ("exit_codes: {75: retyr}", "Did you mean `retry`?"),
    ],
)
def test_faults(project, keys, words):
    assert words in "".join(project.faults(f"run: a\n{keys}"))


def test_a_cap_among_the_defaults_need_not_suit_every_job(project):
    project.configure("defaults: {grow: {mem: 8G, time: 90s}, exit_codes: {75: retry, 3: ok}}")
    handling = project.job("run: a\nexit_codes: {3: null}").handling
    assert (handling.grow, handling.exit_codes) == ({"mem": 8192, "time": 120}, {75: "retry"})


def test_growth_is_no_way_around_the_policy(project):
    project.configure("policy: policy.py").write({"policy.py": POLICY})
    manifest = "run: a\nmem: 1G\ntime: 1h\ngrow: {mem: %s, time: 7d}"
    assert project.job(manifest % "64G").handling.grow == {"mem": 65536, "time": 36_000}
    assert "at the caps of its `grow`" in "".join(project.faults(manifest % "65G"))
