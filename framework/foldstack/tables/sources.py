"""Finds the tables that a recipe names, and reads each at most once for given contents."""

import stat
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from foldstack.api.columns import Kind
from foldstack.errors import InputError, did_you_mean
from foldstack.reading import ReadOptions, Source, Table, read_tables
from foldstack.store.entries import Store
from foldstack.store.keys import file_key, key_of


@dataclass
class Sources:
    folder: Path
    options: Mapping[str, ReadOptions]
    store: Store
    given: Mapping[str, Path | pd.DataFrame] = field(default_factory=dict)
    """What stands in for some names: a frame in memory, or a file elsewhere."""
    notes: list[str] = field(default_factory=list)
    """What the reader has said so far."""
    _keys: dict[str, str] = field(default_factory=dict)

    def options_for(self, name: str) -> ReadOptions:
        return next((o for glob, o in self.options.items() if fnmatch(name, glob)), ReadOptions())

    def find(self, name: str) -> Source:
        data = self.given.get(name, self.folder / name)
        if isinstance(data, Path):
            _require_file(data)
        return Source(name, data, self.options_for(name))

    def paths(self) -> list[Path]:
        """The files that have been asked for."""
        found = (self.find(name).data for name in self._keys)
        return [data for data in found if isinstance(data, Path)]

    def key(self, name: str) -> str:
        if name not in self._keys:
            source = self.find(name)
            content = file_key(source.data) if isinstance(source.data, Path) else source.data
            self._keys[name] = key_of(content, source.options)
        return self._keys[name]

    def read(
        self,
        names: Sequence[str],
        spell: Collection[str | int] = (),
        like: Mapping[str, Kind] | None = None,
    ) -> list[Table]:
        """The tables, with their columns' names and kinds settled together."""
        key = key_of("tables", [self.key(name) for name in names], list(spell), like)
        sources = [self.find(name) for name in names]
        tables = self.store.cached(key, lambda: read_tables(sources, spell, like))
        self.notes += [note for table in tables for note in table.notes]
        return [replace(table, name=name) for table, name in zip(tables, names, strict=True)]

    def read_beside(
        self,
        name: str,
        others: Sequence[str],
        spell: Collection[str | int] = (),
        like: Mapping[str, Kind] | None = None,
    ) -> Table:
        """The others are read only if it leaves open what they may settle, as day and month."""
        with suppress(InputError) if others else nullcontext():
            [table] = self.read([name], spell, like)
            if table.stands_alone:
                return table
        return self.read([*others, name], spell, like)[-1]


def _require_file(path: Path) -> None:
    try:
        # Unlike `is_file`, this tells a missing file from one that may not be looked at.
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISREG(path.stat().st_mode):
                path.open("rb").close()
                return
        if path.is_dir():
            raise InputError(
                f"{path} is a folder. Save its rows as one file, and name that. For Parquet "
                f"parts: `pandas.read_parquet({path.as_posix()!r}).to_parquet('whole.parquet')`."
            )
        others = sorted(other.name for other in path.parent.glob("*") if other.is_file())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    hint = did_you_mean(path.name, others) or " Name the data folder with --data."
    raise InputError(f"There is no file {path}.{hint}")
