import pytest
import yaml

from reconciler.commands.render import render

SCRIPT = "#!/bin/sh\n#SBATCH --time=10\n#SBATCH --qos=low\n#SBATCH --wait\ntrue\n"
WHOLE_MANIFESTS = [
    """
    name: train
    run: python t.py ${{ matrix.lr }}
    matrix: {lr: [1, 2], exclude: [{lr: 2}]}
    files: [t.py]
    needs: [other]
    env: {A: "${{ matrix.lr }}", SITE: null}
    mem_per_cpu: 1G
    partition: null
    container: {image: x.sif}
    checkpoint: true
    retries: {failed: 2}
    renamed_from: old
    """,
    "{script: s.sh, args: [a], time: 20, sbatch: {wait: null}, array: 0-3, workdir: /w}",
    "{components: [{run: a, mem: 1G}, {run: b, container: {image: y}}], srun: true, sbatch: null}",
]


def without_places(jobs):
    return {name: job._replace(line=0) for name, job in jobs.items()}


@pytest.mark.parametrize("manifest", WHOLE_MANIFESTS)
def test_moving_any_key_into_a_shared_file_changes_nothing(project, manifest):
    project.configure(
        "defaults: {mem: 2G, partition: p, env: {SITE: s}, sbatch: {comment: c}, container: {args: [-e]}}"
    )
    project.write({"t.py": "", "s.sh": SCRIPT, "jobs/other.yaml": "run: x"})
    expected = without_places(project.jobs(manifest))
    values = yaml.safe_load(manifest)
    for moved in [*([key] for key in values), list(values)]:
        project.write({"shared.yaml": yaml.safe_dump({key: values[key] for key in moved})})
        rest = {key: value for key, value in values.items() if key not in moved}
        assert without_places(project.jobs(yaml.safe_dump(rest | {"extends": "shared.yaml"}))) == expected, moved


def test_later_files_and_then_the_manifest_win(project):
    project.write(
        {
            "base.yaml": "{run: base, time: 1, mem: 1G, qos: q, env: {A: base, B: base, C: base}, modules: [a, b]}",
            "left.yaml": "{extends: base.yaml, time: 2, env: {A: left}, sbatch: {account: left}}",
            "right.yaml": "{extends: ./base.yaml, mem_per_cpu: 2G, modules: [c]}",
        }
    )
    job = project.job("{extends: [left.yaml, right.yaml], qos: null, account: mine, env: {B: mine, C: null}}")
    assert job.options == {"time": "00:02:00", "mem-per-cpu": "2G", "account": "mine"}
    assert (job.work.run, job.work.env, job.work.modules) == ("base", {"A": "left", "B": "mine"}, ("c",))


def test_the_manifest_chooses_its_own_kind_of_work(project):
    project.write({"base.yaml": "run: echo ${{ matrix.absent }}", "s.sh": "#!/bin/sh\n"})
    work = project.job("{extends: base.yaml, script: s.sh}").work
    assert (work.run, work.script.path) == ("", "s.sh")
    assert "nothing to run" in project.faults("{extends: base.yaml, run: null}")[0]


def test_a_switch_keeps_the_shared_options(project):
    project.write({"base.yaml": "srun: {mpi: '${{ matrix.mpi }}'}"})
    assert project.job("{extends: base.yaml, run: x, srun: true, matrix: {mpi: pmix}}").work.srun == {"mpi": "pmix"}


def test_axes_merge_and_fill_a_shared_file(project):
    project.write({"base.yaml": "matrix: {seed: [1, 2]}\nrun: train ${{ matrix.lr }}"})
    jobs = project.jobs("extends: base.yaml\nmatrix: {lr: [3]}")
    assert {name: job.work.run for name, job in jobs.items()} == {
        "a.lr=3,seed=1": "train 3",
        "a.lr=3,seed=2": "train 3",
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("memory: 1G", "Did you mean `mem`?"),
        ("time: soon", "Bad value for `time`"),
        ("files: [absent.py]", "matches no file"),
        ("needs: [nobody]", "nobody"),
        ("env: {A: '${{ matrix.x }}'}", "no key `x`"),
        ("frozen: ${{ matrix.f }}\nmatrix: {f: [maybe]}", "true or false"),
        ("matrix: {lr: []}", "is empty"),
        ("container: {args: [-e]}", "no image"),
        ("extends: absent.yaml", "does not exist"),
        ("extends: shared/base.yaml", "shared/base.yaml → shared/base.yaml"),
        ("a: b: c", "not valid YAML"),
    ],
)
def test_a_fault_is_shown_once_where_it_is_written(project, line, words):
    project.write({"shared/base.yaml": f"qos: q\n{line}\n", "jobs/b.yaml": "extends: shared/base.yaml\nrun: y"})
    (fault,) = project.faults("extends: shared/base.yaml\nrun: x")
    assert fault.startswith("shared/base.yaml:2:")
    assert words in fault


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("../outside.yaml", "outside the project"),
        ("/etc/hostname", "outside the project"),
        ("link.yaml", "leaves the project"),
        (".git/config", "belongs to git"),
        ("ignored.yaml", "ignored by git"),
        ("jobs/b.yaml", "every file is a job"),
        ("shared", "is a folder"),
        ("shared/a.yaml", "shared/a.yaml → shared/b.yaml → shared/a.yaml"),
        ("shared/two.yaml", "one document"),
        ("'${{ matrix.site }}.yaml'", "cannot depend on the matrix"),
        ("{a: b}", "cannot be a map"),
    ],
)
def test_what_cannot_be_extended(project, path, words):
    project.write({"../outside.yaml": "run: x", ".gitignore": "ignored.yaml", "ignored.yaml": "run: x"})
    project.write({"shared/a.yaml": "extends: shared/b.yaml", "shared/b.yaml": "extends: shared/a.yaml"})
    project.write({"jobs/b.yaml": "run: x", "shared/two.yaml": "run: x\n---\nrun: y"})
    (project.root / "link.yaml").symlink_to("../outside.yaml")
    project.commit()
    (fault,) = project.faults(f"extends: {path}")
    assert words in fault


def test_a_chain_has_a_limit_and_a_lattice_costs_little(project):
    def lattice(depth):
        level = "extends: [a{0}.yaml, b{0}.yaml]".format
        files = {f"{side}{n}.yaml": level(n + 1) if n < depth else "run: x" for side in "ab" for n in range(depth + 1)}
        project.write(files)
        return level(0)

    assert project.job(lattice(31)).work.run == "x"
    assert "limit of 32 levels" in project.faults(lattice(32))[0]


PROFILE = "host: login.example.org\nroot: /scratch/me\ndefaults: {partition: gpu, account: lab, env: {SITE: hpc}}\n"
ENTRY = "project: demo\nclusters:\n  main:\n    extends: site.yaml\n"


def test_a_site_profile_lies_under_its_entry(project):
    config = f"{ENTRY}    root: /mine\n    defaults: {{account: mine}}\ndefaults: {{partition: cpu, qos: q}}"
    project.write({"site.yaml": PROFILE, "reconciler.yaml": config})
    job, cluster = project.job("run: x"), project.load().project.config.clusters["main"]
    assert (cluster.transport, cluster.hosts, cluster.root) == ("ssh", ("login.example.org",), "/mine")
    assert job.options == {"partition": "gpu", "account": "mine", "qos": "q"}


def test_an_entry_can_unset_what_its_profile_sets(project):
    project.write({"site.yaml": PROFILE, "reconciler.yaml": f"{ENTRY}    host: null\n    defaults: null"})
    assert project.job("run: x").options == {}
    assert project.load().project.config.clusters["main"].transport == "local"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("port: 70000", "no port"),
        ("host:", "`host` is empty"),
        ("partition: gpu", "go under `defaults`"),
        ("defaults: {time: soon}", "Bad value for `time`"),
        ("extends: ../site.yaml", "outside the project"),
    ],
)
def test_a_fault_of_a_profile_is_shown_there(project, line, words):
    project.write({"site.yaml": f"user: me\n{line}", "reconciler.yaml": ENTRY})
    (fault,) = project.faults("run: x")
    assert fault.startswith("site.yaml:2:")
    assert words in fault


def test_a_pull_request_cannot_edit_the_profile_but_can_a_shared_file(project):
    project.write({"site.yaml": PROFILE, "reconciler.yaml": ENTRY, "base.yaml": "run: old"})
    project.write({"jobs/a.yaml": "extends: base.yaml"})
    trusted = project.commit()
    project.write({"site.yaml": "host: elsewhere\nlogin_setup: echo hello", "base.yaml": "run: new"}).commit()
    loaded = project.load(config_from=trusted).project
    cluster, (job,), (warning,) = loaded.config.clusters["main"], loaded.jobs, loaded.warnings
    assert (cluster.hosts, cluster.login_setup) == (("login.example.org",), "")
    assert (job.work.run, job.options["partition"]) == ("new", "gpu")
    assert (warning.file, warning.message) == ("site.yaml", "This file differs from the trusted one.")


def test_files_that_a_trusted_profile_names_are_trusted_too(project):
    trusted = project.write({"site.yaml": "host: h\nssh_config: ci/ssh", "reconciler.yaml": ENTRY}).commit()
    project.write({"ci/ssh": "Host h"}).commit()
    (fault,) = project.faults(config_from=trusted)
    assert fault.startswith("site.yaml:2:")


def test_render_says_where_each_value_is_written(project):
    policy = "def job_submit(job, uid):\n    job['account'] = 'theirs'\n    return 0\n"
    project.write(
        {"site.yaml": PROFILE, "reconciler.yaml": f"{ENTRY}policy: p.py\ndefaults:\n  nice: 5", "p.py": policy}
    )
    project.write({"s.sh": SCRIPT, "base.yaml": "time: 20\nenv: {A: a, B: b}\nsbatch: {wait: null}"})
    manifest = "extends: base.yaml\nscript: ${{ matrix.s }}.sh\nmatrix: {s: [s]}\nenv: {B: mine}"
    project.write({"jobs/a.yaml": f"{{name: first, run: x}}\n---\n{manifest}"})
    comments = render(project.load(), "a").partition("# Where each value is written:\n")[2]
    assert dict(line.split(maxsplit=2)[1:] for line in comments.splitlines()) == {
        "script": "jobs/a.yaml:4",
        "matrix.s": "jobs/a.yaml:5",
        "env.SITE": "site.yaml:3",
        "env.A": "base.yaml:2",
        "env.B": "jobs/a.yaml:6",
        "--account": "p.py, the policy",
        "--nice": "reconciler.yaml:7",
        "--partition": "site.yaml:3",
        "--qos": "s.sh:3",
        "--time": "base.yaml:1",
    }
