"""docs/guides/pipeline.md, with the real bwa, samtools and bcftools."""

from contextlib import contextmanager
from pathlib import Path

import pytest

SIMULATOR = (Path(__file__).parents[3] / "scripts/simulate_reads.py").read_text()

pytestmark = [pytest.mark.tools, pytest.mark.timeout(1200)]


class Cohort:
    def __init__(self, guide):
        self.guide, self.project = guide, guide.project
        self.data = self.project.slurm.home / "cohort"
        self._attempts = {}

    def deliver(self, *lanes):
        self.project.slurm.run("python3", "-", self.data, *lanes, input=SIMULATOR).check_returncode()

    def follow(self, *headings):
        """Gives the jobs that have had a new attempt since the last call."""
        self.guide.follow(*headings)
        before, self._attempts = self._attempts, {name: job["attempt"] for name, job in self.project.status().items()}
        return {name for name, attempt in self._attempts.items() if attempt != before.get(name, 0)}

    def folder_of(self, name):
        return Path(self.project.status()[name]["workdir"])

    def report(self):
        job = self.project.status()["report"]
        assert (job["state"], job["outdated"]) == ("succeeded", False)
        return Path(job["workdir"], "somatic.txt").read_text().splitlines()


def work_of(*samples):
    return {name for sample in samples for name in (f"align.lane=L1,sample={sample}", f"merge.sample={sample}")}


def test_each_step_reruns_exactly_what_it_must(open_guide):
    cohort = Cohort(open_guide("pipeline.md", {"--host me@login.example.org": "--host sandbox"}))
    project, second_patient = cohort.project, {*work_of("S4"), "call.patient=P2", "report"}
    cohort.deliver("S1_L1", "S2_L1:500", "S2_L2:500")
    ran = cohort.follow("Start a project", "Write the sheet", "Describe the stages", "Run it")
    assert ran == {"index", *work_of("S1", "S2"), "align.lane=L2,sample=S2", "call.patient=P1", "report"}
    assert cohort.report() == ["S2 500"]

    cohort.deliver("S3_L1", "S4_L1:700", "S5_L1")
    assert cohort.follow("Add samples") == {*work_of("S3", "S4", "S5"), "call.patient=P2"}
    cohort.deliver("S6_L1:900")
    assert cohort.follow("Take in the late sample") == {*work_of("S6"), "call.patient=P3", "report"}
    assert cohort.report() == ["S2 500", "S4 700", "S6 900"]

    cohort.deliver("S4_L1:750")
    assert cohort.follow("See what a new delivery reruns") == second_patient
    assert cohort.report() == ["S2 500", "S4 750", "S6 900"]
    with saved_by_a_spreadsheet(project.folder / "jobs/cohort/samples.csv"):
        assert cohort.follow("Add a column") == set()

    (cohort.data / "S4_L1_2.fq").write_text((cohort.data / "S3_L1_2.fq").read_text())
    assert cohort.follow("Deal with a bad delivery") == second_patient
    assert [project.status()[name]["state"] for name in sorted(work_of("S4"))] == ["failed", "blocked"]
    assert cohort.report() == ["S2 500", "S6 900"]
    cohort.deliver("S4_L1:750")
    assert cohort.follow("Replace the bad file") == second_patient
    assert cohort.follow("Drop a patient") == {"report"}

    (cohort.folder_of("merge.sample=S1") / "merged.bam").unlink()
    assert project.plan() == {}
    assert cohort.follow("Find what a purge took") == {"merge.sample=S1"}

    (cohort.folder_of("index") / "ref/genome.fa").unlink()
    assert cohort.follow("Try another setting") == {"index", "call.patient=P1", "call.patient=P2", "report"}
    cohort.follow("Go back")
    assert cohort.report() == ["S2 500", "S4 750"]
    assert not cohort.guide.unread


@contextmanager
def saved_by_a_spreadsheet(sheet):
    plain = sheet.read_text()
    header, *rows = plain.replace(",", ";").splitlines()
    saved = [f"{header.title()};Received", *(f"{row};24.12.2026" for row in reversed(rows)), ";;;;;;"]
    sheet.write_bytes("\r\n".join(saved).encode("utf-8-sig"))
    yield
    sheet.write_text(plain)
