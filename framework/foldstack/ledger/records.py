"""The ledger: one JSON file per run in the store, so that runs never contend for it."""

import json
import secrets
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from foldstack.errors import InputError, did_you_mean
from foldstack.files import replacing, seen_from
from foldstack.outputs import names
from foldstack.outputs.results import as_json
from foldstack.store.entries import FORMAT
from foldstack.store.shelf import Shelf

LISTED = (
    "run",
    "name",
    "metric",
    "score",
    "holdout",
    "leaderboard",
    "seconds",
    "finished",
    "folder",
)


def new_run_id() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def read_json(path: Path, required: Iterable[str] = ()) -> dict[str, Any]:
    try:
        content = dict(json.loads(path.read_bytes()))
        newer = content["format"] > FORMAT
        if not newer and (lacking := set(required) - set(content)):
            raise KeyError(*sorted(lacking))
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is damaged, or not from foldstack: {error!r}. Move it away."
        ) from None
    if newer:
        raise InputError(f"{path} is in format {content['format']}. Upgrade foldstack to open it.")
    return content


@dataclass(frozen=True)
class StoredRun:
    """A run's results and files, from the ledger or from its folder."""

    label: str
    results: dict[str, Any]
    files: Mapping[str, Path]

    def file(self, name: str) -> Path:
        if name not in self.files or not self.files[name].is_file():
            raise InputError(f"The run {self.label} has no {name}.")
        return self.files[name]


@dataclass(frozen=True)
class Ledger:
    root: Path

    def path(self, run: str) -> Path:
        return self.root / "runs" / f"{run}.json"

    def ids(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob("runs/*.json"))

    def records(self, strict: bool = False) -> list[dict[str, Any]]:
        """Oldest first. Unless `strict`, one that cannot be read is left out with a warning."""
        found = []
        for run in self.ids():
            try:
                found.append(self._read(run))
            except InputError as error:
                if strict:
                    raise
                print(f"Warning: {error}", file=sys.stderr)
        return sorted(found, key=lambda record: record["finished"])

    def write(self, record: Mapping[str, Any]) -> None:
        # Relative, so that a project can be moved.
        record = {**record, "folder": seen_from(self.root, Path(record["folder"]))}
        with replacing(self.path(record["run"])) as draft:
            draft.write_bytes(as_json({"format": FORMAT, **record}, None).encode(errors="replace"))

    def find(self, name: str) -> dict[str, Any]:
        return self._read(self._id(name))

    def _read(self, run: str) -> dict[str, Any]:
        record = read_json(self.path(run), [*LISTED, "files", "causes", "entries"])
        return record | {"folder": str((self.root / record["folder"]).resolve())}

    def _id(self, name: str) -> str:
        """By id, by a part of it that no other has, or by the run's folder."""
        results = Path(name, names.RESULTS)
        wanted = read_json(results, ["run"])["run"] if results.is_file() else name
        ids = self.ids()
        found = [wanted] if wanted in ids else [run for run in ids if wanted in run]
        if len(found) != 1:
            problem = "Several runs match" if found else f"The ledger in {self.root} has no run"
            hint = did_you_mean(name, found or ids[::-1])
            raise InputError(f'{problem} "{name}". `foldstack runs` lists them.{hint}')
        return found[0]

    def open(self, name: str) -> StoredRun:
        if (results := Path(name, names.RESULTS)).is_file():
            files = {file: Path(name, file) for file in names.FILES}
            return StoredRun(
                Path(name).resolve().name, read_json(results, ["run", "models"]), files
            )
        record, shelf = self.find(name), Shelf(self.root)
        for file, content in record["files"].items():
            if not shelf.is_intact(content):
                raise InputError(
                    f"The store's copy of {file} of the run {record['run']} is damaged. "
                    f"Name the run's folder instead ({record['folder']}), or run it again."
                )
        files = {file: shelf.path(content) for file, content in record["files"].items()}
        return StoredRun(record["run"], read_json(files[names.RESULTS]), files)

    def set_leaderboard(self, name: str, score: float) -> None:
        self.write({**self.find(name), "leaderboard": score})

    def forget(self, name: str) -> None:
        self.path(self._id(name)).unlink()
