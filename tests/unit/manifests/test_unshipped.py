import re

import pytest

FILES = dict.fromkeys(("train.py", "conf/base.yaml", "pkg/fit.py", "app/__main__.py", "log.txt", "test", "x.pt"), "")


@pytest.mark.parametrize(
    ("manifest", "named"),
    [
        ("run: python train.py", ["train.py"]),
        ("run: ./train.py --config=conf/base.yaml", ["conf/base.yaml", "train.py"]),
        ("run: python train.py 'conf/base.yaml'\nfiles: [train.py]", ["conf/base.yaml"]),
        ("run: python -m pkg.fit; python -m app", ["app/__main__.py", "pkg/fit.py"]),
        ("run: python ${{ matrix.s }}.py\nmatrix: {s: [train, other]}", ["train.py"]),
        ("components: [{run: python train.py}, {run: x}]", ["train.py"]),
        ("run: x\nsetup: source conf/base.yaml", ["conf/base.yaml"]),
        ('run: python "$RECONCILER_FILES/train.py"\nworkdir: /w', ["train.py"]),
        ("run: python train.py && cd /proj && python pkg/fit.py", ["train.py"]),
        ("run: python train.py conf/base.yaml\nfiles: ['*.py', conf]", []),
        ("run: python train.py\nworkdir: /w", []),
        ("run: python train.py\nsetup: cd /proj", []),
        ("run: python train.py\ncontainer: {image: i, workdir: /app}", []),
        ("run: python /opt/train.py $HOME/train.py ../train.py absent.py conf/ x.pt", []),
        ("run: test -e a >log.txt 2> log.txt", []),
        ("run: save log.txt\noutputs: {log: log.txt}", []),
        ("run: |\n  # python train.py\n  true # or train.py", []),
    ],
)
def test_a_file_that_is_named_and_not_shipped_gets_a_warning(project, manifest, named):
    project.write(FILES | {"jobs/a.yaml": manifest, ".gitignore": "*.pt"}).git("init")
    warnings = project.load().project.warnings
    assert sorted(re.search("names `(.*?)`", warning.message)[1] for warning in warnings) == named
