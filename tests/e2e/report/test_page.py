"""The page and the history's tables, from data."""

from reconciler.model.job import Handling, Job, Need, Work
from reconciler.model.ledger import Attempt, Run
from reconciler.model.observation import Record, Restart, Row
from reconciler.model.plan import Status
from reconciler.model.project import Config, Project
from reconciler.model.request import Selection
from reconciler.views import history_text
from reconciler.views.history_document import Trace, history_document
from reconciler.views.history_runs import explained, runs_of
from reconciler.views.report.document import report_document
from reconciler.views.report.page import report_page

START, HOUR = 1_750_000_000, 3600
NOW = START + 200 * HOUR
NAMES = "#table .sheet .name"


def job(name, manifest=None, needs=(), **handling):
    needs = tuple(Need(each, (each,)) for each in needs)
    return Job(name, manifest or name, "main", Work(), "", needs=needs, handling=Handling(**handling))


def trace(job, *causes, hour=0, **fields):
    """An attempt with a run of one hour for each cause."""
    runs = tuple(Run(START + n * HOUR, START + (n + 1) * HOUR, "n1", cause) for n, cause in enumerate(causes, hour))
    ending = {"outcome": causes[-1], "created": runs[0].started, "ended": runs[-1].ended, "runs": runs}
    attempt = Attempt(job.name, None, "token", manifest=job.manifest, **{"slurm_id": "1", **ending, **fields})
    return Trace("main", attempt, None, runs, NOW, attempt.saves)


def write_page(folder, jobs, traces, name="vision", reason=""):
    states = {each.attempt.job: "succeeded" if each.attempt.outcome == "succeeded" else "failed" for each in traces}
    statuses = [Status((each.name, None), each, states.get(each.name, "new"), reason) for each in jobs]
    document = report_document(Project(Config(name, {}), tuple(jobs)), {"main": statuses}, traces, Selection(), NOW, {})
    (folder / "report.html").write_text(report_page(document))
    return folder / "report.html"


def test_lost_hours_are_what_the_page_says(browser, tmp_path):
    plain, saving, service = job("plain"), job("saving"), job("service", service=True)
    options = {"gpus": "2", "cpus-per-task": "8"}
    saves = {"0": START + HOUR - 5, "1": START + 2 * HOUR - 5}
    traces = [
        trace(plain, "preempted", "timeout", "succeeded", options=options),
        trace(saving, "preempted", "timeout", "oom", "succeeded", options=options, saves=saves),
        trace(service, "failed", options=options),
    ]
    browser.open(write_page(tmp_path, [plain, saving, service], traces))
    assert browser.texts("#card-gpus p") == [
        "16.0 used · 6.0 lost (38%)",
        "2.0 preempted · 2.0 timed out · 2.0 out of memory",
    ]
    assert browser.texts("#card-cpus .figure") == ["64.0 used · 24.0 lost (38%)"]
    browser.drag("#load", 0.8, 0.95)
    assert browser.texts("#lanes .run", "className") == ["run good"]
    browser.click("#lanes-1")
    assert browser.texts("#details[open] li .loss", "parentNode.firstElementChild.className") == ["dot bad"]
    browser.press("Escape")
    browser.until("!history.state")
    browser.press(*"/sav")
    assert browser.texts("#card-gpus .figure") == ["8.0 used · 2.0 lost (25%)"]

    browser.open(write_page(tmp_path, [], []))
    assert browser.texts("#nothing") == ["There are no jobs yet."]
    assert not browser.complaints()


def test_text_stays_text(browser, tmp_path):
    text = "</script></title><!--<script>document.title=1</script><img src=x onerror=alert(1)>\"'&amp;$data|é😀"
    hostile = job(text, description=f"{text}\u202e", labels={text: text})
    jobs = [hostile, job("__proto__", needs=[text])]
    traces = [trace(hostile, "failed", why=text, detail=f"\x1b[2J\n{text}", commit=text, slurm_id=text)]
    browser.open(write_page(tmp_path, jobs, traces, name=text, reason=text))
    browser.focus("#table")
    browser.press("Enter")

    for selector in ("h1", NAMES, "#lanes .label", "#graph b", "#details-title", ".attempt code"):
        assert browser.texts(selector)[0] == text
    assert browser.texts(".description") == [f"{text}\\u202e"]
    assert browser.texts("img, script", "id") == ["data", ""]
    assert browser.texts("#graph .arrow", "dataset.to") == ["__proto__"]
    assert not browser.complaints()
    browser.value("document.body.setAttribute('style', 'color: red')")
    assert "Content Security Policy" in str(browser.complaints()), "the policy is not in force"

    markdown = history_text.history_markdown(history_document("p", traces, {}))
    assert not {"<", "\x1b"} & set(markdown)
    assert markdown.splitlines()[2].replace("\\|", "").count("|") == len(history_text.HEADINGS) + 1


def test_ten_thousand_jobs_by_keyboard_with_only_those_in_sight_drawn(browser, tmp_path):
    points = [job(f"align.sample={n}", "align", needs=["index"]) for n in range(5000)]
    jobs = [job("index"), *points, *(job(f"qc{n}", needs=["align.sample=0"]) for n in range(4999))]
    traces = [
        trace(each, *["preempted"] * (3 if n == 4321 else n % 2), "succeeded" if n % 100 else "failed", hour=n % 150)
        for n, each in enumerate(jobs)
    ]
    browser.open(write_page(tmp_path, jobs, traces), "open=align")
    assert browser.texts("#count") == ["10,000 jobs"]
    for window in ("#lanes", "#graph", "#table"):
        browser.focus(window)
        browser.press("End")
        assert browser.texts(f"{window} .cursor > :first-child") == ["qc4998"]
        assert browser.value("document.querySelectorAll('*').length") < 2000

    browser.focus("#table [title=Preempted]")
    browser.press("Enter")
    assert browser.texts(NAMES)[:2] == ["align × 5,000", "align.sample=4320"]
    browser.focus("#table")
    browser.press("ArrowDown", "Enter")
    assert browser.texts("#details[open] li b") == ["Start", "Restart 1", "Restart 2", "Restart 3"]
    browser.press("Escape")
    browser.until("!history.state")
    assert browser.value("document.activeElement.id") == "table"

    browser.focus("#graph")
    browser.press("Home", "ArrowDown", "Enter", *"/failed")
    assert browser.texts("#count") == ["100 of 10,000 jobs"]
    assert browser.value("location.hash") == "#open=align&sort=-preemptions&pipeline=align&q=failed"
    ticks = browser.texts("#ticks span")
    browser.focus("#lanes")
    browser.press("+")
    assert browser.texts("#ticks span") != ticks

    light = browser.value("getComputedStyle(document.body).backgroundColor")
    browser.focus("#theme")
    browser.press("Enter")
    assert browser.value("getComputedStyle(document.body).backgroundColor") != light
    assert not browser.complaints()


def test_the_runs_of_a_live_attempt():
    attempt, cut = Attempt("train", None, "token", slurm_id="7", why="new"), Restart(100, "n1")
    waiting = Row("7", None, "PENDING", reason="BeginTime", restarts=1)
    running = Row("7", None, "RUNNING", started=300, nodes="n2", restarts=1)
    both = (Run(100, 0, "n1", "requeued"), Run(300, 0, "n2", "running"))
    assert runs_of(attempt, running, Record("7", (cut, Restart(301, "n2")))) == both
    assert runs_of(attempt, running, Record("7", (cut,))) == both, "the wrapper has not written its start yet"
    assert runs_of(attempt, waiting, Record("7", (cut,))) == both[:1]
    accounting = [Row("7", None, "NODE_FAIL", started=99, ended=200), running]
    assert list(explained(both, accounting)) == [Run(100, 200, "n1", "node_fail"), both[1]]

    rows = history_text.rows(history_document("p", [Trace("main", attempt, waiting, both[:1], 400)], {}))
    assert [(cells[1], cells[6], cells[8][:18]) for _, cells in rows] == [
        ("requeued", "?", "new"),
        ("queued", "", "restart 1 → queued"),
    ]


def test_only_a_save_that_was_seen_makes_time_useful(browser, tmp_path):
    jobs = [job(name) for name in ("a-unseen", "b-stalled", "c-saved", "d-new")]
    traces = [
        trace(jobs[0], "preempted", "succeeded", options={"signal": "B:USR1@120"}),
        trace(jobs[1], "stalled", "succeeded", saves={"0": START + HOUR // 2}),
        trace(jobs[2], "timeout", "succeeded", saves={"0": START + HOUR - 2}),
    ]
    browser.open(write_page(tmp_path, jobs, traces))
    column = browser.texts("#table .head > :not([hidden])").index("Useful") + 1
    assert browser.texts(f"#table .sheet .row > :nth-child({column})") == ["50%", "75%", "100%", ""]
