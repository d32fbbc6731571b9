import subprocess
import sys

import pytest
import typer

from reconciler.cli.main import app_for


def commands(*arguments):
    return list(typer.main.get_command(app_for(arguments)).commands)


@pytest.mark.parametrize("before", [(), ("-C", "gc"), ("--project", "ci", "--config-from", "main")])
def test_a_command_is_loaded_with_only_those_of_its_module(before):
    for name in commands():
        assert name in (loaded := commands(*before, name, "status")) and len(loaded) <= 3


@pytest.mark.parametrize("arguments", [("--help",), ("--help", "plan"), ("paln",), ("-C", "plan"), ("-Cx", "plan")])
def test_all_are_loaded_unless_the_command_is_certain(arguments):
    assert commands(*arguments) == commands()


def test_plan_imports_nothing_that_writes():
    code = "import sys, reconciler.cli.planning, reconciler.commands.plan; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "reconciler.engine.preview" in loaded and "reconciler.engine.execute" not in loaded
