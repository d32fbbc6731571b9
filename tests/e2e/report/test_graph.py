"""The report's graph, and the pipelines that it picks."""

from tests.support.reports import NAMES, Records


def test_picking_a_manifest_shows_all_that_it_needs_and_all_that_needs_it(page, lab):
    page.open(lab, "state=failed")
    page.click("#graph [title^='train-base:']")
    assert page.texts(NAMES) == page.texts("#graph .node:not(.faded) b") == ["prepare", "train-base", "evaluate-base"]
    page.click("#graph [title^='train-base:']")
    assert page.texts("#count") == ["557 jobs"]


def test_the_pipeline_of_one_point_leaves_out_the_other_samples(page, lab):
    page.open(lab, "job=merge.sample=S7")
    assert page.texts("#details .link") == ["align.lane=L2,sample=S7", "align.lane=L1,sample=S7", "call.sample=S7"]
    page.click("#show-pipeline")
    assert page.texts(NAMES) == [
        "index",
        "align.lane=L1,sample=S7",
        "align.lane=L2,sample=S7",
        "merge.sample=S7",
        "call.sample=S7",
        "summary",
    ]


def test_a_job_stands_to_the_right_of_what_it_needs_whichever_cluster_is_read_first(page, tmp_path):
    records = Records()
    records.job("other", cluster="gpu")
    records.job("train", cluster="gpu", needs=[records.job("prepare", cluster="cpu")])
    page.open(records.write(tmp_path))
    left = dict(zip(page.texts(".node b"), page.texts(".node", "offsetLeft"), strict=True))
    assert left["prepare"] < left["train"]


def test_a_tall_graph_ends_between_two_rows(page, tmp_path):
    records = Records()
    first = records.job("first")
    for number in range(12):
        records.job(f"stage{number}", needs=[first])
    for width in (1400, 390):
        page.open(records.write(tmp_path), width=width)
        [edge] = page.texts("#graph", "clientHeight")
        boxes = page.texts(".node", "offsetTop"), page.texts(".node", "offsetHeight")
        assert not [top for top, height in zip(*boxes, strict=True) if top < edge < top + height]
        assert page.texts("#graph-count") == ["13 manifests; scroll for more"]
