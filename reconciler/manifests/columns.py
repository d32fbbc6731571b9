"""Which keys and columns of its matrix a job reads, and what that makes of them."""

from collections.abc import Collection, Iterable

from reconciler.manifests.faults import did_you_mean
from reconciler.manifests.layers import Origin
from reconciler.manifests.matrix import Point, no_such_key
from reconciler.manifests.mentions import code_of, mentioned, mentioned_by, relied_on
from reconciler.manifests.sheets import Row
from reconciler.manifests.table import cell_fault
from reconciler.model.job import Job, fingerprint, variable_name

_PREFIX = "MATRIX_"
_LONG_NAME = 120


class ColumnReader:
    """For the points of one manifest that has a `key`.

    By an expression, its work names the columns `in_work`, its inputs `in_inputs`, and any of its keys `named`.
    """

    def __init__(
        self, sample: Row, in_work: Collection[str], in_inputs: Collection[str], named: Collection[str], origin: Origin
    ) -> None:
        self._origin, self._sample = origin, sample
        self._others = {_variable(column): column for column in sample if column not in sample.columns.keys}
        self._in_work = sorted({sample.spelling(column) for column in in_work} - set(sample.columns.keys))
        self._filled = {_variable(sample.spelling(column)) for column in (*in_work, *in_inputs)} & self._others.keys()
        self._named = {sample.spelling(column) for column in named}
        self._checked: set[frozenset[str]] = set()

    def narrow(self, job: Job, row: Row, meaning: str) -> Job:
        """The job with those of the other columns that it names. An expression is part of `meaning` already."""
        variables = mentioned_by(job.work, _PREFIX)
        variables |= {name for text in (*job.work.env.values(), *job.work.args) for name in mentioned(text, _PREFIX)}
        if variables not in self._checked:
            self._checked.add(variables)
            self._check_variables(job)
        read = sorted(variables & self._others.keys() - job.work.env.keys())
        reads = tuple(self._others[variable] for variable in read)
        self._check_cells(job, row, {*reads, *self._named})
        handed = {variable: row[self._others[variable]] for variable in (*sorted(self._filled), *read)}
        return job._replace(
            work=job.work._replace(env={**handed, **job.work.env}) if handed else job.work,
            fingerprint=fingerprint(meaning, {**job.point, **{column: row[column] for column in reads}}),
            row=row,
            meaning=meaning,
            reads=(*reads, *self._in_work),
        )

    def _check_variables(self, job: Job) -> None:
        """A column that was renamed in the sheet would otherwise reach the job as nothing."""
        known = {*map(_variable, self._sample), *job.work.env, *job.handling.secrets}
        disputed = {_variable(column): column for column in self._sample.columns.disputed}
        for path, variable in relied_on(job.work, _PREFIX):
            if variable in disputed and variable not in known:
                self._origin.error(path, *no_such_key(disputed[variable], self._sample))
            elif variable not in known:
                fix = did_you_mean(variable, known, f"Its columns are {', '.join(self._sample)}.")
                self._origin.error(path, f"{variable} names no column of the matrix.", fix)

    def _check_cells(self, job: Job, row: Row, columns: Iterable[str]) -> None:
        for column in columns:
            if "${{" in row[column]:
                self._origin.error(("matrix",), f"In {job.name}, `{column}` holds `${{{{`.", "Remove it.")
            elif fault := cell_fault(column, row[column]):
                self._origin.error(("matrix",), f"In {job.name}, {fault[0]}", fault[1])


def warn_of_waste(jobs: list[Job], sample: Point, named: Collection[str], is_paired: bool, origin: Origin) -> None:
    """`named` are the keys that expressions name. A program among the job's `files` may read any, unseen."""
    matrix, first = origin.manifest["matrix"], jobs[0]
    if not isinstance(matrix, dict):
        return
    axes = {key: values for key, values in matrix.items() if key != "from" and key in first.point}
    codes = {code for job in jobs for _, code in code_of(job.work)} if axes.keys() - named else set()
    variables = {variable for code in codes for variable in mentioned(code, _PREFIX)}
    columns = {column.casefold() for column in sample}
    for key, values in axes.items():
        names_columns = "from" in matrix and all(each.casefold() in columns for each in _listed(values))
        if key in named or _variable(key) in variables or ((first.files.digest or is_paired) and not names_columns):
            continue
        fix = f"Read it as ${_variable(key)}, or remove it."
        if names_columns:
            fix = "To name points by some columns only, write `from: {file: FILE, key: [COLUMN]}`."
        origin.faults.warn(origin.place("matrix", key, key=True), f"`{key}` is an axis that nothing reads.", fix)
    if "from" in matrix and not first.row and (longest := max(len(job.name) for job in jobs)) > _LONG_NAME:
        message = f"Every column is part of a point's name, of up to {longest} characters, and of its work."
        fix = "Write `from: {file: FILE, key: [COLUMN]}`. Adding the key reruns nothing."
        origin.faults.warn(origin.place("matrix", "from"), message, fix)


def _listed(values: str | list[str]) -> list[str]:
    return values if isinstance(values, list) else [values]


def _variable(column: str) -> str:
    return _PREFIX + variable_name(column)
