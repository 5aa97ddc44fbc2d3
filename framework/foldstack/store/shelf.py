"""The store's plain files: what runs have written, under the hash of their contents."""

import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from foldstack.files import DRAFT_SUFFIX
from foldstack.store.entries import MissingEntry
from foldstack.store.keys import file_key


@dataclass(frozen=True)
class Shelf:
    """A file that many runs have in common lies here once."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root / "files"

    def path(self, name: str) -> Path:
        return self.folder / Path(name).name

    def add(self, suffix: str, write: Callable[[Path], object]) -> str:
        """Have the file written, and return its name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f".{uuid.uuid4().hex}{DRAFT_SUFFIX}"
        try:
            write(draft)
            name = file_key(draft) + suffix
            draft.replace(self.path(name))
        finally:
            draft.unlink(missing_ok=True)
        return name

    def add_text(self, suffix: str, text: str) -> str:
        return self.add(suffix, lambda path: path.write_bytes(text.encode(errors="replace")))

    def is_intact(self, name: str) -> bool:
        return self.path(name).is_file() and file_key(self.path(name)) == Path(name).stem

    def copy(self, name: str, path: Path) -> None:
        if not self.path(name).exists():
            raise MissingEntry(f"{self.path(name)} has been pruned.")
        shutil.copyfile(self.path(name), path)
