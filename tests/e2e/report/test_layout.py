"""The report on a wide screen, on a phone and on paper."""

import pytest

from tests.support.reports import HOUR, LANES, NAMES, Records

pytestmark = pytest.mark.long

PHONE = 390


def cut_off(page, selector):
    """The texts of the nodes that do not show all that they hold, or that reach out of the screen."""
    return page.value(f"""[...document.querySelectorAll({selector!r})].filter(node =>
        node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1
        || node.getBoundingClientRect().right > innerWidth).map(node => node.textContent)""")


@pytest.mark.parametrize("width", [1920, 1280, PHONE])
def test_no_name_or_note_is_cut_off(page, lab, width):
    page.open(lab, width=width)
    for query in ("sample=S7", "failed", " "):
        page.type("#query", query)
        assert any(page.texts("#table .sheet .note"))
        assert cut_off(page, "#table .sheet :is(.name, .note), #table .sheet :is(.name, .note) > span") == []
        assert page.value("document.documentElement.scrollWidth <= innerWidth")


def test_a_column_with_nothing_in_it_is_left_out(page, lab):
    page.open(lab, "q=summary")
    assert page.texts("#table .head > :not([hidden])") == ["Job", "State", "Cluster", "Note"]


@pytest.mark.parametrize("width", [1400, PHONE])
def test_a_lane_keeps_its_manifests_name_however_long_the_keys(page, tmp_path, width):
    records = Records()
    for stage in ("align-reads", "call-variants"):
        point = {"reference": "GRCh38_full_analysis_set_plus_decoy_hla", "sample": "NA12878_replicate_2"}
        records.ran(records.job(stage, point), ("succeeded", HOUR))
    page.open(records.write(tmp_path), width=width)
    assert len(cut_off(page, f"{LANES} .keys")) == 2
    assert page.texts(f"{LANES} .stem") == ["align-reads", "call-variants"]
    assert cut_off(page, f"{LANES} .stem") == []


def test_on_a_phone_the_name_stays_in_sight(page, lab):
    page.open(lab, width=PHONE)
    for table in ("#table", "#result-table"):
        before = page.texts(f"{table} .name", "getBoundingClientRect().left")
        page.value(f"document.querySelector('{table}').scrollLeft = 200")
        assert page.texts(table, "scrollLeft")[0] > 100
        assert page.texts(f"{table} .name", "getBoundingClientRect().left") == before

    page.open(lab, "job=train-large", PHONE)
    page.value("document.querySelector('#details').scrollTop = 9999")
    assert page.texts("#details", "scrollTop")[0] > 100
    assert page.texts("#details-title", "getBoundingClientRect().top")[0] >= 0


def test_back_closes_the_drawer_and_keeps_the_filter(page, lab):
    page.open(lab, "q=train")
    page.click("#table-0")
    page.click("#details .link")
    assert page.texts("#details[open] h2") == ["prepare"]
    page.value("history.back()")
    page.until("!document.querySelector('#details').open")
    assert page.value("location.hash") == "#q=train"

    page.value("history.forward()")
    page.until("document.querySelector('#details').open")
    page.click("#close")
    page.until("location.hash === '#q=train'")


def test_closing_a_drawer_that_a_link_opened_stays_on_the_page(page, lab):
    page.open(lab, "job=prepare")
    page.press("Escape")
    page.until("!location.hash")
    assert len(page.texts(NAMES)) == 13
    assert page.texts("#details", "open") == [False]


def test_printing_gives_every_row(page, lab):
    page.open(lab, "q=width=128")
    on_screen = page.texts(NAMES)
    counts = f"[{NAMES!r}, {LANES!r}, '#result-table .sheet .name'].map(each => document.querySelectorAll(each).length)"
    page.value(f"addEventListener('beforeprint', () => window.printed = {counts})")
    pages = page.pdf().count(b"/Type /Page\n")
    assert page.value("printed") == [126, 126, 125]
    assert pages >= (126 + 126 + 125) / 35, "no page holds more rows than that"
    assert page.texts(NAMES) == on_screen
