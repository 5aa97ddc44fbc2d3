"""Finds a competition's files by their names."""

import re
from pathlib import Path

from foldstack.api.columns import loose
from foldstack.errors import InputError

PACKED = re.compile(r"\.(zip|gz|bz2|xz)$", re.I)
TABLE = re.compile(
    rf"\.(csv|tsv|txt|dat|parquet|pq|feather|arrow|xlsx?|ods)$|{PACKED.pattern}", re.I
)
# A file has the role of the first word that its name holds.
ROLES = {"submi": "sample", "train": "train", "test": "test", "sample": "sample"}


def file_for(role: str, folder: Path, given: str | None) -> str | None:
    if given:
        return (
            str(Path(given).resolve())
            if not (folder / given).is_file() and Path(given).is_file()
            else str(given)
        )
    found = _named_for(role, folder)
    plain = [name for name in found if loose(name.partition(".")[0]) in (role, "samplesubmission")]
    found = plain or found
    unpacked = {name.partition(".")[0] for name in found if not PACKED.search(name)}
    found = [n for n in found if not (PACKED.search(n) and n.partition(".")[0] in unpacked)]
    if len(found) > 1:
        raise InputError(
            f"Any of {', '.join(found)} may be the {role} file. Name it with --{role}."
        )
    return next(iter(found), None)


def passed_over(role: str, folder: Path, chosen: str) -> list[str]:
    """Such as `train_v2.csv` beside `train.csv`."""
    return [n for n in _named_for(role, folder) if n.partition(".")[0] != chosen.partition(".")[0]]


def _named_for(role: str, folder: Path) -> list[str]:
    names = sorted(
        p.name
        for p in folder.iterdir()
        if p.is_file() and TABLE.search(p.name) and p.name[0] not in ".~"
    )
    return [
        n
        for n in names
        if role == next((own for word, own in ROLES.items() if word in n.casefold()), None)
    ]
