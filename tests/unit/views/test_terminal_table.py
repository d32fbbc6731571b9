import pytest
from rich.console import Console

from reconciler.cli.terminal_table import fitted

NOTE = "failed with exit code 1; on node-0017"


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (
            60,
            [
                "JOB    STATE   ATTEMPT  NOTE",
                f"train  failed  2        {NOTE[:27]}",
                f"{'':24}node-0017",
                "done   ok      1",
            ],
        ),
        (40, ["JOB    STATE   ATTEMPT", "train  failed  2", f"  {NOTE}", "done   ok      1"]),
        (
            21,
            [
                "train  failed",
                "  attempt 2",
                "  failed with exit",
                "  code 1; on",
                "  node-0017",
                "done  ok",
                "  attempt 1",
            ],
        ),
    ],
)
def test_a_table_loses_nothing_at_any_width(width, lines):
    rows = [("", ("train", "failed", "2", NOTE)), ("", ("done", "ok", "1", ""))]
    console = Console(width=width, color_system=None)
    with console.capture() as shown:
        console.print(fitted(("JOB", "STATE", "ATTEMPT", "NOTE"), rows, width))
    assert [line.rstrip() for line in shown.get().splitlines()] == lines
