"""A recipe says only what is not empty, and what all slots share only once. Bash must still get each slot's own."""

import subprocess
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import reconciler.script
from reconciler.script.quoting import words
from reconciler.script.recipe import Recipes
from reconciler.submission import record
from tests.support.fuzz import fuzz
from tests.support.paper import Paper, project_of


def loaded(manifest, changes, tmp_path, *expressions):
    """What these come to for each point, as one bash reads their recipes in turn. `changes` are to the drafts."""
    project = project_of({"a": {"matrix": {"n": list(range(len(changes)))}, **manifest}})
    plan = record.intend(Paper().plan(project, []), "seed", 1000)
    drafts = [each.draft._replace(**change) for each, change in zip(plan.submissions, changes, strict=True)]
    jobs = {job.name: job for job in project.jobs}
    path, bundle = Recipes(jobs, plan.ledger, plan.current, plan.survey, {}).bundle(drafts)
    (tmp_path / "recipes").write_bytes(bundle.texts[path])
    show = f"load_recipe {tmp_path}/recipes $slot && echo {' '.join(expressions)}"
    script = f"source recipes.sh; await_file() {{ :; }}; for slot in {{0..{len(drafts) - 1}}}; do {show}; done"
    return subprocess.check_output(["bash", "-c", script], cwd=Path(reconciler.script.__file__).parent, text=True)


def test_a_variable_that_only_some_slots_have_reaches_no_other(tmp_path):
    changes = [{"replays": "old/0"}, {"replays": "old/0"}, {"workdir": "/mine"}, {"checked": True}]
    said = loaded({"run": "true"}, changes, tmp_path, "$kind", "${exports[0]}", "$replays,$make_workdir,$stalls")
    assert said.splitlines() == [
        "run MATRIX_N=0 old/0,1,",
        "run MATRIX_N=1 old/0,1,",
        "run MATRIX_N=2 ,,",
        "run MATRIX_N=3 ,1,3",
    ]


@fuzz
@given(st.lists(st.text("ab'\"\\$`n \t\n\r\x01\x1b\x7fé\u2028", max_size=8), min_size=1, max_size=20))
def test_any_text_is_one_word_on_one_line(texts):
    assert "\n" not in words(texts)
    said = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {words(texts)}"])
    assert said.decode().split("\0")[:-1] == texts
