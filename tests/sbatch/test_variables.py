"""A script sees the variables, limits and array that sbatch would give it."""

import json
import re
from pathlib import Path

import reconciler.script
from tests.support import passes

OUR_WORDS = {
    word
    for path in Path(reconciler.script.__file__).parent.glob("*.sh")
    for word in re.findall(r"\b[A-Za-z_]\w*\b", re.sub(r"(?m)(^| )#.*", "", path.read_text()))
}
BASHS_OWN = {"IFS", "PS1", "PS2", "PS4", "OPTIND", "RANDOM", "SECONDS", "LINENO", "UID", "GROUPS", "REPLY", "CDPATH"}
SET_FOR_US = re.compile(
    r"(SLURM|SRUN|RECONCILER|SQUEUE|SCANCEL|LD_).*|PATH|HOME|(OLD)?PWD|SHLVL|TMPDIR|HOSTNAME|_|ZE_.*"
)
# Each bash that starts would complain of an LC_ALL that names no locale.
NAMES = sorted(name for name in (OUR_WORDS | BASHS_OWN) - {"LC_ALL"} if not SET_FOR_US.fullmatch(name))

DUMP = """#!/usr/bin/python3 -S
#SBATCH --nodelist=n1 {}
import json, os, re, resource
unlike = "SSH_.*|RECONCILER_.*|OLDPWD|SHLVL|_|XDG_SESSION_ID|SLURM_(STEP_|SRUN_|LAUNCH_).*|SLURM_.*PORT"
seen = {{name: value for name, value in os.environ.items() if not re.fullmatch(unlike, name)}}
for name in ("SLURM_JOB_ID", "SLURM_JOBID", "SLURM_ARRAY_JOB_ID"):
    seen[name] = "id=" + seen.get(name, "")
seen["SLURM_TASK_PID"] = seen["SLURM_TASK_PID"] == str(os.getpid())
seen.pop("HERE", None)
seen["limits"] = [resource.getrlimit(number) for number in range(16)], os.umask(0), os.getcwd()
json.dump(seen, open("seen" + os.environ.get("SLURM_ARRAY_TASK_ID", ""), "w"), indent=0, sort_keys=True)
"""


def test_no_name_is_ours(compare):
    values = ",".join(f"{name}=7x" for name in NAMES)
    functions = ",".join(f"BASH_FUNC_{name}%%=() {{ echo theirs; }}" for name in ("say", "main", "ln", "cd", "read"))
    compare.add("values", DUMP.format(f"--export=ALL,{values}"))
    compare.add("functions", DUMP.format(f'--export="ALL,{functions},odd-name=1"'))
    compare.add("options", DUMP.format("--export=ALL,SHELLOPTS=errexit:nounset:noclobber,POSIXLY_CORRECT=1,TMOUT=1"))
    compare.add("path", DUMP.format("--export=ALL,PATH=/nowhere"))
    compare.add("usual", DUMP.format("--cpus-per-task=2 --mem=100 --gres=gpu:2"))
    lower = [name for name in NAMES if name.islower()]
    header = "#!/bin/bash\n#SBATCH --export=ALL," + ",".join(f"{name}=7x" for name in lower)
    script = f"{header}\nfor N in {' '.join(lower)}; do echo $N=${{!N}}; done\n"
    compare.add("with-setup", script, setup="true")
    compare.add("task", script, plain=f"{header}\nsrun ../task.sbatch\n", srun=True)
    results = compare.run()
    seen = json.loads(results["values"].files["seen"])
    assert [name for name in NAMES if seen.get(name) != "7x"] == []
    assert results["task"].files["slurm-ID.out"].split() == [f"{name}=7x" for name in lower]


def test_setup_changes_no_variable_that_it_does_not_set(compare, project):
    (project.here / "start-up").write_text("STARTED=yes\n")
    exports = {
        "level": "SHLVL=5",
        "path": "SHLVL=5,PATH=/nowhere",
        "start-up": f"SHLVL=5,BASH_ENV={project.here}/start-up",
        "special": "SHLVL=5,OPTIND=3",
    }
    for name, values in exports.items():
        shown = 'echo "$SHLVL $PATH ${BASH_ENV-} ${STARTED-} ${OPTIND@a}"'
        compare.add(name, f"#!/bin/bash\n#SBATCH --export=ALL,{values}\n{shown}\n", setup="true")
    seen = {name: result.files["slurm-ID.out"].split() for name, result in compare.run().items()}
    assert {words[0] for words in seen.values()} == {"6"}
    assert seen["path"][1] == "/nowhere"
    assert seen["start-up"][3] == "yes"
    assert "x" in seen["special"][-1]


def test_a_packed_point_has_the_shell_level_and_path_of_a_job(project):
    show = 'echo "$SHLVL $PATH" >> "$HERE/seen"'
    project.job("alone", show)
    project.job("in-turn", show, array="0-1", pack=2)
    project.job("in-lanes", show, array="0-1", pack={"points": 2, "parallel": 2})
    assert set(passes.finish(project).values()) == {"succeeded"}
    first, *others = (project.here / "seen").read_text().splitlines()
    assert others == [first] * 4


def test_an_index_is_a_task_of_its_whole_array(compare, project):
    shapes = {"stepped": "1-7:3", "listed": "2,4,9%2"}
    for name, indices in shapes.items():
        compare.add(name, DUMP.format(f"--array={indices}"))
    results = compare.run()

    fail_once = '[ "$SLURM_ARRAY_TASK_ID/$RECONCILER_ATTEMPT" != 4/1 ]; env | grep ^SLURM_ARRAY_TASK > "$HERE/$KEY"'
    for name, indices in shapes.items():
        run = f"KEY={name}.$SLURM_ARRAY_TASK_ID; {fail_once}"
        project.job(f"{name}-retried", run, array=indices, retries={"failed": 1})
    assert set(passes.finish(project).values()) == {"succeeded"}
    for name in shapes:
        under_sbatch = json.loads(results[name].files["seen4"])
        retried = dict(line.split("=") for line in (project.here / f"{name}.4").read_text().split())
        assert retried == {key: value for key, value in under_sbatch.items() if key.startswith("SLURM_ARRAY_TASK")}
        assert len(project.starts(f"{name}-retried.4")) == 2


def test_an_edit_of_what_the_work_sees_makes_it_outdated(project):
    def declare(options):
        project.write("job.sbatch", f'#!/bin/bash\n#SBATCH {options}\necho "$LR" >> {project.here}/rates\n')
        project.job("job", None, script="job.sbatch")

    declare("--export=ALL,LR=0.1")
    passes.finish(project)
    declare("--export=ALL,LR=0.1 --time=9")
    assert not passes.status(project)["job"]["outdated"]
    declare("--export=ALL,LR=0.2")
    assert passes.status(project)["job"]["outdated"]
    assert passes.plan(project) == {}
    project.run("retry", "job", "--latest", "--yes")
    passes.finish(project)
    assert (project.here / "rates").read_text().split() == ["0.1", "0.2"]
    assert not passes.status(project)["job"]["outdated"]
