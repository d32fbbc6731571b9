"""Whatever a file holds, the result is jobs or diagnostics, and editors agree with the check."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from reconciler.errors import Invalid
from reconciler.manifests.document import read_documents
from reconciler.manifests.faults import Faults
from reconciler.manifests.schema import schema_of, sound_values

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 150))
fuzz = settings(
    max_examples=EXAMPLES,
    derandomize=EXAMPLES == 150,
    deadline=None,
    database=None,
    suppress_health_check=[*HealthCheck],
)


def words(text):
    return text.split(" ")


WORDS = st.sampled_from(words(" x a main 0 1 2 0-3 1G 5m true false always podman USR1 / ~ . ** s.sh t.csv v %a ² - $"))
TEXT = st.one_of(WORDS, WORDS, st.sampled_from(["${{ matrix.v }}", "$${{ matrix.v }}", "a\n"]), st.text(max_size=4))
KEYS = WORDS | st.sampled_from(words("time array chdir requeue hold nice ignore-pbs exclusive from nodes"))
ANYTHING = st.recursive(
    TEXT | st.none(), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2), max_leaves=4
)


@st.composite
def shaped(draw, schema, root):
    """Mostly what the schema describes, so that the checks behind it are reached."""
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        schema = root[section][name]
    kinds = [kind for kind in ("object", "array", "string", "null") if kind in schema.get("type", "string")]
    match draw(st.sampled_from(kinds * 5 + ["anything"])):
        case "object":
            known, others = schema.get("properties", {}), schema["additionalProperties"]
            keys = draw(st.lists(KEYS if others else st.sampled_from(list(known)), max_size=4))
            return {key: draw(shaped(known.get(key, others), root)) for key in [*keys, *schema.get("required", ())]}
        case "array":
            return draw(st.lists(shaped(schema["items"], root), max_size=2))
        case kind:
            return draw({"string": TEXT, "null": st.none(), "anything": ANYTHING}[kind])


def documents(kind):
    return shaped(schema_of(kind), schema_of(kind)).filter(lambda value: isinstance(value, dict))


def loads_or_explains(project, files):
    try:
        project.write({"s.sh": "#!/bin/sh\n#SBATCH -n1 hetjob -n2\n", "t.csv": "v\n1\n"} | files).load()
    except Invalid as invalid:
        assert all(str(fault).isprintable() and fault.line > 0 for fault in invalid.diagnostics)


@fuzz
@given(
    manifest=documents("job"),
    work=st.sampled_from([{"run": "x"}, {"script": "s.sh"}, {"components": [{"run": "x"}]}]),
    value=TEXT,
    defaults=shaped(schema_of("project")["properties"]["defaults"], schema_of("project")),
    config=st.just({}) | documents("project"),
)
def test_any_values(project, manifest, work, value, defaults, config):
    manifest = {"matrix": {"v": [value]}} | work | manifest
    config = {"project": "a", "clusters": {"main": {}}, "defaults": defaults} | config
    loads_or_explains(
        project, {"jobs/a.yaml": json.dumps(manifest).encode(), "reconciler.yaml": json.dumps(config).encode()}
    )


TOKENS = [
    *map(str.encode, words("run: env: - ? : , ; [ ] { } &a *a <<: ! !!str | > ' \" \\ # % --- ... x é")),
    *(b"\n", b"\n", b" ", b" ", b"\t", b"\r", b"\0", b"\xff", b"\xff\xfe", b"\xef\xbb\xbf", b"\\ud800", b"%YAML 9.9"),
    *(b"\n#SBATCH ", b"\n#PBS ", b"-t", b"--mem", b"=", b"-l", b"hetjob", b"sep="),
]


@fuzz
@given(content=st.lists(st.sampled_from(TOKENS), max_size=20).map(b"".join))
def test_any_bytes(project, content):
    users = "script: s.sh\nmatrix: {from: t.csv}"
    loads_or_explains(project, {"jobs/a.yaml": content, "jobs/b.yaml": users, "s.sh": content, "t.csv": content})


@pytest.mark.parametrize("kind", ["job", "project"])
@fuzz
@given(data=st.data())
def test_another_validator_finds_the_same_keys_sound(kind, data):
    root, values = schema_of(kind), data.draw(documents(kind))
    (document,) = read_documents("a.yaml", b"{}", Faults())
    other = Draft202012Validator(root)
    known = {key: rule for key, rule in root["properties"].items() if key in values}
    sound = {key for key, rule in known.items() if other.evolve(schema=rule).is_valid(values[key])}
    assert sound_values(kind, values, document, Faults()).keys() == sound


def test_the_schemas_suit_editors_and_each_other():
    job, project = schema_of("job"), schema_of("project")

    def undescribed(schema):
        if isinstance(schema, dict):
            yield from (key for key, rule in schema.get("properties", {}).items() if not rule.get("description"))
            for value in schema.values():
                yield from undescribed(value)

    for schema in (job, project):
        Draft202012Validator.check_schema(schema)
        assert not list(undescribed(schema))
    typed = "{run: x, time: 12:00:00, ntasks: 2, frozen: yes, env: {A: 1.5, B: no}, matrix: {lr: [0.1]}, srun: true}"
    Draft202012Validator(job).validate(yaml.safe_load(typed))
    assert not Draft202012Validator(job).is_valid({"run": "x", "memory": "1G"})
    shared = dict(project["$defs"])
    assert shared.pop("defaults")["properties"].items() <= job["properties"].items()
    assert shared.items() <= job["$defs"].items()


def test_a_long_value_is_judged_like_a_short_one(project):
    assert len(project.job("run: x\nrevision: " + "a" * 3_000_000).work.revision) == 3_000_000


def test_a_file_name_with_a_stray_byte_is_explained(project):
    (fault,) = project.write({"jobs/caf\udce9.yaml": "run: x"}).faults()
    assert "invisible character" in fault


def test_the_reference_is_current():
    script = Path(__file__).parents[3] / "scripts" / "manifest_reference.py"
    result = subprocess.run([sys.executable, script, "--check"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
