"""The example cohort through the week of docs/pipelines.md, with the real bwa, samtools and bcftools."""

import random
import shutil
from pathlib import Path

import pytest

from tests.support import passes

EXAMPLE = Path(__file__).parents[3] / "jobs/cohort"
GENOME = "".join(random.Random(1).choices("ACGT", k=2000))
OPPOSITE = str.maketrans("ACGT", "TGCA")

pytestmark = [pytest.mark.tools, pytest.mark.timeout(1200)]


class Cohort:
    def __init__(self, project):
        self.project, self.data = project, project.here / "cohort"
        self.data.mkdir()
        (self.data / "genome.fa").write_text(f">chr1\n{GENOME}\n")
        shutil.copytree(EXAMPLE, project.folder / "jobs/cohort")
        self.sheet, self.manifest = (
            project.folder / "jobs/cohort/samples.csv",
            project.folder / "jobs/cohort/cohort.yaml",
        )
        self.manifest.with_suffix(".yaml.disabled").rename(self.manifest)
        for file in (self.sheet, self.manifest):
            edit(file, "~/cohort", str(self.data))
        self._attempts = {}

    def deliver(self, sample, lane="L1", mutated=None):
        """Pairs of reads that tile the genome, with one base changed in a tumour."""
        at = mutated and mutated - 1
        genome = GENOME[:at] + GENOME[at].translate(OPPOSITE) + GENOME[at + 1 :] if at else GENOME
        pieces = [genome[start : start + 300] for start in range(0, 1700, 7)]
        mates = [piece[:80] for piece in pieces], [piece[-80:].translate(OPPOSITE)[::-1] for piece in pieces]
        for number, reads in enumerate(mates, 1):
            text = "".join(f"@{lane}.{n}\n{read}\n+\n{'I' * 80}\n" for n, read in enumerate(reads))
            (self.data / f"{sample}_{lane}_{number}.fq").write_text(text)

    def add(self, patient, normal, tumor):
        for status, sample in enumerate((normal, tumor)):
            files = ",".join(f"{self.data}/{sample}_L1_{number}.fq" for number in (1, 2))
            self.sheet.write_text(f"{self.sheet.read_text()}{patient},{status},{sample},L1,{files}\n")

    def run(self):
        """The jobs that it takes an attempt of, to bring all to rest."""
        self.project.finish(expect=None)
        before, self._attempts = self._attempts, {name: job["attempt"] for name, job in self.status().items()}
        return {name for name, attempt in self._attempts.items() if attempt != before.get(name, 0)}

    def status(self):
        return passes.status(self.project)

    def report(self):
        job = self.status()["report"]
        assert (job["state"], job["outdated"]) == ("succeeded", False)
        return Path(job["workdir"], "somatic.txt").read_text().splitlines()


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def work_of(*samples):
    return {name for sample in samples for name in (f"align.lane=L1,sample={sample}", f"merge.sample={sample}")}


def test_each_step_reruns_exactly_what_it_must(project):
    cohort = Cohort(project)
    cohort.deliver("S1")
    cohort.deliver("S2", "L1", mutated=500)
    cohort.deliver("S2", "L2", mutated=500)
    assert cohort.run() == {"index", *work_of("S1", "S2"), "align.lane=L2,sample=S2", "call.patient=P1", "report"}
    assert cohort.report() == ["S2 500"]

    # New samples, one of which is late.
    cohort.add("P2", "S3", "S4")
    cohort.add("P3", "S5", "S6")
    for sample, mutated in (("S3", None), ("S4", 700), ("S5", None)):
        cohort.deliver(sample, mutated=mutated)
    assert cohort.run() == {*work_of("S3", "S4", "S5"), "call.patient=P2"}
    assert "S6_L1_1.fq" in cohort.status()["align.lane=L1,sample=S6"]["reason"]
    cohort.deliver("S6", mutated=900)
    assert cohort.run() == {*work_of("S6"), "call.patient=P3", "report"}
    assert cohort.report() == ["S2 500", "S4 700", "S6 900"]

    # A spreadsheet saves the sheet again, sorted otherwise and with a new column.
    plain = cohort.sheet.read_text()
    header, *rows = plain.replace(",", ";").splitlines()
    saved = [f"{header.title()};Received", *(f"{row};24.12.2026" for row in reversed(rows)), ";;;;;;"]
    cohort.sheet.write_bytes("\r\n".join(saved).encode("utf-8-sig"))
    assert cohort.run() == set()
    cohort.sheet.write_text(plain)

    # A sample is delivered again.
    cohort.deliver("S4", mutated=750)
    assert "S4_L1_1.fq changed" in project.run("plan", "call").stdout + project.run("plan").stdout
    assert cohort.run() == {*work_of("S4"), "call.patient=P2", "report"}
    assert cohort.report() == ["S2 500", "S4 750", "S6 900"]

    # A patient is dropped.
    cohort.sheet.write_text("".join(line for line in plain.splitlines(keepends=True) if not line.startswith("P3")))
    assert "! rerun report: a job that it needs changed: call.patient=P3 was dropped" in project.run("plan").stdout
    assert cohort.run() == {"report"}

    # A delivery is damaged, and then mended.
    (cohort.data / "S4_L1_2.fq").write_text("@another\nACGT\n+\nIIII\n")
    assert cohort.run() == {*work_of("S4"), "call.patient=P2", "report"}
    assert [cohort.status()[name]["state"] for name in sorted(work_of("S4"))] == ["failed", "blocked"]
    assert cohort.report() == ["S2 500"]
    cohort.deliver("S4", mutated=750)
    assert cohort.run() == {*work_of("S4"), "call.patient=P2", "report"}

    # A purge takes the index and a merged sample, which nothing needs until the calls are edited.
    Path(cohort.status()["index"]["workdir"], "ref/genome.fa").unlink()
    Path(cohort.status()["merge.sample=S1"]["workdir"], "merged.bam").unlink()
    assert cohort.run() == set()
    assert [name for name, job in project.status("--verify").items() if job["missing"]] == ["index", "merge.sample=S1"]
    edit(cohort.manifest, "bcftools call -mv", "bcftools call -mv --prior 0.01")
    assert cohort.run() == {"index", "call.patient=P2", "report"}
    assert "merged.bam" in cohort.status()["call.patient=P1"]["reason"]
    project.run("retry", "merge", "--remake")
    assert cohort.run() == {"merge.sample=S1", "call.patient=P1", "report"}

    # The edit is reverted.
    edit(cohort.manifest, " --prior 0.01", "")
    assert passes.plan(project) == {}
    assert cohort.report() == ["S2 500", "S4 750"]
