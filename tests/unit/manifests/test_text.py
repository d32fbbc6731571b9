"""However a file is saved, it gives the same job, or a message that names the byte."""

import pytest
from typer.testing import CliRunner

from reconciler.cli.main import app_for

UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
SCRIPT = "#!/bin/bash\n#SBATCH --comment=Zürich\necho 東京 😀\n"
FILES = {
    "reconciler.yaml": "project: demo\nclusters: {main: {}}\ndefaults: {env: {UNIT: µg}}\n",
    "jobs/a.yaml": "script: s.sh\nargs: [±5]\nmatrix: {from: t.csv}\n",
    "s.sh": SCRIPT,
    "t.csv": "BMI,site\n1,São\n",
}
USER = "script: s.sh\nmatrix: {from: t.csv}"


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_unicode_gives_the_same_job_and_conversion(project, encoding, mark, newline):
    def read():
        converted = CliRunner().invoke(app_for(), ["-C", str(project.root), "convert", "s.sh"], catch_exceptions=False)
        return project.job(), converted.stdout

    project.write(FILES)
    job, manifest = read()
    assert (job.name, job.work.script.content) == ("a.BMI=1,site=São", SCRIPT.encode())
    assert "echo 東京 😀" in manifest
    project.write({name: (mark + text).replace("\n", newline).encode(encoding) for name, text in FILES.items()})
    assert read() == (job, manifest)


@pytest.mark.parametrize("cell", ["±5", "São", "€9", "é"])
def test_a_table_in_windows_1252_is_read_with_a_warning(project, cell):
    project.write({"s.sh": SCRIPT, "t.csv": f"v\r{cell}".encode("cp1252")})
    assert project.job(USER).point == {"v": cell}
    (warning,) = project.load().project.warnings
    assert "Windows-1252" in warning.message


def test_a_script_is_shipped_with_its_stray_bytes(project):
    content = b"#!/bin/sh\n#SBATCH -D /Z\xc3\xbcrich\n# caf\xe9 \x81\xff\nprintf 'a\rb'\n"
    job = project.write({"s.sh": content}).job("script: s.sh")
    assert (job.work.script.content, job.work.workdir) == (content, "/Zürich")
    assert job.fingerprint == "31e44cad17dc7339"  # As the first release has it.


def test_a_damaged_script_is_shipped_with_a_warning(project):
    job = project.write({"s.sh": "#!/bin/sh\nexit\n".encode("utf-16") + b"\n"}).job("script: s.sh")
    assert job.work.script.content == "#!/bin/sh\nexit\n\ufffd".encode()
    (warning,) = project.load().project.warnings
    assert str(warning).startswith("s.sh:3:1: warning: The script seems damaged")


@pytest.mark.parametrize(
    ("file", "content", "fault"),
    [
        ("jobs/a.yaml", b"\xef\xbb\xbfmem: 1G\nrun: caf\xe9", "2:9: error: The byte 0xe9 is not valid UTF-8."),
        ("jobs/a.yaml", "run: x\n".encode("utf-16") + b"\n", "2:1: error: The byte 0x0a is not valid UTF-16"),
        ("t.csv", b"v\nZ\xc3\xbcrich\ncaf\xe9\n", "3:4: error: The byte 0xe9 is not valid UTF-8."),
        ("t.csv", b"v\n\x81\n", "2:1: error: The byte 0x81 is not valid UTF-8."),
        ("t.csv", "v\nA\n".encode("utf-32")[:-1], "2:2: error: The byte 0x0a is not valid UTF-32"),
    ],
)
def test_damage_is_named_at_its_place(project, file, content, fault):
    (found,) = project.write({"jobs/a.yaml": USER, "s.sh": SCRIPT, "t.csv": "v\n1\n", file: content}).faults()
    assert found.startswith(f"{file}:{fault}")
