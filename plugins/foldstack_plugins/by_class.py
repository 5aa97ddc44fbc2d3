"""Scikit-learn-compatible classes that a recipe names, without letting it run code of its own."""

import importlib
import importlib.util
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from foldstack.api import InputError, did_you_mean

LEARNING_PACKAGES = {"sklearn", "lightgbm", "xgboost", "catboost"}
LEARNING_DISTRIBUTIONS = {"scikit-learn", "lightgbm", "xgboost", "catboost"}
# Importing these modules of a package does something, instead of defining something.
SCRIPTS = {"setup", "conftest", "tests", "test", "examples"}
# Matched against whole words of a parameter's name, so that other people's classes are covered.
OUTSIDE_WORDS = {
    "memory", "file", "files", "filename", "filepath", "path", "paths", "dir", "directory",
    "folder", "logdir", "savedir", "tmpdir", "snapshot", "checkpoint", "url", "uri", "host",
    "port", "address", "machines", "client",
}  # fmt: skip
OUTSIDE_NAMES = {"input_borders", "output_borders", "allow_writing_files", "save_snapshot"}


def modules_of(dotted_name: str) -> list[str]:
    """For `Component.imports`, whose modules the core imports: none for a name that is refused."""
    try:
        return [_allowed_module(dotted_name)]
    except InputError:
        return []


def _allowed_module(dotted_name: str) -> str:
    parts = dotted_name.split(".")
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        raise InputError(
            f'"{dotted_name}" is not the full name of a class, such as sklearn.linear_model.Lasso.'
        )
    if any(part.startswith("_") or part in SCRIPTS for part in parts):
        raise InputError(f'"{dotted_name}" is not a public name. Use the documented one.')
    _check_package(parts[0])
    return dotted_name.rpartition(".")[0]


def load_class(dotted_name: str, methods: Sequence[str]) -> type:
    """The estimator class of this name, from an installed package built on scikit-learn."""
    module_name, class_name = _allowed_module(dotted_name), dotted_name.rpartition(".")[2]
    try:
        module = importlib.import_module(module_name)
        found = getattr(module, class_name, None)
    except ImportError as error:
        raise InputError(f"{dotted_name} cannot be imported: {error}") from None
    if found is None:
        classes = (name for name in dir(module) if name[0].isupper())
        raise InputError(
            f'{module_name} has no class "{class_name}".{did_you_mean(class_name, classes)}'
        )
    needed = ["get_params", *methods]
    if not isinstance(found, type) or not all(hasattr(found, method) for method in needed):
        raise InputError(f"{dotted_name} is not a class with the methods {', '.join(needed)}.")
    return found


def outside_params(params: Mapping[str, Any]) -> Iterator[InputError]:
    """An error for each parameter, at any depth, that names a file, a folder or a machine."""
    for name, value in params.items():
        if _reaches_outside(name, value):
            yield outside_error(name)


def outside_error(name: str) -> InputError:
    return InputError(
        f'The parameter "{name}" reaches files or the network, which a recipe may not do. '
        "Remove it, or set it in a plugin.",
        ("params", name),
    )


def _reaches_outside(name: str, value: Any) -> bool:
    if isinstance(value, Mapping) and any(_reaches_outside(str(k), v) for k, v in value.items()):
        return True
    if name in OUTSIDE_NAMES:
        return bool(value)
    if _holds_a_parameter(value):
        return True
    if name == "input":  # The text vectorisers can take each cell for a file's name.
        return value in ("file", "filename")
    # A flag or a fraction names nothing: `low_memory` and `path_smooth` are harmless.
    names_something = isinstance(value, str | list | Mapping)
    return names_something and not OUTSIDE_WORDS.isdisjoint(re.split(r"[\W_]+", name.lower()))


def _holds_a_parameter(value: Any) -> bool:
    """LightGBM joins its parameters into one line, so "l1 config=x" would be two of them."""
    if isinstance(value, list):
        return any(map(_holds_a_parameter, value))
    return any("=" in word for word in f"_{value}".split()[1:])


@cache
def _check_package(package: str) -> None:
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:
        spec = None
    if spec is None:
        raise InputError(
            f'No package "{package}" is installed.{did_you_mean(package, LEARNING_PACKAGES)}'
        )
    if spec.origin is None or not _is_learning_package(package, Path(spec.origin).resolve()):
        raise InputError(
            f'"{package}" is not an installed package that depends on scikit-learn, so a recipe '
            "cannot name its classes. Wrap the class in a plugin, and list that under `plugins`."
        )


def _is_learning_package(package: str, origin: Path) -> bool:
    root = origin.parents[1] if origin.stem == "__init__" else origin.parent
    if root == Path.cwd().resolve():
        return False
    if package in LEARNING_PACKAGES:
        return True
    # Only a distribution that lies beside the module can vouch for it.
    return any(
        any(file.parts[0] in (package, f"{package}.py") for file in distribution.files or ())
        for distribution in metadata.distributions(path=[str(root)])
        if not LEARNING_DISTRIBUTIONS.isdisjoint(_required(distribution))
    )


def _required(distribution: metadata.Distribution) -> Iterator[str]:
    for requirement in distribution.requires or ():
        if not re.search(r";.*\bextra\b", requirement):
            yield re.split(r"[^\w.-]", requirement)[0].lower().replace("_", "-")
