"""Arrays and matrices: each member has a life of its own, though they travel together."""

from tests.support.project import HOLD, eventually


def test_only_lost_failed_and_new_indices_run(project):
    def starts():
        return [len(project.starts(f"sweep.{index}")) for index in range(5)]

    run = f"case $SLURM_ARRAY_TASK_ID/$RECONCILER_ATTEMPT in 1/1) exit 1;; 2/1) {HOLD};; esac"
    keys = {"partition": "spot", "retries": {"failed": 1}}
    project.job("sweep", run, array="0-3%3", **keys)
    project.reconcile()
    eventually(lambda: starts() == [1, 1, 1, 1, 0] and len(project.queue()) == 1)
    project.slurm.preempt(project.await_start("sweep.2"))
    project.await_empty_queue()

    project.job("sweep", run, array="0-4%3", **keys)
    assert project.finish()["sweep"]["counts"] == {"succeeded": 5}
    assert starts() == [1, 2, 2, 1, 1]


def test_points_come_and_go_one_by_one(project):
    def table(*rows):  # As a spreadsheet saves it.
        (project.folder / "samples.csv").write_bytes("\r\n".join(["sample", *rows, ""]).encode("utf-8-sig"))

    def starts():
        return [len(project.starts(f"align.sample={sample}")) for sample in "ABCDE"]

    table("A", "B", "C", "D")
    project.job("align", f'[ "$MATRIX_SAMPLE" = A ] || {{ {HOLD}; }}', matrix={"from": "samples.csv"})
    project.reconcile()
    eventually(lambda: starts() == [1, 1, 1, 1, 0] and len(project.queue()) == 3)
    b, c, d = sorted(project.queue())
    assert b.partition("_")[0] == d.partition("_")[0]

    table("E", "A", "C", "D")
    assert project.reconcile() == {"align.sample=B": "cancel", "align.sample=E": "submit"}
    project.run("cancel", "align.sample=C", "--yes")
    eventually(lambda: not {b, c} & project.queue().keys())
    assert project.queue()[d] == "RUNNING"
    project.release()
    states = {name[-1]: job["state"] for name, job in project.finish(expect=None).items()}
    assert states == {"A": "succeeded", "C": "cancelled", "D": "succeeded", "E": "succeeded"}
    assert starts() == [1, 1, 1, 1, 1]


def test_a_matrix_is_split_by_resources_and_at_the_largest_array(project):
    points = [{"n": n, "mem": "2G" if n == 5 else "1G"} for n in range(1004)]
    project.job("big", matrix=points, mem="${{ matrix.mem }}", partition="parked")
    project.reconcile()
    queue = project.queue()
    assert len(queue) == 1004
    assert len({slurm_id.partition("_")[0] for slurm_id in queue}) == 3

    project.job("big", matrix=points[:7] + points[8:], mem="${{ matrix.mem }}", partition="parked")
    assert project.reconcile() == {"big.mem=1G,n=7": "cancel"}
    [gone] = queue.keys() - project.queue().keys()
    assert gone.endswith("_7")

    last = project.status("big.mem=1G,n=1003")["big.mem=1G,n=1003"]["slurm_id"]
    project.slurm.run("scontrol", "update", f"JobId={last}", "Partition=batch")
    project.await_start("big.mem=1G,n=1003")
