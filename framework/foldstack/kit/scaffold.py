"""Starts a plugin package."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template

import xxhash

from foldstack.errors import InputError

TEMPLATES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "init.py": "src/$package/__init__.py",
    "encoder.py": "src/$package/encoder.py",
    "blend.py": "src/$package/blend.py",
    "test.py": "tests/test_$name.py",
}


def new_plugin(folder: Path) -> None:
    """Write an installable package. It and its components are named after the folder."""
    name = _name_for(folder)
    package = f"foldstack_plugin_{name}"
    words = {"name": name, "package": package, "distribution": package.replace("_", "-")}
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")
        for template, place in TEMPLATES.items():
            text = (files(__package__) / "template" / f"{template}.in").read_text(encoding="utf-8")
            path = folder / Template(place).substitute(words)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(words), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Name another.") from None


def _name_for(folder: Path) -> str:
    written = folder.resolve().name
    words = re.findall("[a-z0-9]+", written.lower())
    if not words or not written.isascii():
        # A package name cannot hold these letters, yet they may be all that sets it apart.
        words.append(xxhash.xxh32_hexdigest(written.encode(errors="replace")))
    return "_".join(words)
