"""The run's folder, whose files are replaced only once all of the new ones are ready."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from foldstack.errors import DISK_FULL, InputError
from foldstack.files import DRAFT_SUFFIX, replacing
from foldstack.outputs import names
from foldstack.store.entries import MissingEntry, Store, entry_path
from foldstack.store.shelf import Shelf


def check_writable(folder: Path, option: str) -> None:
    """Without making the folder, so that a refused run leaves nothing."""
    try:
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        if error.errno in DISK_FULL:
            raise
        raise InputError(
            f"Cannot write to the folder {folder}: {error.strerror}. Name another with {option}."
        ) from None


def check_out(out: Path, inputs: Iterable[Path]) -> None:
    check_writable(out, "--out")
    read = {path.resolve() for path in inputs}
    for path in (out / name for name in names.FILES):
        if path.is_dir() or path.resolve() in read:
            what = "a folder" if path.is_dir() else "one of its own inputs"
            raise InputError(
                f"The run would replace {path}, {what}. Name another folder with --out."
            )


def publish(out: Path, files: Mapping[str, str], shelf: Shelf) -> None:
    """`files` maps names in the folder to names on the shelf."""
    had_a_run = (out / names.RESULTS).is_file() and (out / names.ROWS).is_file()
    with ExitStack() as drafts:
        # The stack unwinds last first, and `results.json` is to arrive last.
        for name in reversed(names.FILES):
            for abandoned in out.glob(f".{name}.*{DRAFT_SUFFIX}"):
                abandoned.unlink(missing_ok=True)
            if name in files:
                shelf.copy(files[name], drafts.enter_context(replacing(out / name)))
    for name in set(names.FILES) - set(files) if had_a_run else ():
        stale = out / name
        if name == names.SUBMISSION and stale.exists():
            # It must not pass for this run's, but it may be the only copy.
            stale.replace(out / f"earlier_{name}")
        stale.unlink(missing_ok=True)


def link_entries(keys: Iterable[str], store: Store, root: Path) -> None:
    """Make `root` a store of its own with these entries, at no cost in space where links work."""
    for key in keys:
        source, path = store.path(key), entry_path(root, key)
        # A run that reuses a model's predictions has had no other cause to open the model.
        if not store.is_intact(key):
            raise MissingEntry(f"{source} is missing or damaged.")
        if not (path.exists() and path.samefile(source)):
            with replacing(path) as draft:
                try:
                    os.link(source, draft)
                except OSError:
                    shutil.copyfile(source, draft)


def drop_entries(root: Path, but: Iterable[str]) -> None:
    wanted = {entry_path(root, key) for key in but}
    for path in set(root.glob("entries/*/*")) - wanted:
        path.unlink(missing_ok=True)
