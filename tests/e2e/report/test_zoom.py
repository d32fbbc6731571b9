"""The stretch of time that the report's timeline shows."""

from pytest import approx

from tests.support.reports import HOUR, START, Records


def widths(page):
    return page.texts("#lanes .run", "getBoundingClientRect().width")


def test_runs_of_seconds_zoom_and_the_keys_work_after_a_button(page, tmp_path):
    records = Records(now=START + 20)
    for name, at, seconds in (("before", 0, 2), ("quick", 5, 1), ("after", 9, 2)):
        records.ran(records.job(name), ("succeeded", seconds), at=at)
    page.open(records.write(tmp_path))
    _, whole, _ = widths(page)
    page.click("#zoom [title='Zoom in']")
    assert widths(page) == approx([2 * whole], rel=0.02)
    page.press("+")
    assert widths(page) == approx([4 * whole], rel=0.02)
    [left] = page.texts("#lanes .run", "offsetLeft")
    page.press("ArrowLeft")
    assert page.texts("#lanes .run", "offsetLeft")[0] > left
    page.press("0")
    assert widths(page)[1] == whole


def test_zooming_in_on_idle_time_finds_the_nearest_run(page, tmp_path):
    records = Records()
    for name, at in (("early", 0), ("late", 100 * HOUR)):
        records.ran(records.job(name), ("succeeded", 60), at=at)
    page.open(records.write(tmp_path))
    page.press(*"+" * 10)
    [width] = widths(page)
    assert width > 100


def test_a_drag_zooms_and_a_filter_never_leaves_the_timeline_empty(page, lab):
    page.open(lab)
    page.drag("#load", 0.8, 0.95)
    assert page.texts("#lanes .run", "className") == ["run active"] * 2
    page.type("#query", "tensorboard")
    assert page.texts("#lanes .run", "className") == ["run active"], "it ran then, so the zoom stays"
    page.type("#query", "prepare")
    assert page.texts("#lanes .run", "className") == ["run good"]
