"""The page with odd text, with no jobs and with very many, and the history's tables, from data."""

import pytest

from reconciler.errors import Diagnostic
from reconciler.model.attempt import Attempt, Run
from reconciler.model.observation import Record, Restart, Row
from reconciler.views import history_text
from reconciler.views.history_document import AttemptHistory, history_document
from reconciler.views.history_runs import explained, runs_of
from tests.support.reports import HOUR, NAMES, Records


def test_a_page_without_jobs_still_says_what_is_wrong(page, tmp_path):
    fault = Diagnostic("jobs/train.yaml", 3, 1, "There is no key `rn`.", "Write `run`.")
    page.open(Records().write(tmp_path, unreachable={"gpu": "it does not answer"}, faults=(fault,)))
    down, broken = page.texts("#alerts p", "innerText")
    assert down == "Cluster gpu is left out: it does not answer"
    assert broken.endswith("jobs/train.yaml:3: There is no key `rn`.")
    assert page.texts("#nothing") == ["There are no jobs yet."]


def test_text_stays_text(browser, tmp_path):
    text = "</script></title><!--<script>document.title=1</script><img src=x onerror=alert(1)>\"'&amp;$data|é😀"
    records = Records(text)
    hostile = records.job(text, description=f"{text}\u202e", labels={text: text})
    records.ran(hostile, ("failed", HOUR), why=text, detail=f"\x1b[2J\n{text}", commit=text, slurm_id=text)
    records.state(hostile, "failed", text)
    records.job("__proto__", needs=[hostile])
    browser.open(records.write(tmp_path))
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

    markdown = history_text.history_markdown(history_document("p", records.histories, {}))
    assert not {"<", "\x1b"} & set(markdown)
    assert markdown.splitlines()[2].replace("\\|", "").count("|") == len(history_text.HEADINGS) + 1


@pytest.mark.long
def test_ten_thousand_jobs_by_keyboard_with_only_those_in_sight_drawn(browser, tmp_path):
    records = Records()
    index = records.job("index")
    points = [records.job("align", {"sample": str(n)}, needs=[index]) for n in range(5000)]
    for n, job in enumerate([index, *points, *(records.job(f"qc{n}", needs=[points[n]]) for n in range(4999))]):
        cut_short = [("preempted", HOUR)] * (3 if n == 4321 else n % 2)
        records.ran(job, *cut_short, ("succeeded" if n % 100 else "failed", HOUR), at=n % 150 * HOUR)
    browser.open(records.write(tmp_path), "open=align")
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
    browser.press("Home", "ArrowDown", "Enter", "/")
    browser.type("#query", "failed")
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

    rows = history_text.rows(history_document("p", [AttemptHistory("main", attempt, waiting, both[:1], 400)], {}))
    assert [(cells[1], cells[6], cells[8][:18]) for _, cells in rows] == [
        ("requeued", "?", "new"),
        ("queued", "", "restart 1 → queued"),
    ]
