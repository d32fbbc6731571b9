"""How the history words an attempt's end."""

import pytest

from reconciler.model.attempt import Attempt
from reconciler.views.history_document import AttemptHistory, attempt_entry


def entry(**fields):
    return attempt_entry(AttemptHistory("main", Attempt("train", None, "token", **fields), None, (), 0))


@pytest.mark.parametrize(
    ("exit_code", "reason", "words"),
    [
        (3, "NonZeroExitCode", "exit code 3"),
        (139, "RaisedSignal:11(Segmentation fault)", "SIGSEGV"),
        (3, "missing output: model", "exit code 3, missing output: model"),
    ],
)
def test_an_exit_code_is_told_once_and_a_signal_by_name(exit_code, reason, words):
    assert entry(outcome="failed", exit_code=exit_code, detail=reason)["detail"] == words


def test_a_cause_that_the_first_release_stored_loses_slurms_echo_of_the_code():
    stored = "failed with exit code 3 (NonZeroExitCode); retry 1 of 1"
    assert entry(why=stored)["why"] == "failed with exit code 3; retry 1 of 1"
