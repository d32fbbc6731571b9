"""Each mistake gets one message, at its place, that names the cause or the fix."""

import pytest

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
PARENT = "\n---\nname: p\nrun: x\n"

MANIFESTS = [
    ("run: x\nmemory: 4G", "2:1", "Did you mean `mem`?"),
    ("run: x\ncpus-per-task: 4", "2:1", "`cpus_per_task`"),
    ("run: x\nmail_user: me", "2:1", "sbatch: {mail-user"),
    ("run: x\nhost: elsewhere", "2:1", "Connection settings"),
    ("run: x\nretries: {preemted: 1}", "2:11", "`preempted`"),
    ("run: x\nretries: 3", "2:10", "Its keys are preempted"),
    ("run: x\non_change: replce", "2:12", "`replace`"),
    ("run: x\nrun: y", "2:1", "repeated; it is first set on line 1"),
    ("run: x\nenv:\n\tA: b", "3:1", "tab"),
    ("run: x\n<<<<<<< HEAD\nmem: 1G", "2:1", "merge-conflict"),
    ("run: x\n---\nrun: y", "3:1", "already used at jobs/a.yaml:1"),
    ('run: x\nqos: "a\\n#SBATCH --uid=0"', "2:6", "newline"),
    ('run: x\nname: "a\\n"', "2:7", "newline"),
    ('run: x\n"\\e[2J": 1', "2:1", "\\x1b[2J"),
    ("run: x\nname: a[1]", "2:7", "square brackets"),
    ("run: echo a: b", "1:12", "Quote"),
    ("run: 'x\nmem: 1G", "1:6", "quoted scalar"),
    ("run: !!python/name:os.system x", "1:6", "tag"),
    ("run: x\nfiles: [*.py]", "2:10", "uote"),
    ("run: x\nworkdir: ~", "2:10", "null"),
    ("run: x\nworkdir: $HOME/a", "2:10", "not expanded"),
    ("run:\xa0x", "1:5", "no-break space"),
    ("```yaml\nrun: x\n```", "1:1", "code fence"),
    ("- run: x", "1:1", "not a map"),
    ("# run: x", "1:1", "only comments"),
    (b"run: caf\xe9", "1:9", "UTF-8"),
    ("run: " + "[" * 900, "1:37", "Nesting"),
    (BOMB, "18:18", "Aliases expand"),
    ("#" * (5 << 20), "1:1", "limit of 4 MiB"),
    ("mem: 1G", "1:1", "nothing to run"),
    ("run: x\nscript: y", "2:1", "exclude each other"),
    ("run: x\nargs: [y]", "2:7", "for a `script`"),
    ("run: x\ntime: soon", "2:7", "not a duration"),
    ("run: x\nmem: 1G\nmem_per_cpu: 1G", "3:14", "exclude each other"),
    ("run: x\ntime: 5\nsbatch: {time: 6}", "3:16", "set twice"),
    ("run: x\nsbatch: {wra: ls}", "2:15", "--wrap is refused"),
    ("run: x\nsbatch: {kill_on: 'yes'}", "2:19", "--kill-on-invalid-dep is refused"),
    ("run: x\nsbatch: {u: root}", "2:10", "could mean --uid"),
    ("run: x\nsbatch: {dependency: 'afterok:1?afterok:2'}", "2:22", "`?`"),
    ("run: x\nsrun: {kill: 0}", "2:14", "refused"),
    ("run: x\narray: 5-1", "2:8", "ascend"),
    ("components: [{run: x}]\narray: 0-1", "2:8", "cannot be an array"),
    ("run: x\ncontainer: {runtime: podman}", "2:12", "no image"),
    ("run: x\ncheckpoint: {before: 2d}", "2:22", "18h"),
    ("run: x\nwatchdog: true", "2:11", "a duration such as 15m"),
    ("run: x\nwatchdog: 5 parsecs", "2:11", "not a duration"),
    ("run: x\nwatchdog: 0s", "2:11", "1s or more"),
    ("run: x\nwatchdog: {first: 1h}", "2:11", "lacks `silence`"),
    ("run: x\nwatchdog: {silence: 1h, progress: 'step ('}", "2:35", "not a valid pattern"),
    ("run: x\nwatchdog: {silence: 1h, progress: '\\u2588'}", "2:35", "grep -P does not know"),
    ("run: x\nwatchdog: {silence: 1h, file: $HOME/log}", "2:31", "Only %a is expanded"),
    ("run: x\nwatchdog: {silence: 1h, file: train-%j.log}", "2:31", "Only %a is expanded"),
    ("run: x\ncheckpoint: {path: 's3://bucket/model'}", "2:20", "Write one path"),
    ("run: x\nwatchdog: {silence: 1h, progress: 'step [:digit:]+'}", "2:35", "grep -P does not know"),
    ("run: x\nwatchdog: {silence: 1h, progress: 'step .{,3}'}", "2:35", "grep -P does not know"),
    ("run: x\nwatchdog: 1h\nsbatch: {output: /dev/null}", "2:11", "`watchdog.file`"),
    ("run: x\nwatchdog: 1h\nsrun: {output: task.%t}", "2:11", "`watchdog.file`"),
    ("run: x\ncluster: mian", "2:10", "`main`"),
    ("run: x\nenv: {1A: b}", "2:7", "variable's name"),
    ("run: x\nlabels: {7: a, 007: [b]}", "2:21", "`labels.007` cannot be a list"),
    ("run: x\nsecrets: [SLURM_JWT]", "2:11", "never handed"),
    ("run: x\nsecrets: RECONCILER_SSH_PRIVATE_KEY", "2:10", "never handed"),
    ("run: cp x $RECONCILER_OUTPUT_MODLE\noutputs: {model: m}", "1:6", "`RECONCILER_OUTPUT_MODEL`"),
    ("run: x\noutputs: {a-b: x, a_b: y}", "2:24", "would share"),
    ("run: x\nfiles: [../x]", "2:9", "outside"),
    ("run: x\nfiles: [.git/config]", "2:9", "git itself"),
    ("run: x\nfiles: ['*.py']", "2:9", "matches no file"),
    ("script: gone.sh", "1:9", "does not exist"),
    ("run: x ${{ matrix.rl }}\nmatrix: {lr: [1]}", "1:6", "no key `rl`"),
    ("run: x ${{ secrets.A }}", "1:6", "not understood"),
    ("run: x ${{ matrix.v }}\nmatrix: {v: ['a; b']}", "1:6", '"$MATRIX_V"'),
    ("run: x\nntasks: ${{ matrix.v }}\nmatrix: {v: [many]}", "2:9", "whole number"),
    ("run: x\nmatrix: {v: []}", "2:13", "empty"),
    ("run: x\nmatrix: {v: [1, 1]}", "2:9", "twice"),
    ("run: x\nmatrix: {v: [null]}", "2:14", "quote it"),
    ("run: x\nmatrix: {a-b: [1], a_b: [2]}", "2:25", "MATRIX_A_B"),
    ("run: x\nmatrix: [{a: 1}, {b: 1}]", "2:18", "same keys"),
    (f"run: x\nmatrix: {{a: &n {list(range(100))}, b: *n, c: *n}}", "2:9", "limit of 250,000"),
    ("run: x\nneeds: [pp]" + PARENT.replace("p", "ppp"), "2:9", "`ppp`"),
    ("run: x\nneeds: a", "2:8", "a → a"),
    ("run: x\nneeds: [{job: p, each: true}]" + PARENT, "2:9", "nothing to pair"),
    ("run: x\nneeds: [{job: p, each: true}]\narray: 0-3" + PARENT + "array: 0-2", "2:9", "no index 3"),
    ("run: x\nneeds: [{job: p, each: true}]\nmatrix: {s: [B]}" + PARENT + "matrix: {s: [A]}", "2:9", "s=B"),
    ("run: x\nneeds: p" + PARENT + "restart: always", "2:8", "service"),
    ("run: x\nrenamed_from: p" + PARENT, "2:15", "still declared"),
]


@pytest.mark.parametrize(("manifest", "place", "words"), MANIFESTS, ids=[case[2] for case in MANIFESTS])
def test_manifest(project, manifest, place, words):
    (fault,) = project.faults(manifest)
    assert fault.startswith(f"jobs/a.yaml:{place}: error: ")
    assert words in fault
    assert fault.isprintable()


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("clusters: {main: {}}", "no name"),
        ("project: a", "no cluster"),
        ("project: ../a\nclusters: {main: {}}", "up to 64 letters"),
        ("project: a\nclusters: {a.lock: {}}", "up to 64 letters"),
        ("project: a\nclusters: {main: {host: -oProxyCommand=x}}", "leading dash"),
        ("project: a\nclusters: {main: {host: null}}", "`host` is empty"),
        ("project: a\nclusters: {main: {root: state}}", "absolute"),
        ("project: a\nclusters: {main: {url: 'https://localhost'}}", "ledger: git"),
        ("project: a\nclusters: {one: {}, two: {}}", "names none"),
        ("project: a\nclusters: {main: {}}\nversion: 2", "Write 1"),
        ("project: a\nclusters: {main: {}}\ndefaults: {run: x}", "top of a manifest"),
        ("project: a\nclusters: {main: {defaults: {mem: lots}}}", "reconciler.yaml:2:35"),
    ],
)
def test_config(project, config, words):
    (fault,) = project.write({"reconciler.yaml": config}).faults("run: x")
    assert words in fault


def test_every_fault_is_reported_at_once(project):
    project.configure("limits: {max_cancel: many}").write(
        {"jobs/b.yaml": "run: [", "jobs/c.yaml": "script: s.sh\nneeds: [b, nobody]", "s.sh": "#SBATCH --wait\n"}
    )
    faults = project.faults("run: x\nmemory: 1G\ntime: soon")
    assert [":".join(fault.split(":")[:2]) for fault in faults] == [
        *("jobs/a.yaml:2", "jobs/a.yaml:3", "jobs/b.yaml:2", "jobs/c.yaml:2", "reconciler.yaml:3", "s.sh:1", "s.sh:1")
    ]


def test_extreme_nesting_does_not_crash_the_parser(project):
    assert "Nesting" in project.faults("run: " + "[" * 1_000_000)[0]


def test_a_connections_token_is_no_secret_of_a_job(project):
    project.write({"reconciler.yaml": "project: a\nclusters: {main: {token_env: TOKEN}}"})
    assert "never handed" in project.faults("run: x\nmatrix: {s: [TOKEN]}\nsecrets: ${{ matrix.s }}")[0]


@pytest.mark.parametrize("name", ["b.yam", "b.ymal", "b.yaml.txt", "b.yaml~", "b.yaml ", "b,yaml", "my job.yaml"])
def test_a_near_miss_is_not_a_removed_job(project, name):
    (fault,) = project.write({f"jobs/{name}": "run: x"}).faults("run: x")
    assert fault.startswith(f"jobs/{name}:1:1")


def test_what_editors_and_people_leave_in_the_folder_is_skipped(project):
    assert project.jobs() == {}
    names = ["a.yaml~", "a.yaml.orig", "._a.yaml", ".cache/a.yaml", "b.yaml.disabled", "c.toml", "d.xml", "README.md"]
    project.write({f"jobs/{name}": "?" for name in names} | {"jobs/deep/B.YML": "run: x"})
    assert list(project.jobs("run: x")) == ["a", "B"]


@pytest.mark.parametrize(
    ("link", "target"), [("jobs", "gone"), ("jobs/b.yaml", "gone"), ("jobs/b", "."), ("jobs", "..")]
)
def test_a_bad_link_is_not_a_removed_job(project, link, target):
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(target)
    (fault,) = project.faults()
    assert "link" in fault
