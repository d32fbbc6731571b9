"""Sheets with a `key`, the matrices and needs that build on them, and the mistakes that would pass unnoticed."""

import pytest

SHEET = "patient,Status,sample,lane,ref,mem,note\nP,0,N,L1,a,1G,\nP,1,T,L1,a,1G,x\nP,1,T,L2,a,2G,y\n"
ALIGN = "name: align\nmatrix: {from: {file: s.csv, key: [sample, lane]}}\noutputs: {bam: b}\nrun: x\n"
MERGE = (
    "name: merge\nmatrix: {from: {job: align, key: [sample]}}\nneeds: [{job: align, each: true}]\noutputs: {bam: b}\n"
)
BOTH = f"{MERGE}run: x\n---\n{ALIGN}---\nname: call\n"


@pytest.fixture
def sheet(project):
    return project.write({"s.csv": SHEET})


def warnings_of(project, manifest):
    project.write({"jobs/a.yaml": manifest})
    return [str(warning) for warning in project.load().project.warnings]


def test_a_column_is_work_only_where_work_names_it(sheet):
    def job(text):
        manifest = ALIGN.replace("run: x", "run: x $MATRIX_REF\nmem: ${{ matrix.MEM }}")
        return sheet.write({"s.csv": text}).jobs(manifest)["align.lane=L2,sample=T"]

    first = job(SHEET)
    assert (first.work.env, first.options["mem"]) == ({"MATRIX_REF": "a"}, "2G")
    saved = SHEET.replace("ref,", "Ref,").replace("sample", "SAMPLE").replace("2G,y", '8G,"#N/A\n${{"')
    assert job(saved).fingerprint == first.fingerprint
    assert job(SHEET.replace(",a,", ",b,")).fingerprint != first.fingerprint


@pytest.mark.parametrize(("source", "warns"), [("s.csv", True), ("{file: s.csv, key: sample}", False)])
def test_long_names_bring_the_advice_to_give_a_key(project, source, warns):
    project.write({"s.csv": f"sample,left,right\nS1,{'a' * 60},{'b' * 60}\n"})
    found = warnings_of(project, f"run: x $MATRIX_SAMPLE $MATRIX_LEFT $MATRIX_RIGHT\nmatrix: {{from: {source}}}\n")
    assert any("key: [COLUMN]" in warning for warning in found) == warns


def test_points_are_grouped_picked_and_paired_by_any_column(sheet):
    needs = "needs: [{job: merge.status=1, each: true, as: tumor}, {job: merge.status=0, each: true, as: normal}]"
    jobs = sheet.jobs(
        f"{BOTH}matrix: {{from: {{job: merge, key: patient}}}}\n{needs}\nrun: $RECONCILER_INPUT_TUMOR_BAM"
    )
    assert jobs["merge.sample=T"].needs[0].jobs == ("align.lane=L1,sample=T", "align.lane=L2,sample=T")
    assert {need.alias: need.jobs for need in jobs["call.patient=P"].needs} == {
        "normal": ("merge.sample=N",),
        "tumor": ("merge.sample=T",),
    }


def test_axes_and_amendments_go_with_a_key(sheet):
    amendments = "exclude: [{STATUS: 1}], include: [{sample: X, lane: L9, seed: 2}]"
    matrix = f"{{from: {{file: s.csv, key: [sample, lane]}}, seed: [1], {amendments}}}"
    assert list(sheet.jobs(f"run: x\nmatrix: {matrix}")) == ["a.lane=L1,sample=N,seed=1", "a.lane=L9,sample=X,seed=2"]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (ALIGN.replace(", lane", ""), "s.csv:4:1: This row has the same key as line 3"),
        (ALIGN.replace("lane", "lnae"), "has no column `lnae`"),
        (ALIGN.replace("lane", "note"), "s.csv:2:1: The key `note` is empty"),
        (ALIGN.replace("file: s.csv", "job: align"), "made from each other"),
        (ALIGN.replace("file: s.csv", "job: other"), "no job `other`"),
        (ALIGN.replace("file: s.csv, ", ""), "either `file` or `job`"),
        (ALIGN.replace("run: x", "run: x $MATRIX_GENOME"), "MATRIX_GENOME names no column"),
        (f"{ALIGN}---\n{MERGE}run: x $MATRIX_NOTE", "has both 'x' and 'y' for sample=T"),
        (f"{ALIGN}---\n{MERGE}run: x\nmem: ${{{{ matrix.mem }}}}", "has both '1G' and '2G'"),
        (f"{BOTH}needs: [merge.sample=T, merge.sample=N]\nrun: $RECONCILER_INPUT_MERGE_BAM", "Two needs would set"),
        (f"{BOTH}needs: [merge]\nrun: sort -n $RECONCILER_LIST_ALIGN_BAM", "names neither an input"),
        (f"{BOTH}needs: [{{job: merge, only: succeeded, allow_failed: true}}]\nrun: x", "exclude each other"),
        (
            "name: new\nrenamed_from: old\nrun: x\noutputs: {x: x}\n---\nneeds: new\nrun: $RECONCILER_INPUT_OLD_X",
            "`as: old`",
        ),
        ("run: x\noutputs: {x: 's3://bucket/x'}", "`publish`"),
        ("run: x\ninputs: {x: 's3://bucket/x'}", "is a URL"),
        (f"{ALIGN}publish: {{bam: /all.bam}}", "overlaps that of `bam` of align.lane=L1,sample=N"),
        (f"{ALIGN}publish: {{bai: /x}}", "no output of this job"),
        ("run: x\noutputs: {x: x, y: y}\npublish: {x: /r/x, y: /r}", "overlaps that of `x`"),
        ("run: x\noutputs: {x: x}\npublish: {x: 'ftp://host/x'}", "not a place to publish to"),
        ("run: x\noutputs: {x: x}\npublish: {x: /r/}", "no name of its own"),
        ("run: x\narray: 0-1\noutputs: {x: x%a}\npublish: {x: /x}", "the same for every index"),
        ("run: x\ninputs: {x: reads.fq}", "is relative"),
        ("run: x\ninputs: {x: /data}\noutputs: {y: /data/y}", "each run would call for another"),
    ],
)
def test_faults(sheet, manifest, words):
    assert [fault for fault in sheet.faults(manifest) if words in fault.replace(" error:", "")]


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("run: x\nmatrix: {from: s.csv, columns: [sample]}", "`columns` is an axis that nothing reads"),
        (f"{ALIGN}---\n{MERGE}run: $RECONCILER_INPUT_ALIGN_BAM", "is a path for merge.sample=N, and a file that lists"),
        (
            f"{ALIGN}---\nrun: x\nmatrix: {{sample: [N]}}\nneeds: [{{job: align, each: true}}]",
            "`align.lane=L1,sample=T` or 1",
        ),
        ("name: b\nrun: x\noutputs: {x: /x}\n---\nrun: x\ninputs: {x: /x}", "is an output of `b`"),
    ],
)
def test_warnings(sheet, manifest, words):
    assert [words in warning for warning in warnings_of(sheet, manifest)] == [True]


@pytest.mark.parametrize(
    "run", ["$RECONCILER_LIST_ALIGN_BAM", "${RECONCILER_INPUT_X:-y} ${!RECONCILER_LIST_@} # RECONCILER_INPUT_Y"]
)
def test_what_is_sound_gets_no_warning(sheet, run):
    assert warnings_of(sheet, f"{ALIGN}---\n{MERGE}run: '{run}'") == []


def test_a_namespace_publishes_only_to_targets_of_its_own(project):
    manifest = "run: x\noutputs: {x: x, y: y}\npublish: {x: '/r/${{ project }}/x', y: /r/y}"
    assert project.job(manifest).handling.publish == {"x": "/r/demo/x", "y": "/r/y"}
    assert project.job(name="idea").handling.publish == {"x": "/r/idea/x"}


def test_one_column_may_hold_commas(project):
    jobs = project.write({"s.tsv": "site\nZürich, CH\nBern\n"}).jobs("run: x\nmatrix: {from: s.tsv}")
    assert [job.point["site"] for job in jobs.values()] == ["Zürich, CH", "Bern"]


@pytest.mark.parametrize("key", ["matrix: {from: big}", "files: big"])
def test_a_pointer_of_git_lfs_is_not_the_file(project, key):
    project.write({"big": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"})
    project.write({"jobs/a.yaml": f"run: x\n{key}"})
    for options in ({}, {"at": project.commit()}):
        assert ["Git LFS pointer" in fault for fault in project.faults(**options)] == [True]


def test_a_checkout_with_autocrlf_ships_what_git_stores(project):
    files = {"src/tool.sh": b"a\nb\n", "src/dos.txt": b"a\r\nb\r\n", "src/data.bin": b"\0\r\n"}
    committed = project.write(files | {"jobs/a.yaml": "run: x\nfiles: src"}).job(at=project.commit()).files
    project.git("config", "core.autocrlf", "true")
    (project.root / "src/tool.sh").unlink()
    project.git("checkout", "src/tool.sh")
    assert (project.root / "src/tool.sh").read_bytes() == b"a\r\nb\r\n"
    assert project.job().files == committed
    assert {file.path: b"".join(project.load().read(file)) for file in committed.files} == files


@pytest.mark.parametrize(
    ("keys", "is_warned"),
    [
        ("matrix: {s: [A, B]}\noutputs: {x: /data/out.bam}", True),
        ("array: 1-2\noutputs: {x: out.bam}", True),
        ("matrix: {s: [A, B]}\noutputs: {x: out.bam}", False),
        ("matrix: {s: [A, B]}\noutputs: {x: /data/run-1.2}", False),
        ("array: 1-2\noutputs: {x: /data/%a.bam}", False),
    ],
)
def test_points_that_would_write_one_file_are_warned_of(project, keys, is_warned):
    warnings = warnings_of(project, f"run: x $MATRIX_S\n{keys}")
    assert any("overwrite each other" in each for each in warnings) == is_warned
