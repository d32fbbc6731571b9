"""Scripts drawn from a seed do the same under sbatch and under reconciler."""

import random

import pytest

from tests.sbatch.test_variables import NAMES
from tests.support.comparison import Comparison

LOWER = [name for name in NAMES if name.islower()]
SIGNALS = ["HUP", "INT", "QUIT", "USR1", "USR2", "ALRM", "TERM", "URG", "XCPU"]

ME = "me=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"

# setsid keeps scancel from hearing the signal itself. It runs in the background, because bash 5.2 spins for ever
# if an INT comes just as it begins to wait for a command.
SENDERS = [
    "kill -s {} $$",
    "kill -s {} 0",
    "kill -s {} -- -$$",
    "kill -s {} $SLURM_TASK_PID",
    "setsid scancel --batch --signal={} $me &",
    "setsid scancel --full --signal={} $me &",
]
# A nap starts no process, which a signal could reach as it is born. One that ignores signals times the naps, since
# before bash 5.2 `read -t` does not go with traps.
TIMER = f"""coproc {{ trap '' {" ".join(SIGNALS)}; while echo && read; do read -t 0.4; done; }} 2>/dev/null
disown; read -u ${{COPROC[0]}}"""
NAP = "echo >&${COPROC[1]}; read -u ${COPROC[0]}"
ENDINGS = [
    "exit 0",
    "exit {code}",
    "false",
    "set -e; (exit {code}); echo unreached",
    "exec /bin/sh -c 'exit {code}'",
    "srun --export=ALL bash -c 'exit {code}'",
    "trap - TERM; kill -s TERM 0",
    "kill -s KILL $$",
    "sleep 600 & echo left behind",
    "trap 'echo at exit' EXIT",
    "trap 'echo saved; exit {code}' TERM; setsid scancel $me; while :; do sleep 0.1 & wait; done",
]


def header(draw, names):
    index = ".%a" if (array := draw.choice(["", "", "", "0-1", "3-7:4", "2,5%1"])) else ""
    stem = draw.choice(["id-%j", "%x", "%u.%3t", "a%%b", "id-%5A"])
    options = [
        "--export=ALL," + ",".join(f"{name}={draw.randrange(100)}x" for name in names),
        array and f"--array={array}",
        draw.choice(["", f"--output={stem}{index}.out"]),
        draw.choice(["", f"--error={stem}{index}.err"]),
        draw.choice(["", "--input=input"]),
        draw.choice(["", "--cpus-per-task=2", "--ntasks=2", "--gres=gpu:1"]),
        draw.choice(["", "--open-mode=append", "--requeue", "--time=30"]),
    ]
    return [f"#SBATCH {option}" for option in options if option]


def signalled(draw):
    """The pause lets a second copy arrive while the trap is still there."""
    name = draw.choice(SIGNALS)
    send = draw.choice(SENDERS).format(name)
    return f"got=0; trap '((++got))' {name}; {send}\nuntil ((got)); do {NAP}; done; {NAP}; echo {name} $got"


def statement(draw, names):
    name = draw.choice(names)
    plain = [
        f'echo "{name}=${name}"',
        f"srun --export=ALL --ntasks=1 printenv {name} < /dev/null",
        'echo "${SLURM_ARRAY_TASK_COUNT-} ${SLURM_ARRAY_TASK_MAX-} ${SLURM_ARRAY_TASK_STEP-} ${SLURM_NTASKS-}"',
        'echo "$# $* $SLURM_JOB_NAME $PWD $SLURM_SUBMIT_DIR" > "file${SLURM_ARRAY_TASK_ID-}"',
        'read -r line; echo "read $? $line"',
        "echo complaint >&2; umask; ulimit -n",
        'shopt -o errexit pipefail; echo "$-"',
        "seq 1 100000 | head -1; echo ${PIPESTATUS[*]}",
    ]
    return signalled(draw) if draw.random() < 0.4 else draw.choice(plain)


def generate(seed):
    draw = random.Random(seed)
    names = draw.sample([name for name in LOWER if name not in ("me", "got", "line")], 4)
    body = [statement(draw, names) for _ in range(draw.randint(2, 5))]
    ending = draw.choice(ENDINGS).format(code=draw.choice([1, 2, 75, 137, 143, 255]))
    return "\n".join(["#!/bin/bash", *header(draw, names), ME, TIMER, *body, ending, ""])


def check(project, seeds):
    compare = Comparison(project)
    for seed in seeds:
        compare.add(f"seed{seed}", generate(seed), args=["one word", ""], files={"input": "first\nsecond\n"})
    results = compare.run()
    assert len({state for result in results.values() for state, _ in result.ends.values()}) > 1


@pytest.mark.site
def test_generated_scripts(project, on_site):
    check(project, range(4 if on_site else 12))


@pytest.mark.slow
@pytest.mark.parametrize("first", range(100, 260, 20))
def test_more_generated_scripts(tracked, first):
    check(tracked, range(first, first + 20))
