"""Reports from data: days of a lab's work, which no test could wait for."""

from collections import defaultdict
from itertools import count, product
from random import Random

from reconciler.model.attempt import Attempt, Run
from reconciler.model.job import Checkpoint, Handling, Job, Need, Work
from reconciler.model.plan import Status
from reconciler.model.project import Config, Project
from reconciler.model.request import Selection
from reconciler.views.history_document import AttemptHistory
from reconciler.views.report.document import report_document
from reconciler.views.report.page import report_page
from reconciler.views.results.document import job_result

START, MINUTE, HOUR = 1_750_000_000, 60, 3600
COMMITS = [digits * 5 for digits in ("3f9a1c07", "b72e55d1", "e0c4a983")]
NAMES, LANES = "#table .sheet .name", "#lanes .label"
LONG_NOTE = "failed with exit code 1; the log ends with: truncated file /data/run7/S7_L2_R2.fastq.gz"


class Records:
    """Jobs and their attempts, as `report` would read them."""

    def __init__(self, name="vision", now=START + 200 * HOUR):
        self.name, self.now = name, now
        self.statuses, self.histories, self.results = {}, [], []
        self._ids, self._numbers = count(4100), defaultdict(lambda: count(1))

    def job(self, manifest, point=None, cluster="main", needs=(), checkpoint=False, **handling):
        """Each of `needs` is a job or a list of jobs."""
        name = f"{manifest}.{','.join(f'{key}={value}' for key, value in point.items())}" if point else manifest
        job = Job(name, manifest, cluster, Work(), "", point=point or {}, handling=Handling(**handling))
        job = job._replace(needs=tuple(map(_need, needs)), checkpoint=Checkpoint() if checkpoint else None)
        self.state(job, "new")
        return job

    def state(self, job, state, reason="", metrics=None, **fields):
        self.statuses[job.name] = status = Status((job.name, None), job, state, reason, **fields)
        if metrics:
            self.results.append(job_result(status, metrics))

    def remove(self, job):
        del self.statuses[job.name]

    def ran(self, job, *runs, at=0, gpus=0, cpus=1, nodes="n1", **fields):
        """Adds an attempt, and gives the time at which it ended. Times are seconds from `START`.

        A run is a cause, its seconds or None if nothing says, and perhaps the second of it at which it last saved.
        """
        made, saves, time = [], {}, START + at
        for position, (cause, seconds, *saved) in enumerate(runs):
            made.append(Run(time, 0 if seconds is None or cause == "running" else time + seconds, nodes, cause))
            saves |= {str(position): time + second for second in saved}
            time += (seconds or 0) + 20 * MINUTE
        known = {
            "manifest": job.manifest,
            "number": next(self._numbers[job.cluster, job.name]),
            "slurm_id": str(next(self._ids)),
            "why": "new",
            "commit": COMMITS[0],
            "clean": True,
            "options": {"gpus": str(gpus), "cpus-per-task": str(cpus)},
            "created": made[0].started,
            "ended": made[-1].ended,
            "outcome": made[-1].cause,
        }
        attempt = Attempt(job.name, None, "token", **known | fields)
        self.histories.append(AttemptHistory(job.cluster, attempt, None, made, self.now, saves))
        self.state(job, attempt.outcome if attempt.outcome in ("succeeded", "running", "unknown") else "failed")
        return made[-1].ended - START

    def write(self, folder, unreachable=(), faults=()):
        by_cluster = {}
        for status in self.statuses.values():
            by_cluster.setdefault(status.job.cluster, []).append(status)
        project = Project(Config(self.name, {}), tuple(status.job for status in self.statuses.values()), faults=faults)
        document = report_document(
            project, by_cluster, self.histories, Selection(), self.now, dict(unreachable), self.results
        )
        (folder / "report.html").write_text(report_page(document))
        return folder / "report.html"


def table(browser, *titles):
    """The cells under these titles, by the name of their row."""
    head = browser.texts("#table .head > :not([hidden])")
    rows = browser.texts("#table .sheet .row", "childNodes.values().map(cell => cell.textContent).toArray()")
    return {row[0]: [row[head.index(title)] for title in titles] for row in rows}


def _need(of):
    jobs = of if isinstance(of, list) else [of]
    return Need(jobs[0].manifest, tuple(job.name for job in jobs))


def lab():
    """Three days on two clusters: trainings that were preempted, a sweep of 500 points, and 12 samples' pipeline."""
    records, random = Records("vision-lab", now=START + 72 * HOUR), Random(1)
    _trainings(records)
    _sweep(records, random)
    _cohort(records, random)
    return records


def _trainings(records):
    vision = {"labels": {"team": "vision"}, "cluster": "gpu"}
    large = {"gpus": 16, "cpus": 64, "nodes": "gpu[07-10]"}
    data = records.job("prepare", **vision, description="Shards the images")
    records.ran(data, ("succeeded", 2 * HOUR), cpus=32)
    base = records.job("train-base", **vision, needs=[data], checkpoint=True)
    runs = ("preempted", 9 * HOUR, 8 * HOUR), ("preempted", 5 * HOUR, 5 * HOUR), ("succeeded", 20 * HOUR)
    trained = records.ran(base, *runs, at=3 * HOUR, gpus=8, cpus=32, nodes="gpu[01-02]")
    big = records.job("train-large", **vision, needs=[data], checkpoint=True)
    records.ran(big, ("oom", 2 * HOUR), at=4 * HOUR, **large, detail="Killed by the kernel")
    grown = {"why": "out of memory; mem grows to 512G", "commit": COMMITS[1]}
    records.ran(big, ("preempted", 7 * HOUR), ("stalled", 14 * HOUR, 12 * HOUR), at=8 * HOUR, **large, **grown)
    records.ran(big, ("running", None), at=40 * HOUR, **large, why="stalled; retry 1 of 3", commit=COMMITS[2], ended=0)
    records.ran(records.job("evaluate-base", **vision, needs=[base]), ("succeeded", HOUR), at=trained + HOUR, gpus=1)
    records.state(records.job("evaluate-large", **vision, needs=[big]), "queued", "waits for train-large")
    board = records.job("tensorboard", cluster="gpu", labels={"team": "vision-infra"}, service=True)
    records.ran(board, ("timeout", 48 * HOUR), cpus=2)
    records.ran(board, ("running", None), at=49 * HOUR, cpus=2, why="timed out; a service comes back")
    old = records.job("old-baseline", cluster="gpu")
    records.ran(old, ("cancelled", 6 * HOUR), at=HOUR, gpus=4, cpus=16, stop="removed")
    records.remove(old)


def _sweep(records, random):
    free_at = [10 * HOUR] * 32
    rates = ["1e-5", "1e-4", "3e-4", "1e-3", "1e-2"]
    for slot, (seed, rate, width) in enumerate(product(range(25), rates, (128, 256, 512, 1024))):
        job = records.job(
            "sweep", {"lr": rate, "seed": str(seed), "width": str(width)}, "gpu", labels={"team": "vision"}
        )
        seconds, has_failed = random.randrange(HOUR, 3 * HOUR), (rate, width) == ("1e-2", 1024) and seed % 4 == 0
        cut = [("preempted", seconds // 2)] * (random.random() < 0.1)
        array = {"slurm_id": "5000", "slot": slot, "created": START + 10 * HOUR, "commit": COMMITS[1]}
        free_at.sort()
        free_at[0] = records.ran(
            job, *cut, ("oom" if has_failed else "succeeded", seconds), at=free_at[0], gpus=1, cpus=4, **array
        )
        loss = 0.2 + 0.05 * (rates.index(rate) - 2) ** 2 + 20 / width + random.random() / 30
        if has_failed:
            records.state(job, "failed", "out of memory")
        else:
            records.state(job, "succeeded", metrics={"loss": round(loss, 4), "accuracy": round(1 - loss / 2, 4)})


def _cohort(records, random):
    def job(manifest, point=None, needs=()):
        return records.job(manifest, point, "cpu", needs, labels={"team": "genomics"})

    def ran(job, at, cause="succeeded", **fields):
        run = cause, random.randrange(HOUR, 4 * HOUR)
        return records.ran(job, run, at=at, cpus=16, commit=COMMITS[2], created=START + 40 * HOUR, **fields)

    index, calls = job("index"), []
    indexed = ran(index, 40 * HOUR)
    for sample in (f"S{n}" for n in range(1, 13)):
        lanes = [job("align", {"lane": lane, "sample": sample}, [index]) for lane in ("L1", "L2")]
        fine = lanes[:1] if sample == "S7" else lanes
        aligned = max(ran(lane, indexed + random.randrange(8 * HOUR)) for lane in fine)
        merge = job("merge", {"sample": sample}, [lanes])
        calls.append(job("call", {"sample": sample}, [merge, index]))
        if sample == "S7":
            ran(lanes[1], indexed, "failed", exit_code=1)
            records.state(lanes[1], "failed", LONG_NOTE)
            records.state(merge, "blocked", f"it needs {lanes[1].name}, which failed")
            records.state(calls[-1], "blocked", f"it needs {merge.name}, which is blocked")
        else:
            ran(calls[-1], ran(merge, aligned))
            records.state(calls[-1], "succeeded", outdated="work changed" if int(sample[1:]) < 5 else "")
    records.state(job("summary", needs=[calls]), "blocked", "it needs call.sample=S7, which is blocked")
