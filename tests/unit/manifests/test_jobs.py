"""What valid files mean."""

import hashlib
import json

import pytest

from reconciler.model.job import Checkpoint, Container, Need
from reconciler.planner.renames import former_name

TYPED = """\
# café
run: |
  echo one
  echo two
time: 12:00:00
env: &env {A: 010, B: no, C: 1.10, D: 1e-3, E: 2024-01-01, F: "null", G: é}
labels: {<<: *env, A: mine}
---
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_yaml_is_read_as_typed_however_it_was_saved(project, encoding, newline):
    job = project.job(TYPED.replace("\n", newline).encode(encoding))
    assert job.work.run == "echo one\necho two"
    assert job.options == {"time": "12:00:00"}
    assert job.work.env == {"A": "010", "B": "no", "C": "1.10", "D": "1e-3", "E": "2024-01-01", "F": "null", "G": "é"}
    assert job.handling.labels == job.work.env | {"A": "mine"}


def test_precedence(project):
    config = """
        project: demo
        defaults: {partition: p, account: p, qos: p, time: 1, mem: 1G, nice: 1, env: {A: p, B: p}, retries: {oom: 2}}
        clusters:
          main:
            defaults: {account: c, qos: c, time: 2, env: {C: c}, container: {runtime: podman}, sbatch: {requeue: yes}}
    """
    script = "#!/bin/sh\r\n#SBATCH -q s -t 3 --mem-per-cpu=1024 --wait -J mine\r\n#SBATCH -a 0-4:2%2 -D /x/\r\nwork\r\n"
    project.write({"reconciler.yaml": config, "s.sh": script.encode()})
    job = project.job("script: s.sh\ntime: 4\nnice: null\nenv: {B: null}\nsbatch: {wait: null, requeue: false}")
    assert job.options == {
        "partition": "p",
        "account": "c",
        "qos": "s",
        "time": "00:04:00",
        "mem-per-cpu": "1G",
        "job-name": "mine",
        "no-requeue": "",
    }
    assert (job.indices, job.throttle, job.work.workdir) == ((0, 2, 4), 2, "/x")
    assert (job.work.env, job.handling.retries["oom"], job.work.container) == ({"A": "p", "C": "c"}, 2, None)
    assert job.work.script.content == script.replace("\r", "").encode()
    job = project.job("run: x\ncontainer: {image: i}\nsbatch: null")
    assert job.work.container == Container("i", "podman")
    assert "requeue" not in job.options


def test_checkpoint(project):
    job = project.job("run: x\ncheckpoint: true")
    assert (job.options, job.handling.retries["timeout"]) == ({"signal": "B:USR1@120"}, 20)
    job = project.job("run: x\ncheckpoint: {signal: SIGTERM, before: 30}\nretries: {timeout: unlimited}")
    assert (job.checkpoint, job.handling.retries["timeout"]) == (Checkpoint("TERM", 30), None)


def test_components_are_complete(project):
    job = project.job("""
        time: 1h
        mem: 1G
        env: {A: a}
        components:
          - {run: one, srun: {gpu_bind: closest, label: true}}
          - {run: two, mem_per_cpu: 2G, env: {B: b}, container: {image: i}}
    """)
    one, two = job.work.components
    assert job.options == {"time": "01:00:00"}
    assert (one.options, one.srun) == ({"mem": "1G", "time": "01:00:00"}, {"gpu-bind": "closest", "label": ""})
    assert (two.options, two.env) == ({"mem-per-cpu": "2G", "time": "01:00:00"}, {"A": "a", "B": "b"})

    project.write({"s.sh": "#!/bin/sh\n#SBATCH -J het -n1 -p a\n#SBATCH hetjob\n#SBATCH -n2\nsrun a : b\n"})
    job = project.job("script: s.sh")
    assert job.options == {"job-name": "het"}
    assert [(part.run, part.options) for part in job.work.components] == [
        ("", {"job-name": "het", "ntasks": "1", "partition": "a"}),
        ("", {"job-name": "het", "ntasks": "2"}),
    ]


def test_matrix_values_reach_any_key(project):
    project.write({"reconciler.yaml": "project: a\nclusters: {x: {defaults: {qos: '${{ matrix.n }}'}}, y: {}}"})
    jobs = project.jobs("""
        run: go ${{matrix.n}}
        matrix: [{site: x, n: 010, note: a b}, {site: y, n: 2, note: $(c)}]
        cluster: ${{ matrix.site }}
        ntasks: ${{ matrix.n }}
        env: {NOTE: "${{ matrix.note }}"}
        renamed_from: old
    """)
    first, second = jobs["a.n=010,note=a b,site=x"], jobs["a.n=2,note=$(c),site=y"]
    assert (first.cluster, first.work.run, first.options) == ("x", "go 010", {"ntasks": "10", "qos": "010"})
    assert (second.cluster, second.ordinal, second.work.env) == ("y", 1, {"NOTE": "$(c)"})
    assert former_name(second) == "old.n=2,note=$(c),site=y"
    assert first.fields["run"] == "go ${{matrix.n}}"


def test_needs(project):
    jobs = project.jobs("""
        {name: report, run: x, matrix: {k: [1, 2]}, needs: [{job: call, allow_failed: true}, "align.lane=1,s=B"]}
        ---
        {name: call, run: x, matrix: {s: [A, B]}, array: 1-2, needs: [{job: align, each: true}]}
        ---
        {name: align, run: x, matrix: {s: [A, B], lane: [1, 2]}, array: 0-3}
    """)
    assert [job.manifest for job in jobs.values()] == ["align"] * 4 + ["call"] * 2 + ["report"] * 2
    paired = Need("align", ("align.lane=1,s=B", "align.lane=2,s=B"), by_index=True, picked=True)
    assert jobs["call.s=B"].needs == (paired,)
    assert jobs["report.k=1"].needs == (
        Need("align", ("align.lane=1,s=B",), picked=True),
        Need("call", ("call.s=A", "call.s=B"), allow_failed=True),
    )
    one, two = jobs["report.k=1"], jobs["report.k=2"]
    assert all(getattr(one, shared) is getattr(two, shared) for shared in ("needs", "options", "work", "fields"))


def test_a_long_chain(project):
    chain = "".join(f"---\nname: j{n}\nrun: x\nneeds: j{n + 1}\n" for n in range(1500)) + "---\nname: j1500\nrun: x"
    assert list(project.jobs(chain)) == [f"j{n}" for n in range(1500, -1, -1)]


EVERYTHING = """
    {name: p, run: x, matrix: {v: [1]}}
    ---
    name: all
    script: s.sh
    args: [é]
    modules: [m]
    setup: s
    env: {A: "${{ matrix.v }}"}
    files: [s.sh]
    track_files: true
    workdir: /w
    outputs: {o: p}
    container: {image: i, runtime: podman, mounts: [/m], args: [-a], workdir: /c}
    srun: {label: true}
    needs: [{job: p, each: true, allow_failed: true}]
    revision: 2
    matrix: {v: [1]}
    ---
    {name: het, components: [{run: x, srun: true}, {run: y, env: {A: b}}]}
    ---
    {name: plain, run: x}
"""


def test_fingerprints_never_change(project):
    """Ledgers hold these. If this fails, the release would run every user's finished jobs again."""
    jobs = project.write({"s.sh": "#!/bin/sh\n#SBATCH -t 1\nwork\n"}).jobs(EVERYTHING)
    assert {name: job.fingerprint for name, job in jobs.items()} == {
        "p.v=1": "889804c8ad223784",
        "het": "92b159b5a0760073",
        "plain": "c400e8bf496adbd8",
        "all.v=1": "e0d62205b53ffc16",
    }


def test_fingerprints_follow_meaning(project):
    def fingerprint(manifest):
        return project.job(manifest).fingerprint

    project.write({"f": "1", "g": "1"})
    base = "run: x\nenv: {A: 1, B: 2}\nfiles: [f, g]\n"
    same = [
        "# note\nfiles: [./g, f]\nenv: {B: '2', A: 1}\nrun: |\n  x\n",
        base + "name: b\nmem: 1G\narray: 0-3\ncheckpoint: true\nlabels: {a: b}\nsrun: false\nmodules: []",
        base + "track_files: true",
    ]
    other = ["srun: true", "revision: 1", "setup: y", "workdir: /w", "matrix: {v: [1]}"]
    assert {fingerprint(manifest) for manifest in same} == {before := fingerprint(base)}
    assert len({before, *(fingerprint(base + line) for line in other)}) == len(other) + 1
    project.write({"f": "2"})
    assert fingerprint(base) == before

    project.write({"s": "#!/bin/sh\n#SBATCH -t 1\nx\n", "moved": "#!/bin/sh\n\n##SBATCH -t 1\n#SBATCH -t 2\nx"})
    project.write({"edited": "#!/bin/sh\n#SBATCH -t 1\ny\n"})
    assert fingerprint("script: s") == fingerprint("script: moved") != fingerprint("script: edited")


def test_a_point_has_the_fingerprint_of_its_whole_canonical_text(project):
    rest = """\nenv: {run: 'é"'}\nsetup: s\nworkdir: /w\nmatrix: {b: [é], a: [x], c: ['"\\']}"""
    meaning = {"env": {"run": 'é"'}, "run": 'echo "é"', "setup": "s", "workdir": "/w"}
    parts = meaning, {"a": "x", "b": "é", "c": '"\\'}
    text = "".join(json.dumps(part, sort_keys=True, separators=(",", ":")) for part in parts)
    for run in ('run: echo "${{ matrix.b }}"', 'run: echo "é"'):
        assert project.job(run + rest).fingerprint == hashlib.sha256(text.encode()).hexdigest()[:16]
