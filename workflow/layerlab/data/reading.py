"""Read a study's source into a typed table."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from layerlab.config.schema import Split
from layerlab.config.table import ColumnName, Data
from layerlab.data import honesty, source
from layerlab.data.reader import roles
from layerlab.data.reader.cells import Cells, cells_of, read_cells
from layerlab.data.reader.spelling import as_listed
from layerlab.data.reader.totals import refuse_totals
from layerlab.data.reader.values import ColumnReader, Hints
from layerlab.data.table import Column, Table, Typed
from layerlab.errors import LayerlabError
from layerlab.files import checksum

Keys = dict[str, ColumnName]  # the `group` or `time` column, by role
OPPOSITES = (("drop", "keep"), ("categorical", "numeric"), ("match_case", "ignore_case"))


def study_table(data: Data, split: Split, path: Path | None, most_rows: int | None = None) -> Table:
    """The table, with the group or time column that `split` leaves open. Stops at a leak."""
    return read_table(data, split.columns, path, most_rows, split)


def read_table(
    data: Data,
    keys: Keys,
    path: Path | None,
    most_rows: int | None = None,
    split: Split | None = None,
) -> Table:
    """Read the file at `path`, or the scikit-learn set that `data` names."""
    if path and data.sha256:
        source.verify(checksum(path), data)
    try:
        if path:
            wanted = [data.target] if isinstance(data.target, str) else []
            cells = read_cells(path, data, wanted, most_rows)
            refuse_totals(cells)
        else:
            cells = _from_sklearn(data.source.removeprefix(source.SKLEARN), data.skip)
            if data.target == "target":
                data = data.model_copy(update={"target": len(cells.names) - 1})
        return _typed(cells, data, keys, split)
    except LayerlabError as error:
        error.args = (f"{data.shareable}: {error}",)
        raise


def _from_sklearn(name: str, skip: list[int]) -> Cells:
    from sklearn import datasets

    try:
        bunch = getattr(datasets, f"{'fetch' if name in source.FETCHED else 'load'}_{name}")()
    except OSError as error:
        url = getattr(datasets, f"_{name}").ARCHIVE.url
        raise LayerlabError(
            f"scikit-learn could not download {url} ({error}). To supply it by hand, copy the "
            "scikit_learn_data folder from a machine that has it and set SCIKIT_LEARN_DATA to it, "
            "or set `data.source` to a CSV file of the table."
        ) from None
    columns = dict(zip(map(str, bunch.feature_names), bunch.data.T, strict=True))
    if name in source.FETCHED:
        columns[bunch.target_names[0]] = bunch.target
    else:
        labels = bunch.get("target_names")
        columns["target"] = bunch.target if labels is None else labels[bunch.target]
    return cells_of(pa.table(columns), skip)


def _typed(cells: Cells, data: Data, keys: Keys, split: Split | None) -> Table:
    reader = ColumnReader(cells, data, not_missing=data.not_missing)
    listed = {
        key: {cells.find(name, f"data.{key}") for name in getattr(data, key)}
        for pair in OPPOSITES
        for key in pair
    }
    drop, keep = listed["drop"], listed["keep"]
    target = cells.find(data.target, "data.target")
    key_roles = {cells.find(name, f"split.{role}"): role for role, name in keys.items()}
    if target in drop or target in key_roles:
        raise LayerlabError("data.target: the target cannot also be dropped, or split on.")
    for one, other in OPPOSITES:
        for position in listed[one] & listed[other]:
            name = cells.names[position]
            raise LayerlabError(f"{name!r} is under both `data.{one}` and `data.{other}`.")
    named_id = None if data.id in ("auto", None) else cells.find(data.id or 0, "data.id")
    if named_id == target:
        raise LayerlabError("data.id: the target cannot name the rows.")
    wanted = keep | listed["categorical"] | listed["numeric"]
    cases = dict.fromkeys(listed["match_case"], True) | dict.fromkeys(listed["ignore_case"], False)

    def hints(position: int) -> Hints:
        is_target = position == target
        no_classes = data.task == "regression" if is_target else position in key_roles
        return Hints(position in listed["numeric"], cases.get(position), is_target, no_classes)

    def read(position: int) -> Typed:
        by_type = reader.categories if position in listed["categorical"] else reader.infer
        return by_type(position, hints(position))

    target_column, y = roles.as_target(*read(target), data.task)
    rows = np.flatnonzero(~np.isnan(y))
    values = np.empty((len(rows), len(cells.names)), order="F")
    columns = []
    for position in range(len(cells.names)):
        if position == target:
            column, column_values = target_column, y
        elif key_roles.get(position) == "group":
            column, column_values = reader.categories(position, hints(position), verbatim=True)
            column = replace(column, role="group", reason="`split.group`")
        elif position in key_roles:
            column, column_values = reader.infer(position, hints(position))
            column = honesty.as_time(column, "`split.time`", position in keep, position in drop)
        elif position in drop:
            column, column_values = _dropped(reader, position)
        else:
            column, column_values = read(position)
            first = cells.twins.get(position)
            if first is not None and cells.columns[first] == cells.columns[position]:
                column = replace(column, role="dropped", reason="a copy, under the same name")
            elif position == named_id and position not in wanted and column.type != "date":
                column = replace(column, role="dropped", reason="`data.id`")
            elif position not in keep:
                column = roles.screened(column, column_values[rows], bool(cells.layout.header))
        values[:, position] = column_values[rows]
        if position in key_roles:
            _check_key(column, values[:, position], cells.lines[rows])
        if column.type == "number" and column.is_input and not np.isnan(values[:, position]).all():
            ends = np.fmin.reduce(values[:, position]), np.fmax.reduce(values[:, position])
            column = replace(column, span=[*map(float, ends)])
        columns.append(column)

    _refuse_twins(cells, columns)
    table = Table(columns, cells.layout, len(y), values, rows, cells.lines[rows])
    if split:
        chosen = honesty.Listed(keep, drop, listed["categorical"], listed["numeric"])
        table = honesty.with_keys(table, split, chosen)
        honesty.refuse_leaks(table, chosen)
    place = _found_id(table, cells, drop) if data.id == "auto" else named_id
    return _usable(table if place is None else _with_ids(table, cells, place))


def _found_id(table: Table, cells: Cells, drop: set[int]) -> int | None:
    """Of the unused columns that identify rows, the first of the most distinct."""
    found = {}
    for position, column in enumerate(table.columns):
        if column.role not in ("dropped", "group") or column.name == f"column {position}":
            continue
        if position in drop:
            column = roles.screened(column, table.values[:, position], bool(cells.layout.header))
        distinct = len(cells.columns[position].unique()) / table.source_rows
        named = bool(roles.IDENTIFYING.search(column.name))
        counts = column.reason.startswith(("an identifier", "a row counter"))
        if (named and distinct > 0.5) or (counts and distinct > 0.9):
            found[position] = round(distinct, 1), named
    return max(found, key=found.__getitem__, default=None)


def _with_ids(table: Table, cells: Cells, place: int) -> Table:
    columns, own = list(table.columns), table.columns[place]
    columns[place] = replace(own, is_id=True, reason=f"{own.reason}; names the rows in the outputs")
    text = json.dumps(cells.columns[place].take(table.rows).to_pylist())
    return replace(table, columns=columns, id_text=np.frombuffer(text.encode(), np.uint8))


def _usable(table: Table) -> Table:
    """Without the names in columns that are not used, which would travel with the model."""
    columns = [
        c if c.role in ("feature", "target") else replace(c, levels=[]) for c in table.columns
    ]
    if not table.features:
        reasons = "; ".join(f"{c.name}: {c.reason}" for c in columns if c.role == "dropped")
        raise LayerlabError(
            f"no column is left to predict from ({reasons or 'there is only the target'}). "
            "List those to use under `data.keep`."
        )
    return replace(table, columns=columns)


def _refuse_twins(cells: Cells, columns: list[Column]) -> None:
    used = {i for i, column in enumerate(columns) if column.role != "dropped"}
    if twins := [twin for twin, first in cells.twins.items() if {twin, first} <= used]:
        first = cells.twins[twins[0]]
        raise LayerlabError(
            f"two columns are named {cells.names[first]!r}, at positions {first} and {twins[0]}, "
            "so new rows could not be matched by name. Rename one, name all under `columns`, or "
            f"set `drop: {as_listed(*twins)}`."
        )


def _dropped(reader: ColumnReader, position: int) -> Typed:
    hints = Hints(match_case=False)
    try:
        column, values = reader.infer(position, hints)
    except LayerlabError:  # dropping a column is one way to settle what is wrong with it
        column, values = reader.categories(position, hints)
    return replace(column, role="dropped", reason="listed under `data.drop`"), values


def _check_key(column: Column, values: np.ndarray, lines: np.ndarray) -> None:
    where = f"split.{column.role}: column {column.name!r}"
    if column.role == "time" and column.type == "category":
        raise LayerlabError(f"{where} must hold dates or numbers, not {column.levels[0]!r}.")
    if np.isnan(values).any():
        raise LayerlabError(
            f"{where} has no value on line {lines[np.isnan(values)][0]}. "
            "Fill it in, or list the line under `data.skip`."
        )
