import pytest

AXES = "run: x\nmatrix:\n  model: [s, l]\n  bs: [32, 64]\n"


def names(project, manifest):
    return [name.removeprefix("a.") for name in project.jobs(manifest)]


@pytest.mark.parametrize(
    ("amendments", "expected"),
    [
        ("exclude: [{model: l, bs: 64}]", ["bs=32,model=s", "bs=64,model=s", "bs=32,model=l"]),
        ("exclude: [{model: l}, {bs: 32}]", ["bs=64,model=s"]),
        ("exclude: {model: s}", ["bs=32,model=l", "bs=64,model=l"]),
        ("exclude: []", ["bs=32,model=s", "bs=64,model=s", "bs=32,model=l", "bs=64,model=l"]),
        ("exclude: [{bs: 64}]\n  include: [{model: xl, bs: 8}]", ["bs=32,model=s", "bs=32,model=l", "bs=8,model=xl"]),
        ("exclude: [{bs: 64}]\n  include: [{model: l, bs: 64}]", ["bs=32,model=s", "bs=32,model=l", "bs=64,model=l"]),
        ("exclude: [{bs: 64}]\n  include: [{model: l, bs: 32}]", ["bs=32,model=s", "bs=32,model=l"]),
    ],
)
def test_points_are_dropped_and_then_added(project, amendments, expected):
    assert names(project, f"{AXES}  {amendments}") == expected


def test_plain_values_are_still_an_axis(project):
    manifest = "run: x\nmatrix: {exclude: [chrX, chrY], include: all}"
    assert names(project, manifest) == ["exclude=chrX,include=all", "exclude=chrY,include=all"]


def test_include_may_stand_alone(project):
    assert names(project, "run: x\nmatrix: {include: [{n: 1}, {n: 2}]}") == ["n=1", "n=2"]


def test_rows_of_a_table_can_be_dropped(project):
    project.write({"t.csv": "sample\nA\nB\n"})
    assert names(project, "run: x\nmatrix: {from: t.csv, exclude: [{sample: A}]}") == ["sample=B"]


def test_the_other_points_keep_their_work(project):
    before = project.jobs(AXES)
    after = project.jobs(f"{AXES}  exclude: [{{model: s}}]\n  include: [{{model: m, bs: 1}}]")
    shared = before.keys() & after.keys()
    assert len(shared) == 2
    assert all(before[name].fingerprint == after[name].fingerprint for name in shared)


def test_an_entry_that_drops_nothing_is_pointed_out(project):
    project.write({"jobs/a.yaml": f"{AXES}  exclude:\n  - {{bs: 32}}\n  - {{bs: 064}}"})
    assert [each.line for each in project.load().project.warnings if each.message == "This drops no point."] == [7]


@pytest.mark.parametrize(
    ("amendments", "words"),
    [
        ("exclude: [{modle: l}]", "Did you mean `model`?"),
        ("exclude: [{}]", "names no key"),
        ("exclude: [{model: l}, s]", "names no key"),
        ("exclude: [{model: l}, {model: s}]", "drops every point"),
        ("exclude: [{model: [l]}]", "cannot be a list"),
        ("include: [{model: xl}]", "lacks the key `bs`"),
        ("include: [{model: xl, bs: 1, gpus: 8}]", "no key `gpus`"),
        ("include: [{model: '${{ matrix.bs }}', bs: 1}]", "Expressions work only outside"),
    ],
)
def test_a_bad_entry_is_refused_at_its_line(project, amendments, words):
    (fault,) = project.faults(f"{AXES}  {amendments}")
    assert fault.startswith("jobs/a.yaml:5:")
    assert words in fault
