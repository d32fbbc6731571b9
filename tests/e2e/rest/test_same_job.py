"""Whatever sbatch and scontrol make of a request, each version of the API that the server offers makes the same."""

import json
import re
import shlex
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from reconciler.model.layout import Layout
from reconciler.model.submission import Bundle, JobUpdate, Submission, Target
from reconciler.slurm.options import normalise
from reconciler.slurm.rest.dialect import VERSIONS
from reconciler.slurm.submit import THROTTLE
from tests.support.project import eventually

REQUESTS = """
    job-name=007 comment='a b|c' time=2:30:00 time-min=30 mem=4G nice=7 account=sandbox qos=normal open-mode=append
    nodes=2 ntasks=6 cpus-per-task=3 mem-per-cpu=500M signal=B:USR1@90 requeue time=UNLIMITED
    nodes=2 ntasks-per-node=4 cpus-per-task=2 exclusive mem=0 no-requeue signal=TERM
    nodes=1-2 use-min-nodes spread-job no-kill wait-all-nodes=1 oversubscribe
    nodes=2
    ntasks-per-node=3 mail-type=BEGIN,FAIL,TIME_LIMIT_90 mail-user=me@example.org exclusive=user
    ntasks=1 ntasks-per-core=1 ntasks-per-socket=1 threads-per-core=1 sockets-per-node=1 mincpus=4 mail-type=ALL
    gres=gpu:h100:2 gres-flags=enforce-binding gpu-bind=closest gpu-freq=high input=/etc/hostname
    gpus=h100:3 mem-per-gpu=2G cpus-per-gpu=4
    gpus-per-node=2 nodes=2 hint=nomultithread export=NONE
    gpus-per-task=1 ntasks=2 cpus-per-task=2 distribution=cyclic:block
    gpus=2 ntasks-per-gpu=2 get-user-env verbose
    nodelist=n[1-2] constraint=fast prefer=fast licenses=solver:2
    tmp=1G hint=multithread
    nodelist=n[1-2] ntasks-per-node=2
    nodes=1-2 ntasks-per-node=2 cpus-per-task=2
    gpus-per-socket=1 sockets-per-node=1 no-kill=off
    exclude=n[2],rack[0-1]_blade[0-1] reservation=later begin=2040-01-02T03:04 deadline=2041-01-01 time=10
    array=0-9,20%3 dependency=singleton kill-on-invalid-dep=no error=/tmp/%A_%a.err hold
    cores-per-socket=1 wckey=key acctg-freq=task=20
    ntasks=8 overcommit contiguous switches=1@10:00
    time=10 : nodes=1 ntasks=2 gpus=1 mem=2G : cpus-per-task=4 mem=1G
"""

UPDATES = [
    {"time": "01:30:00", "mem": "2G", "nice": "9", "comment": "new", "partition": "parked,spot"},
    {"constraint": "fast", "exclude": "n2", "nodelist": "n1", "reservation": "later", "dependency": "singleton"},
    {"constraint": "", "exclude": "", "comment": "", "reservation": "", "dependency": "", "mem-per-cpu": "1G"},
]

NOT_OF_THE_REQUEST = re.compile(
    r"(Array|Het)?JobId(Set)?|SLUID|Priority|Reason|(Submit|Accrue|Start|End|Eligible)Time|LastSchedEval|Scheduler"
    r"|AllocNode:Sid|Command|SubmitLine"
)


@pytest.fixture(scope="module")
def slurm(start_sandbox):
    """With something for every option to ask for. Its jobs never start."""
    node = "NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=64 RealMemory=99999 Gres=gpu:h100:2"
    settings = {"Licenses": "solver:4", "NodeName=rack[0-1]_blade[0-1]": f"{node} Port=[1-4] State=FUTURE"}
    with start_sandbox(accounting=True, rest=True, settings=settings) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def layout(slurm):
    reservation = ["reservation=later", "start=2040-01-01", "duration=600-0", "nodes=n1", f"users={slurm.user}"]
    for command in (["update", "node=n[1-2]", "features=fast", "activefeatures=fast"], ["create", *reservation]):
        assert (done := slurm.run("scontrol", *command, admin=True)).returncode == 0, done.stderr
    (slurm.home / "wrapper").write_text("#!/bin/sh\n")
    return Layout(str(slurm.home), str(slurm.home))


@pytest.fixture
def dialects(slurm, connect):
    headers = {"X-SLURM-USER-NAME": slurm.user, "X-SLURM-USER-TOKEN": slurm.token()}
    with build_opener(ProxyHandler({})).open(Request(f"{slurm.rest_url}/openapi/v3", headers=headers)) as reply:
        paths = json.load(reply)["paths"]
    offered = [f"v0.0.{version}" for version in VERSIONS if f"/slurm/v0.0.{version}/job/submit" in paths]
    assert offered
    return {version: connect(api_version=version) for version in offered}


def request(line, layout):
    def options(text):
        pairs = (word.partition("=")[::2] for word in shlex.split(text))
        return {name: normalise(name, value) for name, value in pairs}

    whole, *components = map(options, line.split(" : "))
    place = {"partition": "parked", "job-name": "same", "chdir": f"{layout.root}/attempts/x", "output": "/dev/null"}
    return Submission(place | whole, f"{layout.root}/wrapper", (), Bundle(), tuple(components))


def submit(scheduler, layout, *lines):
    return scheduler.submit([request(line, layout) for line in lines], layout, None, lambda position: None)


def shown(slurm, slurm_id):
    text = slurm.run("scontrol", "show", "job", slurm_id).stdout.replace(f"/tmp/{slurm_id}_", "/tmp/ID_")
    assert "JobName=" in text
    return {
        f"{part}.{name}": value.strip()
        for part, job in enumerate(text.strip().split("\n\n"))
        for name, value in re.findall(r"(?<!\S)([A-Z][\w:/]*)=(.*?)(?= [A-Z][\w:/]*=|$)", job, re.MULTILINE)
        if not NOT_OF_THE_REQUEST.fullmatch(name)
    }


def differences(expected, actual, version, line=""):
    excused = set()
    if version in ("v0.0.40", "v0.0.41"):  # They have no way to leave it unset.
        excused = {"0.OOMKillStep", "1.OOMKillStep"}
    if version == "v0.0.38" and "nodes=2" in line and "ntasks" not in line:  # The CPUs are counted at the start.
        excused = {"0.NumCPUs", "0.TRES"}
    pairs = {key: (expected.get(key), actual.get(key)) for key in (expected | actual).keys() - excused}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}


def test_every_option_means_what_it_means_to_sbatch(slurm, layout, commands, dialects):
    lines = [line.strip() for line in REQUESTS.strip().splitlines()]
    by_sbatch = submit(commands, layout, *lines)
    refused = [line for line, receipt in zip(lines, by_sbatch, strict=True) if receipt.answer != "accepted"]
    assert not refused, "\n".join(refused)
    expected = [shown(slurm, receipt.slurm_id) for receipt in by_sbatch]
    wrong = []
    for version, rest in dialects.items():
        for line, wanted, receipt in zip(lines, expected, submit(rest, layout, *lines), strict=True):
            if "has no field" in receipt.message and re.search("overcommit|cores-per-socket", line):
                continue
            if found := receipt.message or differences(wanted, shown(slurm, receipt.slurm_id), version, line):
                wrong.append(f"{version} {line}: {found}")
    assert not wrong, "\n".join(wrong)


def test_updates_and_cancellations_do_what_scontrol_and_scancel_do(slurm, layout, commands, dialects):
    def story(scheduler):
        job, array = (
            receipt.slurm_id for receipt in submit(scheduler, layout, "ntasks=2 nice=1 begin=2040-01-02", "array=0-5%2")
        )
        for options in UPDATES:
            assert scheduler.update([JobUpdate(Target(job), options)]) == [""]
            yield shown(slurm, job)
        if scheduler.update([JobUpdate(Target(job), {"job-name": "new"})]) == [""]:
            assert shown(slurm, job)["0.JobName"] == "new"
        assert "partition" in scheduler.update([JobUpdate(Target(job), {"partition": "nowhere"})])[0]
        scheduler.cancel([Target(array, (0, 4)), Target(job)], only_if_queued=True)
        updates = [
            JobUpdate(Target(array, (1, 2, 3, 5)), {"time": "00:07:00"}),
            JobUpdate(Target(array), {THROTTLE: "3"}),
        ]
        assert scheduler.update(updates) == ["", ""]
        rows = [row for row in commands.queue() if row.slurm_id in (job, array)]
        yield {row.slot: (row.state, row.time_limit) for row in rows}
        yield {"throttle": shown(slurm, f"{array}_5")["0.ArrayTaskThrottle"]}

    submit(commands, layout, "ntasks=1")  # For `singleton` to wait for.
    expected = list(story(commands))
    for version, rest in dialects.items():
        for wanted, actual in zip(expected, story(rest), strict=True):
            assert differences(wanted, actual, version) == {}, version


def test_the_queue_is_the_users_own_and_whole(slurm, layout, commands, dialects):
    scattered = ",".join(str(index * index) for index in range(31))
    [receipt] = submit(commands, layout, f"array={scattered}")
    stranger = slurm.run("sbatch", "-p", "parked", f"--chdir={layout.root}/attempts/x", "--wrap", "true", admin=True)
    assert stranger.returncode == 0

    def rows(scheduler):
        return {row._replace(reason="", started=0, ended=0) for row in scheduler.queue()}

    for rest in dialects.values():
        eventually(lambda rest=rest: rows(rest) == rows(commands), seconds=10)
        assert sum(row.slurm_id == receipt.slurm_id for row in rest.queue()) == 31
