"""The store: one small zip file per key, whose checksums reveal any damage."""

import io
import json
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from errno import EINVAL, ENOENT
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from foldstack.api.component import Array
from foldstack.errors import RunError
from foldstack.files import replacing
from foldstack.store import pickling

FORMAT = 1
REMEMBERED_BYTES = 160 * 2**20
FACTS, PREDICTIONS, OBJECT = "about.json", "predictions.parquet", "object.pickle"


class MissingEntry(RunError):
    """An entry is gone or damaged. Starting the run over computes it again."""


class Pickled(NamedTuple):
    raw: memoryview
    arrays: list[memoryview]
    mapped: bool


class Store:
    """Values by content key. Entries never change, so any number of runs can share a store."""

    def __init__(self, root: Path, fallback: Path | None = None) -> None:
        self.root = root
        self.fallback = fallback
        """Another store's root, to be read but never changed."""
        self.careful = False
        """Once damage has been seen, an entry counts as present only after it is verified."""
        self.used: set[str] = set()
        self._remembered: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def path(self, key: str) -> Path:
        own = entry_path(self.root, key)
        return entry_path(self.fallback, key) if self.fallback and not own.exists() else own

    def has(self, key: str) -> bool:
        self.used.add(key)
        present = self.path(key).exists()
        if not (present and self.careful):
            return present
        return self.is_intact(key) and all(map(self.has, self.facts(key)["parts"]))

    def is_intact(self, key: str) -> bool:
        try:
            with self._open(key) as archive:
                if len(archive.namelist()) != 2 or archive.testzip() is not None:
                    raise zipfile.BadZipFile
        except MissingEntry:
            return False
        return True

    def size(self, key: str) -> int:
        try:
            return self.path(key).stat().st_size
        except FileNotFoundError:
            return 0

    def facts(self, key: str) -> dict[str, Any]:
        with self._open(key) as archive:
            return dict(json.loads(archive.read(FACTS)))

    def load(self, key: str, shared: bool = True) -> Any:
        """The value, which the caller must not change: it may be handed out again.

        A large `shared` value holds its file open, so many at once must not be shared.
        """
        if key in self._remembered:
            self.used.add(key)
            self._remembered.move_to_end(key)
            return self._remembered[key][0]
        with self._open(key) as archive:
            if PREDICTIONS in archive.namelist():
                table = pq.ParquetFile(pa.BufferReader(archive.read(PREDICTIONS)))
                columns = table.read(use_threads=False).columns
                return np.column_stack([column.to_numpy() for column in columns])
            raw, arrays, mapped = _pickled(archive, shared)
        try:
            value = pickling.Unpickler(raw, arrays).load()
        except MemoryError:
            raise
        except Exception as error:
            # A library that no key covers, such as one that a plugin's library uses, has changed.
            path = self.path(key)
            self.discard(key)
            raise MissingEntry(f"{path} does not load: {error!r}.") from None
        if not (mapped and isinstance(value, pd.DataFrame)):  # That is as quick to map again.
            self._remembered[key] = value, sum(map(len, [raw, *arrays]))
        while sum(size for _, size in self._remembered.values()) > REMEMBERED_BYTES:
            self._remembered.popitem(last=False)
        return value

    def pickled(self, key: str) -> Pickled | None:
        """None for predictions, which are no pickle."""
        with self._open(key) as archive:
            return _pickled(archive, shared=False) if OBJECT in archive.namelist() else None

    def save(self, key: str, value: Any, parts: Iterable[str] = (), **facts: Any) -> None:
        """`parts` are entries without which this one is of no use."""
        with self._writing(key, OBJECT, parts, facts) as (member, start):
            if len(spans := pickling.dump(value, member, start)) > 1:
                facts["spans"] = spans

    def save_predictions(self, key: str, predictions: Array) -> None:
        table = pa.table({str(output): values for output, values in enumerate(predictions.T)})
        buffer = io.BytesIO()
        pq.write_table(table, buffer, compression="none", use_dictionary=False)
        with self._writing(key, PREDICTIONS, (), {}) as (member, _):
            member.write(buffer.getbuffer())

    def cached[T](
        self, key: str, compute: Callable[[], T], parts: Callable[[T], Iterable[str]] = lambda _: ()
    ) -> T:
        if self.has(key):
            value: T = self.load(key)
        else:
            value = compute()
            self.save(key, value, parts(value))
        self.used.update(parts(value))
        return value

    def discard(self, key: str) -> None:
        self._remembered.pop(key, None)
        entry_path(self.root, key).unlink(missing_ok=True)

    @contextmanager
    def _open(self, key: str) -> Iterator[zipfile.ZipFile]:
        self.used.add(key)
        path = self.path(key)
        try:
            with zipfile.ZipFile(path) as archive:
                if json.loads(archive.read(FACTS))["key"] != key:
                    raise zipfile.BadZipFile
                yield archive
        except Exception as error:
            # zipfile meets garbled headers with a dozen kinds of error, EINVAL among them.
            ours = not isinstance(error, OSError) or error.errno in (None, ENOENT, EINVAL)
            if isinstance(error, MemoryError) or not ours:
                raise
            self.discard(key)
            raise MissingEntry(f"{path} is missing or damaged.") from None

    @contextmanager
    def _writing(
        self, key: str, name: str, parts: Iterable[str], facts: dict[str, Any]
    ) -> Iterator[tuple[IO[bytes], int]]:
        """The member to write, and its place in the file. `facts` may be added to meanwhile."""
        self.used.add(key)
        with (
            replacing(entry_path(self.root, key)) as draft,
            draft.open("wb") as file,
            zipfile.ZipFile(file, "w") as archive,
        ):
            with archive.open(name, "w", force_zip64=True) as member:
                yield member, file.tell()
            about = {"format": FORMAT, "key": key, "parts": list(parts), **facts}
            archive.writestr(FACTS, json.dumps(about))


def _pickled(archive: zipfile.ZipFile, shared: bool) -> Pickled:
    """Checksums are verified here, before anything is unpickled."""
    if not (spans := json.loads(archive.read(FACTS)).get("spans", ())):
        return Pickled(memoryview(archive.read(OBJECT)), [], False)
    assert isinstance(archive.fp, io.BufferedReader)
    mapped = shared and pickling.is_worth_mapping(spans)
    raw, *arrays = pickling.read(archive.fp, spans, archive.getinfo(OBJECT).CRC, mapped)
    return Pickled(raw, arrays, mapped)


def entry_path(root: Path, key: str) -> Path:
    return root / "entries" / key[:2] / f"{key}.zip"
