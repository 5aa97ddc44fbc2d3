"""Writes a submission, and reads it back to verify it."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.target import Probabilities, Target
from foldstack.errors import RunError
from foldstack.tables.layout import KEY_JOINT, Cell, Form


def submission_table(
    form: Form, by_scenario: Mapping[str, Array], target: Target, metric: Metric
) -> pa.Table:
    layout = form.layout
    if not all(np.isfinite(predicted).all() for predicted in by_scenario.values()):
        raise RunError("Some test predictions are not numbers, so no submission was written.")
    values = {
        cell: _values(cell, by_scenario[cell.scenario], target, metric, form.decimals)
        for cell in set(layout.cells.values())
    }
    columns = {name: values[cell] for name, cell in layout.cells.items()}
    if layout.further_keys:
        parts = pc.split_pattern(pa.array(form.ids, pa.large_string()), KEY_JOINT)
        for place, name in enumerate(layout.keys):
            part = pc.list_element(parts, place)
            columns[name] = pc.if_else(pc.equal(part, ""), None, part)
    elif layout.id_column is not None:
        columns[layout.id_column] = pa.array(form.ids, pa.large_string())
    return pa.table({name: columns[name] for name in layout.header})


def write_submission(table: pa.Table, path: Path) -> None:
    texts = [name for name in table.column_names if not pa.types.is_floating(table[name].type)]
    needs_quotes = any(
        pc.any(pc.match_substring_regex(table[n], '[",\r\n]')).as_py() for n in texts
    )
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(table.column_names)
    # Arrow quotes all text or none, and ids should come back as they were written.
    options = arrow_csv.WriteOptions(
        include_header=False, batch_size=2**14, quoting_style="needed" if needs_quotes else "none"
    )
    with path.open("wb") as file:
        file.write(header.getvalue().encode())
        arrow_csv.write_csv(table, file, options)
    _verify(table, texts or table.column_names[:1], path)


def _verify(table: pa.Table, names: list[str], path: Path) -> None:
    types = {name: table[name].type for name in names}
    found = arrow_csv.read_csv(
        path,
        parse_options=arrow_csv.ParseOptions(newlines_in_values=True),
        convert_options=arrow_csv.ConvertOptions(
            column_types=types, include_columns=names, null_values=[""], strings_can_be_null=True
        ),
    )
    if not found.equals(table.select(names)):
        raise RunError("The submission did not read back as it was written, and was not kept.")


def _values(
    cell: Cell, predicted: Array, target: Target, metric: Metric, decimals: int | None
) -> pa.Array:
    if cell.unseen:
        return pa.array(np.zeros(len(predicted)))
    if cell.label is None and metric.submits != "numbers":
        labels = pa.array(target.classes, pa.string())
        if metric.submits == "labels":
            return labels.take(target.decide(predicted))
        ranked = np.argsort(-Probabilities.per_class(predicted), axis=1, kind="stable")
        best = [labels.take(codes) for codes in ranked.T[: metric.labels_submitted()]]
        return pc.binary_join_element_wise(*best, " ")
    numbers = predicted[:, 0]
    if cell.label is not None:
        numbers = Probabilities.per_class(predicted)[:, cell.label]
    # Adding zero turns -0 into 0.
    return pa.array((numbers if decimals is None else numbers.round(decimals)) + 0.0)
