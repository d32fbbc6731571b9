"""Follows a page of docs/guides as a reader would, one section at a time.

| block | the reader |
| --- | --- |
| `sh` | runs it |
| `console` | runs each `$` line, and must see the lines below it, where `…` is any text and numbers may differ |
| `diff` | makes the edit in the file that its first line names |
| any other | saves it under the name that follows its language, or else that its first line gives |
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

GUIDES = Path(__file__).parents[2] / "docs/guides"
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Guide:
    def __init__(self, page, project, home, replacements):
        """`replacements` turn the page's examples, such as its host, into the test's own."""
        text = (GUIDES / page).read_text()
        for old, new in replacements.items():
            assert old in text, old
            text = text.replace(old, str(new))
        sections = (section.partition("\n") for section in re.split(r"^## ", text, flags=re.MULTILINE))
        self.unread = [(heading, blocks) for heading, _, body in sections if (blocks := BLOCK.findall(body))]
        self.home, self.project = home, project
        self.folder = project.folder = home / project.name
        self.folder.mkdir()
        self._furnish_home()

    def _furnish_home(self):
        (self.home / ".ssh").mkdir()
        (self.home / "bin").mkdir()
        shutil.copy(self.project.slurm.ssh_config, self.home / ".ssh/config")
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")
        self.add_command("reconciler", sys.executable, "-m", "reconciler")
        self.add_command("ssh", shutil.which("ssh"), "-F", self.home / ".ssh/config")  # It pays no heed to $HOME.
        self.project.env |= {"HOME": str(self.home), "PATH": f"{self.home}/bin:{os.environ['PATH']}", "LANG": "C.UTF-8"}

    def add_command(self, name, *words):
        (self.home / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        (self.home / "bin" / name).chmod(0o755)

    def follow(self, *headings):
        for heading in headings:
            expected, blocks = self.unread.pop(0)
            assert heading == expected
            for language, name, text in blocks:
                if language == "sh":
                    self.run(text)
                elif language == "console":
                    self._compare(text)
                elif language == "diff":
                    self._edit(text)
                else:
                    self._save(name or text.splitlines()[0].removeprefix("# "), text)

    def run(self, commands):
        """Gives all that they print. A question is answered with yes."""
        streams = {"input": "y\n", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(["bash", "-ec", commands], cwd=self.folder, env=self.project.env, **streams)
        print(f"$ {commands.strip()}\n{done.stdout}")
        assert done.returncode == 0 and "Traceback" not in done.stdout
        return done.stdout

    def _compare(self, session):
        for command, *shown in (part.splitlines() for part in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]):
            printed = iter(map(_outline, self.run(command).splitlines()))
            for line in filter(None, map(_outline, shown)):
                pattern = re.compile(".*".join(map(re.escape, line.split("…"))))
                assert line == "…" or any(map(pattern.fullmatch, printed)), f"`{command}` did not print: {line}"

    def _edit(self, diff):
        name, *lines = diff.splitlines(keepends=True)
        file = self.folder / name.removeprefix("# ").strip()
        old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        text = file.read_text()
        assert old in text
        file.write_text(text.replace(old, new) if old else text + new)

    def _save(self, name, text):
        """A file that exists keeps what it had, below the new text."""
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text + (file.read_text() if file.exists() else ""))


def _outline(line):
    """Without what differs from run to run: the widths of columns, and numbers, durations and hashes."""
    return re.sub(r"\b(?:[0-9a-f]{7,}|\d[\d.:hms_-]*)\b", "#", " ".join(line.split()))
