"""What the report's filter finds."""

from tests.support.reports import HOUR, NAMES, Records


def found(page, query):
    page.type("#query", query)
    return 0 if page.value("document.querySelector('main').hidden") else int(page.texts("#card-jobs .figure b")[0])


def test_a_value_matches_whole_and_commas_join(page, lab):
    expected = {
        "seed=2": 20,
        "seed=2*": 120,
        "seed=2,3": 40,
        "seed=2 seed=3": 40,
        "seed=2,lr=1e-3": 4,
        "lr=1e-3, seed=2": 4,
        "sweep.lr=1e-3,seed=2,width=128": 1,
        "seed=2,3,width=128": 10,
        "seed=": 500,
        "sample=S1": 4,
        "SAMPLE=s1 merge": 1,
        "merge,call": 25,
        "team=vision": 505,
        "team=vision-infra": 1,
        "cluster=cpu state=blocked": 3,
        "seed=(": 0,
    }
    page.open(lab)
    assert {query: found(page, query) for query in expected} == expected


def test_a_team_is_not_given_the_hours_of_one_whose_name_begins_alike(page, tmp_path):
    records = Records()
    for team, hours in (("vision", 3), ("vision-infra", 40)):
        records.ran(records.job(team, labels={"team": team}), ("succeeded", hours * HOUR), gpus=2)
    page.open(records.write(tmp_path), "q=team=vision")
    assert page.texts("#card-gpus .figure b") == ["6.0"]


def test_earlier_attempts_are_searched(page, lab):
    page.open(lab)
    for query in ("stalled", "kernel", '"mem grows"', "oom train", "4102", "node=gpu09", "b72e55d1 train"):
        page.type("#query", query)
        assert page.texts(NAMES) == ["train-large"], query
    assert (found(page, "5000"), found(page, "5000_7"), found(page, "outdated")) == (500, 1, 4)


def test_a_filter_that_finds_nothing_says_what_there_is_and_offers_a_way_back(page, lab):
    page.open(lab, "q=lr=0.001&state=failed")
    assert page.texts("#nothing > *") == [
        "There is no job matching lr=0.001, in the state failed.",
        "The values of lr are 1e-2, 1e-3, 1e-4, 1e-5, 3e-4.",
        "Show all 557 jobs",
    ]
    page.click("#nothing button")
    assert page.texts("#count") == ["557 jobs"]
    assert len(page.texts("#lanes .run")) > 10
