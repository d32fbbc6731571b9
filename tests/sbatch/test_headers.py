"""A header, as we read it, queues the same job as real sbatch makes of the script itself."""

import random
import re

import pytest

from reconciler.errors import Invalid
from reconciler.slurm.options import KNOWN, OPTIONAL_VALUE, WITH_VALUE, arguments
from tests.support.folder import Folder

OPTIONS = [
    (["job-name", "job"], "J", ["plain", "'two words'", '"a#b"', "a#b", r"a\#b", "$USER", 'a"b c"d', "é", r"'a\'b'"]),
    (["time"], "t", ["5", "1:30", "01:00:01", "1-2", "0-0:7", "0", "UNLIMITED"]),
    (["nodes"], "N", ["1", "1-2", "2-2"]),
    (["cpus-per-task", "cpus-per-t"], "c", ["1", "02"]),
    (["ntasks-per-node", "tasks-per-node"], "", ["1", "2"]),
    (["mem"], "", ["100", "1G", "1024m", "1gb", "2048K"]),
    (["output", "out"], "o", ["logs/%x-%j.out", "'a b.txt'"]),
    (["error", "err"], "e", ["e.txt"]),
    (["comment"], "", ["'a=b, c'", "--odd"]),
    (["array"], "a", ["0-3", "1,3,2%2", "0-8:4"]),
    (["mail-type"], "", ["END,begin", "ALL"]),
    (["gres"], "", ["gpu:1"]),
]
FLAGS = ["--exclusive", "--requeue", "--no-requeue", "--nice", "--nice=5", "-k", "-Hc2", "--contig"]
OTHER_LINES = ["", "  ", "# note", "##SBATCH -t 9", "# SBATCH -t 9", " #SBATCH -t 9", "#SBATCH", "#SBATCH # -t 9"]
ODD_HEADERS = [
    "true\n#SBATCH -t 9",
    "#SBATCH -J\n#SBATCH next-line",
    "#SBATCH -t 9 stray",
    "#SBATCH -t = 9",
    "#SBATCH -J 'open",
    r"#SBATCH -J a\ b",
    "#SBATCH -t 9 '' -c 2",
    "#SBATCH --me=1G",
    "#SBATCH --hold=1",
    "#SBATCH --mem=1G --mem-per-cpu=1G",
    "#SBATCH -t",
    "#SLURM -t 9",
    "#SBATCH -J het -t 9 -n1\n#SBATCH hetjob\n#SBATCH -p parked -n2",
    "#PBS -N pbs -l walltime=01:00:00,mem=1gb\n#PBS -l nodes=2:ppn=2\n#PBS -j oe -m abe -V -o out -t 1-2",
    "#SBATCH -t 9 --parsable -Q",
    "#PBS -l select=2:ncpus=4:mpiprocs=2:mem=1gb -l pmem=2gb,vmem=3gb,software=x -W group_list=a -r n -S /bin/sh",
    "#PBS -l nodes=n1:ppn=2,place=free,naccelerators=1,nice=5 -v A=b -m n -a now+1hour",
    "#PBS -l nodes=1+1:ppn=2,pcput=30,accelerator=true -m bE",
    "#PBS -l select=x",
    "#PBS -m x",
    "#PBS -X",
    "#SBATCH -J ours\n#BSUB -J theirs -n 1,2 -W 2:00 -M 100MB -o out -e err -m 'n1 n2' -x",
    "#BSUB -J lsf\n#PBS -N pbs -l walltime=5:00",
    "#BSUB -R span[hosts=1]",
    "#SBATCH -J ours\n#PBS -N theirs\ntrue\n#PBS -l walltime=5:00",
]
VARYING = re.compile(r"\b(JobId|ArrayJobId|HetJobId|HetJobIdSet|\w+Time|LastSchedEval|Priority|Reason|Scheduler)=\S+")


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project").configure("")


def generated(rng):
    def option():
        names, short, values = rng.choice(OPTIONS)
        forms = [f"--{name}{gap}" for name in names for gap in "= "]
        if short:
            forms += [f"-{short}", f"-{short} "]
        return rng.choice(FLAGS) if rng.random() < 0.2 else rng.choice(forms) + rng.choice(values)

    def line():
        words = rng.choice(" \t").join(option() for _ in range(rng.choice([1, 1, 2, 3])))
        directive = "#SBATCH" + rng.choice([" ", " ", "\t", "  ", ""]) + words + rng.choice(["", " ", " # it's -t 9"])
        return rng.choice(OTHER_LINES) if rng.random() < 0.25 else directive

    return "\n".join(line() for _ in range(rng.randint(2, 7)))


def queued(slurm, script, *words):
    submitted = slurm.run("sbatch", "--parsable", *words, input=script)
    if submitted.returncode:
        return None
    job_id = submitted.stdout.strip()
    shown = slurm.run("scontrol", "show", "job", job_id).stdout
    slurm.run("scancel", job_id)
    assert "Partition=parked" in shown
    return re.sub(r"(?m)^ *(Std\w+=.*?)[0-9]+(?=[_.])", r"\1", VARYING.sub("", shown)).split()


@pytest.mark.long
def test_headers(slurm, project):
    rng = random.Random(0)
    for header in [*ODD_HEADERS, *(generated(rng) for _ in range(60))]:
        script = f"#!/bin/sh\n#SBATCH -p parked\n{header}\ntrue\n"
        try:
            job = project.write({"s.sh": script.encode()}).job("script: s.sh")
        except Invalid:
            assert queued(slurm, script) is None, header
            continue
        words = [word for part in job.work.components or [job] for word in (":", *arguments(part.options))][1:]
        if job.indices:
            words.append(f"--array={','.join(map(str, job.indices))}" + (f"%{job.throttle}" if job.throttle else ""))
        theirs = queued(slurm, script)
        assert theirs, header
        assert queued(slurm, "#!/bin/sh\ntrue\n", *words) == theirs, header


def test_the_table_has_sbatchs_options(slurm):
    listed = re.findall(r"(?m)^ +(?:-\w,? +)?--([a-z-]+)(\[?=?)", slurm.run("sbatch", "--help").stdout)
    assert len(listed) > 80
    assert {name for name, _ in listed} <= KNOWN
    assert {name for name, value in listed if value} <= WITH_VALUE | OPTIONAL_VALUE
