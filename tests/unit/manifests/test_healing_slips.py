"""Values of `watchdog`, `grow` and `node_check` that are valid, and may not be what was meant."""

import pytest


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("node_check: false", "`node_check: null` turns it off"),
        ("time: 1h\ncheckpoint: true\ngrow: {time: 4h}", "`grow.time` has no effect"),
        ("watchdog: 15", "read as 15 seconds"),
        (r"watchdog: {silence: 1h, progress: '\rstep'}", "may never match"),
        (r"watchdog: {silence: 1h, progress: 'step \d+\n'}", "may never match"),
        (r"watchdog: {silence: 1h, progress: '(^|\r)step[^\r\n]*[a[:digit:][:space:]]\r?'}", ""),
        (r"watchdog: {silence: 1h, progress: 'C:\\runs', file: '~/100%/%a.log'}", ""),
    ],
)
def test_warnings(project, keys, words):
    warnings = project.write({"jobs/a.yaml": f"run: a\n{keys}"}).load().project.warnings
    assert [words in str(each) for each in warnings] == [True] * bool(words)
