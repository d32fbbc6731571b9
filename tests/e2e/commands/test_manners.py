"""What holds for every command."""

import os
import re
import shlex
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from reconciler.cli.main import app_for

DOCS = Path(__file__).parents[3] / "docs"


def commands(group=None, path=()):
    for name, command in getattr(group or typer.main.get_command(app_for()), "commands", {}).items():
        yield (*path, name), command
        yield from commands(command, (*path, name))


def test_every_command_has_help_with_an_example_that_parses(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    for path, command in commands():
        shown = CliRunner().invoke(app_for(), [*path, "--help"])
        assert shown.exit_code == 0 and "Example: reconciler" in shown.stdout, path
        assert max(map(len, shown.stdout.splitlines())) <= 50, path
        assert f"`{path[0]}" in (DOCS / "commands.md").read_text(), path
        if not hasattr(command, "commands"):
            for example in re.findall(r"Example: reconciler ([^>|\n]*)", command.epilog):
                words = shlex.split(example)
                command.make_context(path[-1], words[words.index(path[-1]) + 1 :])


@pytest.mark.long
def test_listings_honour_no_colour_narrow_terminals_and_closed_pipes(project, cli, on_terminal):
    project.job("a-job-with-a-rather-long-name", "seq 100000; exit 1")
    project.job("old")
    cli.settle()
    project.remove("old")
    project.job("new")
    for args in (["plan"], ["status"], ["history"], ["doctor"], ["gc", "--dry-run"], ["validate"]):
        code, shown = on_terminal(*args, columns=30, NO_COLOR="1")
        assert code == 0 and not re.search(r"\x1b\[([0-9]+;)*([349][0-8])[;m]", shown), args

    project.write("job.sh", "#!/bin/bash\ntrue\n")
    others = (["logs", "a-*"], ["render", "new"], ["schema"], ["convert", "job.sh"], ["--help"])
    for args in (["plan"], ["status"], ["history", "--format", "json"], ["doctor"], ["gc", "--dry-run"], *others):
        reading, writing = os.pipe()
        os.close(reading)
        with project.start(*args, stdout=writing) as process:
            os.close(writing)
            assert not re.search("Traceback|Broken pipe|Exception", process.stderr.read()), args


def test_a_global_option_after_the_command_is_shown_its_place(project):
    assert "--project goes before the command" in project.run("plan", "--project", "mine", expect=1).stderr


def test_the_shell_completes_job_names(project):
    project.job("train", matrix={"lr": [1, 2]})
    project.job("score")

    def complete(*words):
        line = {"COMP_WORDS": " ".join(["reconciler", *words]), "COMP_CWORD": str(len(words))}
        project.env = {"_RECONCILER_COMPLETE": "complete_bash", **line}
        done = project.run()
        assert not done.stderr
        return done.stdout.split()

    assert complete("-C", str(project.folder), "logs", "tr") == ["train", "train.lr=1", "train.lr=2"]
    project.write("jobs/typo.yaml", "run: [")
    assert complete("retry", "s") == []
