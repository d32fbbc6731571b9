"""Makes the README's picture: what `status` and `apply` print on a terminal, after a real preemption and two edits."""

import os
import pty
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from demo import CHECKOUT, Demo
from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

from reconciler.sandbox import Sandbox

COLUMNS = 110
JOBS = {
    "baseline": "run: echo begun && sleep 600\ngpus: 1\ntime: 8h\n",
    "sweep": "run: sleep 2 && echo $MATRIX_LR\nmatrix: {lr: [1e-3, 1e-4]}\ngpus: 1\ntime: 1h\n",
    "train": "run: touch begun && sleep 600\npartition: spot\ngpus: h100:2\ntime: 12h\n",
}


class Picture(Demo):
    def take(self) -> str:
        jobs = self.folder / "jobs"
        for example in jobs.rglob("*.yaml"):
            example.unlink()
        for name, text in JOBS.items():
            (jobs / f"{name}.yaml").write_text(text)
        self.read("reconcile")
        self.read("reconcile", "--wait", "--interval", "1", "sweep")
        train = self.until("train", lambda job: job["state"] == "running" and Path(job["workdir"], "begun").exists())
        self.sandbox.preempt(train["slurm_id"])
        self.until("train", lambda job: job["state"] == "retrying")

        screen = Console(record=True, width=COLUMNS, highlight=False)
        self.type(screen, "reconciler status")
        self.type(screen, "rm jobs/baseline.yaml; sed -i 's/1e-4/1e-4, 1e-5/' jobs/sweep.yaml")
        self.type(screen, "reconciler plan")
        return screen.export_svg(title="", code_format=_without_web_fonts(CONSOLE_SVG_FORMAT), unique_id="terminal")

    def type(self, screen: Console, command: str) -> None:
        screen.print(Text.assemble(("$ ", "bold blue"), (command, "bold")))
        terminal = {"TERM": "xterm-256color", "COLUMNS": str(COLUMNS), "NO_COLOR": ""}
        env = self.env | terminal | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        ours, theirs = pty.openpty()
        with subprocess.Popen(["bash", "-ec", command], cwd=self.folder, env=env, stdout=theirs) as process:
            os.close(theirs)
            printed = b""
            with suppress(OSError):  # That is how a terminal says that its other end is closed.
                while piece := os.read(ours, 65536):
                    printed += piece
        os.close(ours)
        if process.returncode:
            sys.exit(f"`{command}` exited {process.returncode}.")
        if printed:
            screen.print(Text.from_ansi(printed.decode().replace("\r\n", "\n").rstrip()), "", sep="\n")


def _without_web_fonts(template: str) -> str:
    return template[: template.index("@font-face")] + template[template.index(".{unique_id}-matrix") :]


def main() -> None:
    with (
        tempfile.TemporaryDirectory(prefix="reconciler-picture-", dir="/tmp") as folder,
        Sandbox.up(Path(folder, "slurm")) as sandbox,
    ):
        (CHECKOUT / "docs/picture.svg").write_text(Picture(sandbox, Path(folder, "project")).take())


if __name__ == "__main__":
    main()
