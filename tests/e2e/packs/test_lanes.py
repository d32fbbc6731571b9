"""The points of a lane share its witnesses and its events, and none is the worse for that."""

import time

import pytest

from tests.support import passes
from tests.support.packs import held, points, starts
from tests.support.project import HOLD, eventually

NOTES_SIGNALS = """
    for name in USR1 HUP ALRM; do trap "echo $name >>'$HERE/heard.$MATRIX_N'" "$name"; done
    (
        trap '' USR1 HUP ALRM
        touch "$HERE/ready.$MATRIX_N"
        until [ -e "$HERE/go.$RECONCILER_JOB" ]; do sleep 0.1; done
    ) &
    until wait; do :; done
"""


@pytest.mark.site
@pytest.mark.parametrize("reach", ["--batch", "--full"])
def test_a_signal_reaches_the_point_that_runs_once_and_no_other(project, reach):
    def heard(n):
        return path.read_text().split() if (path := project.here / f"heard.{n}").exists() else []

    project.job("sweep", NOTES_SIGNALS, matrix=points(3), pack=3)
    pack = held(project, "sweep.n=0")
    for n, name in enumerate(("USR1", "HUP", "ALRM")):
        eventually((project.here / f"ready.{n}").exists)
        project.slurm.run("scancel", reach, f"--signal={name}", pack)
        eventually(lambda n=n: heard(n))
        project.release(f"sweep.n={n}")
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [heard(n) for n in range(3)] == [["USR1"], ["HUP"], ["ALRM"]]


def test_the_end_of_a_killed_point_s_work_is_not_taken_for_that_of_the_next(project):
    """The first keeper is held up, so that it posts its exit code while the second point runs."""
    wrapper = '"$(cut -d " " -f 4 /proc/$PPID/stat)"'
    first = f'echo $PPID $$ >"$HERE/first"; kill -STOP $PPID; kill -9 {wrapper}; exec sleep 600'
    second = """
        read -r keeper work <"$HERE/first"
        until [ "$(ps -o stat= -p "$work")" = Z ]; do sleep 0.1; done
        kill -CONT "$keeper"
        while [ -e "/proc/$work" ]; do sleep 0.1; done
        sleep 1
    """
    project.job("sweep", f'if [ "$MATRIX_N" = 0 ]; then {first}; else {second} fi', matrix=points(2), pack=2)
    assert list(passes.finish(project).values()) == ["failed", "succeeded"]


def test_a_point_has_the_open_files_and_signal_handling_of_a_job(project, cli):
    run = "ls /proc/self/fd; grep -E 'Sig(Ign|Blk)' /proc/self/status"
    project.job("alone", run)
    project.job("sweep", run, matrix=points(2), pack=2)
    passes.finish(project)
    assert cli("logs", "sweep.n=1").stdout == cli("logs", "alone").stdout != ""


@pytest.mark.slow
def test_a_lane_starts_no_more_once_a_point_has_exited_0_at_a_preemption(project):
    """The work has a step of its own, so it hears of the grace time, and the lane does not."""
    task = 'trap "exit 0" TERM; touch "$HERE/ready"; sleep 600 & wait'
    project.job("sweep", f"srun bash -c '{task}'", matrix=points(2), pack=2, partition="grace")
    pack = held(project, "sweep.n=0")
    eventually((project.here / "ready").exists)
    project.slurm.preempt(pack)
    project.await_empty_queue()
    assert starts(project, "sweep", 2) == [1, 0]


def test_a_brief_point_that_succeeds_asks_nothing_unless_slurm_may_have_had_a_hand(project):
    passes.wrap(project, squeue='[ ! "$SLURM_JOB_ID" ] || touch "$HERE/asked.$SLURM_JOB_ID"; exec "$real" "$@"')
    runs = {"quiet": "true", "fails": "false", "steps": "true || srun true", "ended": "echo '*** STEP CANCELLED' >&2"}
    for name, run in runs.items():
        project.job(name, run, matrix=points(2), pack=2)
    passes.finish(project)
    asked = [name for name in runs if (project.here / f"asked.{project.starts(f'{name}.n=0')[0]}").exists()]
    assert asked == ["fails", "steps", "ended"]


@pytest.mark.site
@pytest.mark.parametrize("pack", [1, 2])
def test_a_suspension_that_is_over_before_the_work_starts_does_not_reach_it(project, pack):
    waits = '[[ ! $SLURM_JOB_ID ]] || { : >"$HERE/preparing"; until [[ -e $HERE/resumed ]]; do sleep 0.1; done; }'
    passes.wrap(project, mkdir=f'{waits}\nexec "$real" "$@"')
    project.job(
        "sweep", "trap 'touch \"$HERE/stopped\"' TSTP; sleep 2", matrix=points(pack), pack=pack, **passes.WRAPPED
    )
    passes.reconcile(project)
    eventually((project.here / "preparing").exists)
    for name in ("TSTP", "CONT"):
        project.slurm.run("scancel", "--batch", f"--signal={name}", *project.queue()).check_returncode()
        time.sleep(0.5)  # A CONT discards a TSTP that is still pending.
    (project.here / "resumed").touch()
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert not (project.here / "stopped").exists()


def test_a_lane_goes_on_without_its_shell_for_tools(project):
    lane = '$(ps -o ppid= -p $(ps -o ppid= -p "$PPID"))'
    project.job("sweep", f'[ "$MATRIX_N" != 0 ] || pkill -KILL --parent {lane} --exact sh', matrix=points(3), pack=3)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert list(project.root.glob("*/*/state/*")) == []


def test_a_lane_goes_on_without_any_of_its_helpers(project, cli):
    kills = """
        point=$(($(ps -o ppid= -p "$PPID")))
        [ "$MATRIX_N" != 0 ] || kill -KILL $(pgrep --parent $(ps -o ppid= -p "$point") | grep -vx "$point")
    """
    project.job("sweep", f'{kills}\n[ "$MATRIX_N" != 2 ] || {HOLD}', matrix=points(4), pack=4)
    held(project, "sweep.n=2")
    cli("cancel", "sweep.n=2", "--yes")
    assert list(passes.finish(project).values()) == ["succeeded", "succeeded", "cancelled", "succeeded"]


def test_the_tools_of_a_lane_take_any_path(project):
    odd = project.here / 'it\'s "$HOME" & `é`; *'
    project.configure(cluster={"work_root": str(odd)})
    project.job("sweep", "echo made >out", outputs={"out": "out"}, matrix=points(2), pack=2)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert [path.read_text() for path in odd.rglob("out")] == ["made\n"] * 2


def test_what_a_tool_of_a_lane_says_is_in_the_log_of_its_point(project, cli):
    passes.wrap(
        project, mkdir='[[ ! $SLURM_JOB_ID || $* != *n-1* ]] || { printf "no room" >&2; exit 1; }; exec "$real" "$@"'
    )
    project.job("sweep", matrix=points(3), pack=3)
    assert list(passes.finish(project).values()) == ["succeeded", "failed", "succeeded"]
    assert "no room" in cli("logs", "sweep.n=1", "--stderr").stdout


@pytest.mark.parametrize("again", ['"$0"', '"${BASH_SOURCE[0]}"', '. "$HERE/again.sh"', 'source "$HERE/again.sh"'])
def test_work_can_start_itself_again(project, again):
    (project.here / "again.sh").write_text('"$0"\n')
    project.job("sweep", f'[ "${{AGAIN-}}" ] || {{ export AGAIN=1; {again}; }}', matrix=points(2), pack=2)
    assert set(passes.finish(project).values()) == {"succeeded"}
    assert starts(project, "sweep", 2) == [2, 2]
