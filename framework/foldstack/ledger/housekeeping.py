"""The store's size, and pruning it."""

import time
from contextlib import suppress
from pathlib import Path

from foldstack.files import DRAFT_SUFFIX
from foldstack.ledger.records import Ledger
from foldstack.store.entries import MissingEntry, Store, entry_path
from foldstack.store.shelf import Shelf

PARTS = {"entries": "entries/*/*", "files": "files/*", "ledger": "runs/*"}
ABANDONED_SECONDS = 3600


def sizes(root: Path) -> dict[str, int]:
    """In bytes."""
    return {part: sum(map(_size, root.glob(pattern))) for part, pattern in PARTS.items()}


def prune(root: Path, keep: int | None) -> int:
    """Every run keeps its record and its predictions, and the latest `keep` also their fits."""
    records, store, shelf = Ledger(root).records(), Store(root), Shelf(root)
    waiting = [key for record in records[::-1][:keep] for key in record["entries"]]
    wanted = {shelf.path(name) for record in records for name in record["files"].values()}
    while waiting:
        if (path := entry_path(root, key := waiting.pop())) not in wanted:
            wanted.add(path)
            with suppress(MissingEntry):
                waiting += store.facts(key)["parts"]
    freed = 0
    for path in {*root.glob(PARTS["entries"]), *root.glob(PARTS["files"])} - wanted:
        with suppress(FileNotFoundError):  # Another run may be at work.
            if (
                path.suffix != DRAFT_SUFFIX
                or path.stat().st_mtime < time.time() - ABANDONED_SECONDS
            ):
                freed += _size(path)
                path.unlink()
    return freed


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
