"""The store's size, and pruning it."""

import math
import re
import time
from contextlib import suppress
from pathlib import Path

from foldstack.files import DRAFT_SUFFIX
from foldstack.ledger.records import Ledger
from foldstack.store.entries import MissingEntry, Store, entry_path
from foldstack.store.shelf import Shelf

PARTS = {"entries": "entries/*/*", "files": "files/*", "ledger": "runs/*"}
ABANDONED_SECONDS = 3600
LAST_FINISH = "last_finish"
# --cache may name a folder that holds other files too.
OWN_NAME = re.compile(rf"[0-9a-f]{{32}}\.\w+|\..*{re.escape(DRAFT_SUFFIX)}")


def sizes(root: Path) -> dict[str, int]:
    """In bytes."""
    return {part: sum(map(_size, root.glob(pattern))) for part, pattern in PARTS.items()}


def mark_finished(root: Path) -> None:
    """What is stored from now on belongs to a run that has not finished."""
    (root / LAST_FINISH).touch()


def prune(root: Path, keep: int | None) -> int:
    """Every run keeps its record and its predictions, and the latest `keep` also their fits."""
    ledger, store, shelf = Ledger(root), Store(root), Shelf(root)
    records = ledger.records(strict=True)  # There is no telling what a damaged one needs.
    finish = root / LAST_FINISH
    # A full disk is met by pruning, and the run that met it is to go on from its fits.
    unfinished = math.inf if keep == 0 else finish.stat().st_mtime if finish.exists() else 0
    waiting = [key for record in records[::-1][:keep] for key in record["entries"]]
    wanted = {shelf.path(name) for record in records for name in record["files"].values()}
    while waiting:
        if (path := entry_path(root, key := waiting.pop())) not in wanted:
            wanted.add(path)
            with suppress(MissingEntry):
                waiting += store.facts(key)["parts"]
    freed = 0
    found = {*root.glob(PARTS["entries"]), *root.glob(PARTS["files"])}
    for path in {each for each in found if OWN_NAME.fullmatch(each.name)} - wanted:
        with suppress(FileNotFoundError):  # Another run may be at work.
            facts, is_draft = path.stat(), path.suffix == DRAFT_SUFFIX
            if facts.st_mtime <= (time.time() - ABANDONED_SECONDS if is_draft else unfinished):
                path.unlink()
                # A model that a run's folder links to takes its space until that folder goes.
                freed += facts.st_size if facts.st_nlink == 1 else 0
    return freed


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
