"""Column names: checked within a source, and matched between sources."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from foldstack.api import MAX_COLUMNS, find_column
from foldstack.api.columns import loose
from foldstack.errors import InputError
from foldstack.reading.source import Source

INDEX_NAMES = ("", "Unnamed: 0")


def checked_names(source: Source, header: list[str]) -> list[str]:
    """The header, with pandas' names for columns after the first that have none."""
    if not header:
        raise InputError(f"{source.name} is empty: it has no columns.")
    if len(header) > MAX_COLUMNS:
        raise InputError(
            f"{source.name} has {len(header):,} columns. The limit is {MAX_COLUMNS:,}."
        )
    names = [name or (f"Unnamed: {at}" if at else "") for at, name in enumerate(header)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        first, second, *_ = (at + 1 for at, other in enumerate(names) if other == name)
        raise InputError(
            f'{source.name}: the header repeats "{name}", in columns {first} and {second}. '
            "Rename or remove one of them."
        )
    return names


def respelled(names: list[str], known: Collection[str]) -> list[str]:
    """The names in their known spellings, wherever the match is one to one."""
    own, theirs = by_loose_name(names), by_loose_name(known)
    spellings = {
        alike[0]: theirs[key][0]
        for key, alike in own.items()
        if len(alike) == len(theirs[key]) == 1
    }
    return [spellings.get(name, name) for name in names]


def by_loose_name(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[loose(name)].append(name)
    return groups


def positions_of(wanted: Collection[str | int], names: list[str]) -> list[int]:
    """Where the wanted names and positions are. Those that the table lacks are skipped."""
    found = {
        at % len(names) for at in wanted if isinstance(at, int) and -len(names) <= at < len(names)
    }
    for name in wanted:
        if isinstance(name, str) and (match := find_column(name, names)) is not None:
            found.add(names.index(match))
    return sorted(found)
