"""Reading several sources as tables that agree on names and kinds."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import permutations

import pandas as pd

from foldstack.api import Kind, find_column
from foldstack.errors import InputError, did_you_mean
from foldstack.memory import release_freed_memory
from foldstack.reading.column import Column
from foldstack.reading.files import open_cells
from foldstack.reading.header import INDEX_NAMES, checked_names, positions_of, respelled
from foldstack.reading.scan import scan, scan_words
from foldstack.reading.settle import Settlement
from foldstack.reading.slips import (
    note_lookalikes,
    note_other_spellings,
    refuse_other_clocks,
    refuse_totals,
)
from foldstack.reading.source import Cells, Source, Table


@dataclass
class Draft:
    """A source that is scanned, but not yet settled with the others."""

    source: Source
    cells: Cells
    columns: dict[int, Column]
    spelled: dict[str, pd.Series]

    def by_name(self, marks: Mapping[int, str]) -> dict[str, str | None]:
        return {column.name: marks.get(at) for at, column in self.columns.items()}


def read_tables(
    sources: Sequence[Source],
    spell: Collection[str | int] = (),
    like: Mapping[str, Kind] | None = None,
) -> list[Table]:
    """Read sources together, so that a column has one name and one kind in all of them.

    `spell` lists the columns, by name or position, whose exact text is wanted too.
    `like` gives names and kinds that are known already, and that the sources must follow.
    """
    known = dict.fromkeys(like or ())
    drafts = []
    with ExitStack() as stack:
        for source in sources:
            expected = {*known, *map(str, spell), *source.options.types}
            cells = open_cells(replace(source, expected=expected), stack)
            drafts.append(drafted(source, cells, known, spell))
            known |= dict.fromkeys(column.name for column in drafts[-1].columns.values())
        refuse_unshared_periods(drafts)
        columns = [column for draft in drafts for column in draft.columns.values()]
        stated = stated_kinds(sources, known, strict=like is None)
        settlement = Settlement(columns, {**stated, **(like or {})})
        tables = [finished(draft, settlement) for draft in drafts]
    refuse_other_clocks(tables, [draft.by_name(draft.cells.clocks) for draft in drafts])
    note_lookalikes(tables)
    note_other_spellings(tables, [draft.cells.separator is None for draft in drafts])
    release_freed_memory()
    return tables


def drafted(
    source: Source, cells: Cells, known: Collection[str], spell: Collection[str | int]
) -> Draft:
    names = respelled(checked_names(source, cells.names), known)
    exact = positions_of(spell, names)
    has_index = names[0] in INDEX_NAMES and 0 not in exact and len(names) > 1
    wanted = range(has_index, len(names))
    found = scan(cells, wanted, exact)
    if not found.rows:
        raise InputError(f"{source.name} has a header but no rows. Fetch or export it again.")
    columns = {
        at: Column(
            source, names[at], cells.separator, found.columns[at], at in cells.with_fractions
        )
        for at in wanted
    }
    spelled = {
        names[at]: pd.Series(pd.arrays.ArrowStringArray(text), name=names[at])
        for at, text in found.spelled.items()
    }
    return Draft(source, cells, columns, spelled)


def refuse_unshared_periods(drafts: Sequence[Draft]) -> None:
    """A stored period reads as a count, so the year 2021 is 51. Ids match by their spelling."""
    for draft, other in permutations(drafts, 2):
        theirs = other.by_name(other.cells.periods)
        for name, own in draft.by_name(draft.cells.periods).items():
            if own and theirs.get(name, own) != own and name not in draft.spelled:
                raise InputError(
                    f'{draft.source.name}: column "{name}" stores pandas periods, which read as '
                    f"counts from 1970, but {other.source.name} holds it in another form. Give "
                    "both tables in one format, or that column as text in both."
                )


def stated_kinds(
    sources: Sequence[Source], names: Collection[str], strict: bool
) -> dict[str, Kind]:
    """The kinds that any source's `types` gives. They hold for all sources."""
    kinds: dict[str, Kind] = {}
    for source in sources:
        for written, kind in source.options.types.items():
            name = find_column(written, names)
            key = source.type_key(written, kind)
            if name is None and strict:
                raise InputError(f"{key} names no column.{did_you_mean(written, names)}")
            if name is not None and kinds.setdefault(name, kind) != kind:
                raise InputError(f"{key} contradicts another file's {kinds[name]}. Keep one.")
    return kinds


def finished(draft: Draft, settlement: Settlement) -> Table:
    again = [at for at, column in draft.columns.items() if settlement.needs_spellings(column)]
    for at, words in scan_words(draft.cells, again).items():
        draft.columns[at].cells = words
    columns = draft.columns.values()
    frame = pd.DataFrame({column.name: settlement.values(column) for column in columns}, copy=False)
    refuse_totals(draft.source, frame)
    notes = [note for column in columns for note in settlement.notes[column]]
    has_times = draft.cells.periods or draft.cells.clocks
    alone = not has_times and settlement.dependent.isdisjoint(columns)
    return Table(draft.source.name, frame, draft.spelled, draft.cells.notes + notes, alone)
