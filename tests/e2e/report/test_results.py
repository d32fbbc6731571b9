"""The report's table of results and its plot, from data."""

from reconciler.model.job import Job, Work
from reconciler.model.plan import Status
from reconciler.model.project import Config, Project
from reconciler.model.request import Selection
from reconciler.views.report.document import report_document
from reconciler.views.report.page import report_page
from reconciler.views.results.document import job_result

LOSSES = {("1e-2", "s"): 0.9, ("1e-3", "s"): 0.3, ("1e-4", "s"): 0.5, ("1e-2", "l"): "NaN", ("1e-3", "l"): 0.1}
LOSS = "#result-table .sheet .row > :nth-child(5)"


def write_page(folder, measured):
    plain = Job("", "fit", "main", Work(), "")
    jobs = [plain._replace(name=f"fit.{lr}.{size}", point={"lr": lr, "size": size}) for lr, size in LOSSES]
    statuses = [Status((job.name, None), job, "succeeded") for job in jobs]
    metrics = ({"loss": loss, "<b>": n} for n, loss in enumerate(LOSSES.values()))
    results = list(map(job_result, statuses, metrics)) if measured else []
    project = Project(Config("vision", {}), tuple(jobs))
    document = report_document(project, {"main": statuses}, [], Selection(), 0, {}, results)
    (folder / "report.html").write_text(report_page(document))
    return folder / "report.html"


def dots(browser):
    places = zip(*(browser.texts("#plot circle", f"c{axis}.baseVal.value") for axis in "xy"), strict=True)
    return dict(zip(browser.texts("#plot circle"), places, strict=True))


def test_columns_sort_with_nan_last(browser, tmp_path):
    browser.open(write_page(tmp_path, measured=True))
    assert browser.texts("#result-table .head button") == ["Job", "State", "lr", "size", "loss", "<b>"]
    browser.click("#result-table .head [title=loss]")
    assert browser.texts(LOSS) == ["0.1", "0.3", "0.5", "0.9", "NaN"]
    browser.click("#result-table .head [title=loss]")
    assert browser.texts(LOSS) == ["0.9", "0.5", "0.3", "0.1", "NaN"]
    assert browser.value("location.hash") == "#rank=-loss"
    browser.click("#result-table .head [title=Job]")
    assert browser.texts(LOSS) == ["NaN", "0.9", "0.1", "0.3", "0.5"]
    assert browser.complaints() == []


def test_the_plot_places_each_job_by_its_key_and_its_metric(browser, tmp_path):
    page = write_page(tmp_path, measured=True)
    browser.open(page)
    found = dots(browser)
    low, middle, high = found["fit.1e-4.s: 0.5"], found["fit.1e-3.s: 0.3"], found["fit.1e-2.s: 0.9"]
    assert round(middle[0] - low[0]) == round(high[0] - middle[0]) > 0, "learning rates go by their logarithm"
    assert high[1] < low[1] < middle[1]
    assert browser.texts("#plot-legend > span") == ["l", "s", "1 job with no such number left out"]

    browser.open(page, "x=size&y=<b>&q=1e-3")
    found = dots(browser)
    assert found.keys() == {"fit.1e-3.s: 1", "fit.1e-3.l: 4"}
    assert found["fit.1e-3.l: 4"][0] < found["fit.1e-3.s: 1"][0]
    assert browser.complaints() == []


def test_the_plot_starts_coloured_by_a_key_with_few_values(page, lab):
    page.open(lab)
    assert page.texts("#plot-part select", "value") == ["loss", "lr", "width"]
    assert page.texts("#plot .axis") == ["loss", "lr (log scale)"]
    assert len(set(page.texts("#plot circle", "getAttribute('fill')"))) == 4


def test_without_metrics_there_is_no_panel(browser, tmp_path):
    browser.open(write_page(tmp_path, measured=False))
    assert browser.texts("#results", "offsetHeight") == [0]
    assert browser.complaints() == []
