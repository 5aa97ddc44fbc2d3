"""Sources whose columns have types already: Parquet, Feather and DataFrames."""

import json
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldstack.errors import InputError
from foldstack.reading.header import INDEX_NAMES
from foldstack.reading.source import Cells, Source
from foldstack.reading.spelling import spell_value

BATCH_ROWS = 2**17
UNNAMED_INDEX = "__index_level_0__"
PERIOD = "pandas.period"
CLOCKS = {
    pa.duration("s").id: "durations",
    pa.time32("s").id: "times of day",
    pa.time64("us").id: "times of day",
}


def parquet_cells(source: Source, file: IO[bytes]) -> Cells:
    from pyarrow.parquet import ParquetFile

    with intact(source):
        parquet = ParquetFile(file, pre_buffer=False)
        return arrow_cells(
            source,
            parquet.schema_arrow,
            parquet.metadata.num_rows,
            lambda: parquet.iter_batches(BATCH_ROWS, use_threads=False),
        )


def feather_cells(source: Source, file: IO[bytes]) -> Cells:
    with intact(source):
        feather = pa.ipc.open_file(pa.BufferReader(file.read()))
        return arrow_cells(
            source,
            feather.schema,
            feather.count_rows(),
            lambda: map(feather.get_batch, range(feather.num_record_batches)),
        )


def frame_cells(source: Source, frame: pd.DataFrame) -> Cells:
    if frame.columns.nlevels > 1:
        raise InputError(f"{source.name} has several levels of column names. Flatten them to one.")
    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [frame.index.get_level_values(name) for name in index]
    columns += [column for _, column in frame.items()]
    table = pa.Table.from_arrays(
        [as_arrow(column) for column in columns], [str(name) for name in (*index, *frame.columns)]
    )
    return arrow_cells(source, table.schema, len(table), lambda: table.to_batches(BATCH_ROWS))


def as_arrow(column: pd.Series | pd.Index) -> pa.Array:
    try:
        values = pa.array(column, from_pandas=True)
        if not isinstance(values.type, pa.BaseExtensionType):
            return values
    except pa.ArrowException, OverflowError, TypeError:
        pass  # Mixed values, and types that Arrow lacks, are read from their text.
    cells = zip(column, column.isna(), strict=True)
    return pa.array([None if blank else spell_value(cell) for cell, blank in cells], pa.string())


def arrow_cells(
    source: Source, schema: pa.Schema, count: int, read: Callable[[], Iterable[pa.RecordBatch]]
) -> Cells:
    # pandas stores an index of consecutive numbers in the metadata alone.
    indexes = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = [
        index
        for index in indexes
        if isinstance(index, dict) and index["name"] not in (None, *schema.names)
        # A table that Arrow has sliced or filtered keeps the metadata of the whole.
        if len(range(index["start"], index["stop"], index["step"])) == count
    ]
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    # As in a CSV file, it comes first. An older one, from a CSV file, must not lose that place.
    has_unnamed_index = indexes == [UNNAMED_INDEX] and schema.names[0] not in INDEX_NAMES
    kept = [
        position
        for position, field in enumerate(schema)
        if field.name not in nested
        if not field.name.startswith("__index_level_") or has_unnamed_index
    ]
    # A stored index comes last, but a reader of the frame saw it first.
    kept.sort(key=lambda position: schema.field(position).name not in indexes)

    def batches(_: Container[int]) -> Iterator[list[pa.Array]]:
        done = 0
        with intact(source):
            for batch in read():
                rows = np.arange(done, done := done + len(batch))
                counters = [pa.array(index["start"] + index["step"] * rows) for index in ranges]
                yield counters + [simplified(batch.column(position)) for position in kept]

    names = [str(index["name"]) for index in ranges] + [schema.field(at).name for at in kept]
    names = ["" if name == UNNAMED_INDEX else name for name in names]
    notes = [f'{source.name}: column "{name}" holds lists or records: left out.' for name in nested]
    fields = dict(enumerate(map(schema.field, kept), len(ranges)))
    return Cells(
        [name.strip() for name in names],
        batches,
        notes=notes,
        periods={at: freq for at, field in fields.items() if (freq := frequency(field))},
        clocks={at: CLOCKS[f.type.id] for at, f in fields.items() if f.type.id in CLOCKS},
    )


def stores_times(path: Path) -> bool:
    """Whether it is Parquet or Feather with periods, durations or times of day. Reads no rows."""
    from pyarrow.parquet import read_schema

    for schema_of in (read_schema, lambda path: pa.ipc.open_file(path).schema):
        with suppress(pa.ArrowException, OSError):
            return any(frequency(field) or field.type.id in CLOCKS for field in schema_of(path))
    return False


def frequency(field: pa.Field) -> str | None:
    """Of a pandas period. Arrow knows that type only in a process where pandas has used it."""
    marks = field.metadata or {}
    if marks.get(b"ARROW:extension:name") == PERIOD.encode():
        return str(json.loads(marks[b"ARROW:extension:metadata"])["freq"])
    return str(field.type.freq) if is_period(field.type) else None


def is_period(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.BaseExtensionType) and kind.extension_name == PERIOD


def simplified(values: pa.Array) -> pa.Array:
    """Values in a type that Arrow can hash and write as text."""
    kind = values.type
    if is_period(kind):
        return values.storage
    if isinstance(kind, pa.BaseExtensionType):
        return pa.array([cell and str(cell) for cell in values.to_pylist()], pa.string())
    if pa.types.is_dictionary(kind):
        return simplified(values.dictionary_decode()).dictionary_encode()
    if pa.types.is_duration(kind):
        per_second = pd.Timedelta(seconds=1) / pd.Timedelta(1, kind.unit)
        return pc.divide(values.cast(pa.int64()).cast(pa.float64(), safe=False), per_second)
    if pa.types.is_float16(kind):
        return values.cast(pa.float32())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return values
    return values if pa.types.is_timestamp(kind) else values.cast(pa.large_string())


@contextmanager
def intact(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"{source.name} cannot be read ({error}). If it is cut short, fetch it again. "
            "If it holds an unusual type, such as intervals or bytes, save that as text."
        ) from None
