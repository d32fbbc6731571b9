"""The manual holds to the product: its manifests are valid, its links lead somewhere and its commands exist."""

import re
from pathlib import Path

import pytest
import typer
import yaml

from reconciler.cli.main import app
from reconciler.errors import Invalid
from reconciler.workspace.project import load_config, load_project

CHECKOUT = Path(__file__).parents[3]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
LOCAL = "version: 1\nproject: docs\nclusters: {main: {transport: local}}\n"


def blocks(page):
    return re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def keys(block):
    return {key for document in yaml.load_all(block, yaml.BaseLoader) if isinstance(document, dict) for key in document}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_manifests_and_settings_are_valid(page, tmp_path):
    """A page's manifests make one project, with stand-ins for the files that they name."""
    (tmp_path / "jobs").mkdir()
    manifests = [block for block in blocks(page) if keys(block) & {"run", "script", "components"}]
    for block in blocks(page):
        if "clusters" in keys(block):
            missing = "".join(
                f"{key}: {value}\n" for key, value in (("version", 1), ("project", "docs")) if key not in keys(block)
            )
            (tmp_path / "reconciler.yaml").write_text(missing + block)
            load_config(tmp_path)
    (tmp_path / "reconciler.yaml").write_text(LOCAL)
    needed, names = set(), set()
    for number, block in enumerate(manifests):
        named = re.match(r"# (jobs/\S+\.yaml)", block)
        (tmp_path / (named[1] if named else f"jobs/example{number}.yaml")).write_text(block)
        for manifest in yaml.load_all(block, yaml.BaseLoader):
            make_stand_ins(manifest, block, tmp_path)
            needed |= {need for need in manifest.get("needs", ()) if isinstance(need, str)}
            names |= {manifest.get("name")}
    for name in needed - names - {path.stem for path in (tmp_path / "jobs").iterdir()}:
        (tmp_path / f"jobs/{name}.yaml").write_text("run: echo\n")
    try:
        assert len(load_project(tmp_path).project.jobs) >= len(manifests)
    except Invalid as invalid:
        pytest.fail(str(invalid))


def make_stand_ins(manifest, text, folder):
    files = {path.replace("*", "x") + "x" * path.endswith("/"): "" for path in manifest.get("files", ())}
    if "script" in manifest:
        files[manifest["script"]] = "#!/bin/bash\ntrue\n"
    if isinstance(matrix := manifest.get("matrix"), dict) and "from" in matrix:
        columns = sorted({"sample", *re.findall(r"matrix\.(\w+)", text)})
        separator = "," if matrix["from"].endswith(".csv") else "\t"
        files[matrix["from"]] = f"{separator.join(columns)}\n{separator.join('A' * len(columns))}\n"
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if not (folder / path).exists():
            (folder / path).write_text(content)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_and_commands_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    commands = typer.main.get_command(app).commands
    assert set(re.findall(r"(?:`|^\$ )reconciler ([a-z]+)\b", text, re.MULTILINE)) <= commands.keys()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
