import pytest

from tests.support.controller import Controlled


@pytest.fixture
def control(new_project):
    """Give projects a remote. Their controllers are removed afterwards."""
    made = []

    def make(project):
        made.append(Controlled(project))
        return made[-1]

    yield make
    for each in made:
        print(each.log()[-5000:])  # Shown if the test has failed.
        if each.jobs():
            each.slurm.run("touch", each.folder / "removed")
            each.slurm.run("scancel", *each.jobs(), admin=True)


@pytest.fixture
def controller(control, new_project, slurm):
    return control(new_project(slurm, transport="ssh"))
