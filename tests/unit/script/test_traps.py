"""Bash 5.2 drops a trap that falls due while it expands `$(...)`."""

import subprocess
from pathlib import Path

import reconciler.script

STORM = """
source controller.sh
slurm_says() { :; }
trap : TERM
{ for _ in {1..3000}; do kill -s TERM $$; read -t 0.001; done <> <(:); : >"$1"; } &
until [[ -e $1 ]]; do ask_slurm; done
echo survived
"""


def test_no_signal_is_lost_while_slurm_is_asked(tmp_path):
    folder = Path(reconciler.script.__file__).parent
    done = subprocess.run(["bash", "-c", STORM, "storm", tmp_path / "over"], cwd=folder, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("survived\n", "")
