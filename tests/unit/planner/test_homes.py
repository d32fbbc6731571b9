"""What a job's folders are called, and that those in use never move."""

from dataclasses import replace

import pytest

from reconciler.model import codec
from reconciler.model.layout import home_of, state_folder, work_folder
from reconciler.model.ledger import Ledger
from tests.support.paper import Paper, project_of

POINT = {"run": "x", "matrix": {"lr": ["1e-3"], "bs": ["32"]}}
NAME = "train.bs=32,lr=1e-3"


def drafts(paper, **manifests):
    return [submit.draft for submit in paper.plan(project_of(manifests), []).submissions]


def succeed(paper, home=None, **manifests):
    begun = paper.begin(paper.plan(project_of(manifests), []))
    done = [submit.draft._replace(slurm_id=next(paper.ids), outcome="succeeded") for submit in begun.submissions]
    paper.amend([attempt._replace(home=home or attempt.home) for attempt in done])
    return list(paper.ledger)[-1]


def test_new_folders_hold_neither_sign():
    (draft,) = drafts(Paper(), train=POINT)
    assert draft.home.startswith("train.bs-32_lr-1e-3-")
    assert not {"=", ","} & set(work_folder(draft) + state_folder(draft))


def test_names_that_differ_only_in_those_signs_stay_apart():
    names = ["a.x=1,y=2", "a.x-1_y-2", "a.x=1_y-2", "a.x-1,y=2", "a.x=1 y=2"]
    assert len(set(map(home_of, names))) == len(names)
    assert home_of("a.x-1_y-2") == "a.x-1_y-2"


@pytest.mark.parametrize("array", [{}, {"array": "0-1"}])
def test_an_old_state_folder_lasts_until_the_revision_changes(array):
    paper = Paper()
    old = succeed(paper, home=NAME, train=POINT | array)
    more = {"array": "0-2"} if array else {}
    assert drafts(paper, train=POINT | array) == []
    assert {state_folder(each) for each in drafts(paper, train=POINT | more | {"run": "y"})} == {state_folder(old)}
    assert {each.home for each in drafts(paper, train=POINT | more | {"revision": "2"})} == {home_of(NAME)}

    succeed(paper, train=POINT | array | {"revision": "2"})
    assert {state_folder(each) for each in drafts(paper, train=POINT | more | {"run": "y"})} == {state_folder(old)}


@pytest.mark.parametrize("home", [NAME, None])
def test_a_rename_can_be_undone_in_either_spelling(home):
    paper = Paper()
    succeed(paper, home=home, train=POINT)
    succeed(paper, fit=POINT | {"renamed_from": "train"})
    assert [attempt.manifest for attempt in paper.ledger] == ["fit"]
    assert drafts(paper, train=POINT) == []


@pytest.mark.parametrize("home", [NAME, None])
def test_the_archive_is_found_after_a_rename(home):
    paper = Paper()
    first = succeed(paper, home=home, train=POINT)
    renamed = POINT | {"renamed_from": "train", "revision": "2"}
    second = succeed(paper, fit=renamed)
    paper.ledger = replace(paper.ledger, attempts={second.member: (second,)})
    _, archive = codec.encode_archive(Ledger().put([first]))

    asked = paper.plan(project_of({"fit": POINT}), []).unproven
    paper.ledger = paper.ledger.recall(codec.decode_archive([archive], asked))
    assert drafts(paper, fit=POINT) == []
