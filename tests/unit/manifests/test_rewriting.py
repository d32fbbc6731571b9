"""Setting one key leaves every other byte alone."""

import pytest

from reconciler.manifests.rewriting import CannotRewrite, with_value

CASES = [
    ("# é\nmem:   64G   # plenty\nrun: a\n", "# é\nmem:   2G   # plenty\nrun: a\n"),
    ("run: a\nmem: '64G'", "run: a\nmem: '2G'"),
    ("run: a\nmem:\ntime: 1\n", "run: a\nmem: 2G\ntime: 1\n"),
    ("run: a\nenv: {mem: 1}\nsbatch:\n  mem: 64G\n", "run: a\nenv: {mem: 1}\nsbatch:\n  mem: 2G\n"),
    ("time: 1h # long\nrun: |\n  mem: 64G\n", "time: 1h # long\nmem: 2G\nrun: |\n  mem: 64G\n"),
    ("run: a", "run: a\nmem: 2G"),
    ("# Trains.\n  run: |\n    a\n", "# Trains.\n  mem: 2G\n  run: |\n    a\n"),
    ("run: a\n  b\n", "mem: 2G\nrun: a\n  b\n"),
    ("run:\ta\t# tabs\nmem:\t64G\t# too\n", "run:\ta\t# tabs\nmem:\t2G\t# too\n"),
    ("mem: null # the site's\n", "mem: 2G # the site's\n"),
    ("run: a\nmem:\n  64G\n", "run: a\nmem:\n  2G\n"),
    ("run: a\nenv: *shared\n", "run: a\nmem: 2G\nenv: *shared\n"),
    ("<<: *shared\nrun: a\n", "<<: *shared\nrun: a\nmem: 2G\n"),
    ("{run: '😀é', mem: 1G, time: 1}", "{run: '😀é', mem: 2G, time: 1}"),
    ("{run: a}\n", "{mem: 2G, run: a}\n"),
    ('{"run": "a"}\n', '{"mem": "2G", "run": "a"}\n'),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n"), ("", "\r"), ("", "\r\r\n")])
def test_as_any_editor_saves_it(encoding, mark, ending):
    def saved(text):
        return (mark + "name: 😀\nenv: &shared {mem: 1G}\n---\n" + text).replace("\n", ending).encode(encoding)

    for before, after in CASES:
        assert with_value(saved(before), 4 + before.startswith("#"), "mem", "2G") == saved(after)


@pytest.mark.parametrize(
    "text",
    [
        "mem: ${{ matrix.mem }}",
        "mem: &size 1G\nenv: {HEAP: *size}",
        "env: {HEAP: &size 1G}\nmem: *size",
        "env: &shared {mem: 1G}\nsbatch: *shared",
        "<<: {sbatch: {mem: 1G}}",
        "sbatch: &shared {mem: 1G}\n---\nsbatch: *shared",
        "--- &base\nmem: 1G\n---\n<<: *base",
        "--- &base\nrun: a\n---\n<<: *base",
        "\nmem: 1G",
    ],
)
def test_what_means_more_than_one_value_is_left(text):
    with pytest.raises(CannotRewrite):
        with_value(text.encode(), 1, "mem", "2G")
