"""The manual holds to the product: its manifests are valid, its links lead somewhere, and what it quotes exists."""

import re
from pathlib import Path

import pytest
import typer
import yaml

from reconciler.cli.main import app_for
from reconciler.workspace.project import load_config, load_project

CHECKOUT = Path(__file__).parents[3]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
LOCAL = "version: 1\nproject: docs\nclusters: {main: {transport: local}}\n"
SHARED = re.compile(r"# ((?:shared|sites)/\S+\.yaml)")
SHEET = re.compile(r"^```csv (\S+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def documents(block):
    return [document for document in yaml.load_all(block, yaml.BaseLoader) if isinstance(document, dict)]


def blocks_with(page, *keys):
    whole = (block for block in blocks(page) if not SHARED.match(block))
    return [block for block in whole if any(document.keys() & keys for document in documents(block))]


def write_shared_files(folder):
    for name, sheet in (found for page in PAGES for found in SHEET.findall(page.read_text())):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(sheet)
    for block in (block for page in PAGES for block in blocks(page)):
        if named := SHARED.match(block):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(block)
            make_stand_ins(documents(block)[0], block, folder)


MANIFESTS = {
    page.name: found for page in PAGES if (found := blocks_with(page, "run", "script", "components", "extends"))
}
SETTINGS = [block for page in PAGES for block in blocks_with(page, "clusters")]


def test_the_examples_are_found():
    assert {"README.md", "manifests.md", "workloads.md"} <= MANIFESTS.keys()
    assert SETTINGS


@pytest.mark.parametrize("block", SETTINGS, ids=range(len(SETTINGS)))
def test_its_settings_are_valid(block, tmp_path):
    (settings,) = documents(block)
    write_shared_files(tmp_path)
    (tmp_path / "reconciler.yaml").write_text(block if "project" in settings else f"project: docs\n{block}")
    assert load_config(tmp_path).clusters.keys() == settings["clusters"].keys()


@pytest.mark.parametrize("page", MANIFESTS)
def test_each_of_its_manifests_gives_a_job(page, tmp_path):
    """A page's manifests make one project, with stand-ins for the files and jobs that they name."""
    (tmp_path / "jobs").mkdir()
    (tmp_path / "reconciler.yaml").write_text(LOCAL)
    write_shared_files(tmp_path)
    needed, names = set(), set()
    for number, block in enumerate(MANIFESTS[page]):
        named = re.match(r"# (jobs/\S+\.yaml)", block)
        path = tmp_path / (named[1] if named else f"jobs/example{number}.yaml")
        path.parent.mkdir(exist_ok=True)
        path.write_text(block)
        for manifest in documents(block):
            make_stand_ins(manifest, block, tmp_path)
            needed |= {need for need in manifest.get("needs", ()) if isinstance(need, str)}
            names.add(manifest.get("name", path.stem))
    for name in needed - names:
        (tmp_path / f"jobs/{name}.yaml").write_text("run: echo\n")
    assert {job.manifest for job in load_project(tmp_path).project.jobs} == names | needed


def make_stand_ins(manifest, text, folder):
    files = {path.replace("*", "x") + "x" * path.endswith("/"): "" for path in manifest.get("files", ())}
    if "packages" in manifest:
        files |= {manifest["packages"]: "package = []" * (manifest["packages"] == "uv.lock"), "pyproject.toml": ""}
    if "script" in manifest:
        files[manifest["script"]] = "#!/bin/bash\ntrue\n"
    if isinstance(matrix := manifest.get("matrix"), dict) and "from" in matrix:
        columns = sorted({"sample", *re.findall(r"matrix\.(\w+)", text)})
        written = matrix["from"] if isinstance(matrix["from"], dict) else {"file": matrix["from"]}
        columns += [key for key in written.get("key", ()) if key not in columns]
        if table := written.get("file"):
            separator = "," if table.endswith(".csv") else "\t"
            files[table] = f"{separator.join(columns)}\n{separator.join(['/A'] * len(columns))}\n"
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / path).exists():
            (folder / path).write_text(content)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def options_of(command):
    own = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


def test_its_commands_and_their_options_exist():
    commands = typer.main.get_command(app_for()).commands
    options = {name: options_of(command) for name, command in commands.items()}
    for page in PAGES:
        text = page.read_text()
        assert set(re.findall(r"(?:`|^\$ )reconciler ([a-z]+)\b", text, re.MULTILINE)) <= commands.keys(), page
        for name, rest in re.findall(r"(?:`|\breconciler )([a-z]+) ([^`#\n]*)", text):
            if name in commands:
                assert set(re.findall(r"(?<!\S)--[a-z-]+", rest.partition(" -- ")[0])) <= options[name], (page, rest)


def test_its_make_targets_exist():
    rules = "".join(file.read_text() for file in (CHECKOUT / "Makefile", *CHECKOUT.glob("make/*.mk")))
    named = {name for page in PAGES for name in re.findall(r"(?:`|^)make ([a-z-]+)", page.read_text(), re.MULTILINE)}
    assert "demo" in named and named <= set(re.findall(r"^([a-z-]+):", rules, re.MULTILINE))


def test_the_errors_that_it_explains_are_the_products():
    texts = "".join(file.read_text() for file in CHECKOUT.glob("reconciler/**/*.py"))
    table = (CHECKOUT / "docs/troubleshooting.md").read_text().split("\n## ")[1]
    quotes = re.findall(r"`([^`]+)`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
    assert quotes and [part for quote in quotes for part in quote.split("…") if part not in texts] == []


def test_the_example_cohort_is_that_of_its_guide():
    guide = (CHECKOUT / "docs/guides/pipeline.md").read_text()
    for name in ("samples.csv", "cohort.yaml.disabled"):
        assert re.sub(r"\A(#.*\n)+", "", (CHECKOUT / "jobs/cohort" / name).read_text()) + "```" in guide


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(CHECKOUT)})" not in readme] == []
