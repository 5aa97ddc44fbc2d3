"""The source code and library versions that a component's results depend on."""

import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import cloudpickle
import xxhash

from foldstack.api.component import Component

CORE = "foldstack"
WITHOUT_EFFECT_ON_RESULTS = ("cli", "kit", "library", "report", "starting", "testing")
CORE_LIBRARIES = ("numpy", "pandas")
# Looking a module's package up in general means reading every installed package's file list.
PACKAGES = {"sklearn": "scikit-learn"}
IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*))", re.MULTILINE
)


@dataclass(frozen=True)
class Provenance:
    source: str
    libraries: frozenset[str]
    """Dotted names of the modules imported from other packages."""


def libraries_of(component: Component) -> list[str]:
    return sorted(provenance(type(component)).libraries | set(component.imports()))


def versions(modules: Iterable[str]) -> dict[str, str]:
    return {top: _version(top) for top in sorted({name.partition(".")[0] for name in modules})}


def environment(modules: Iterable[str]) -> dict[str, str]:
    """The versions that another process needs in order to load what this one has pickled."""
    python = ".".join(map(str, sys.version_info[:2]))
    return {"Python": python, **versions([*CORE_LIBRARIES, CORE, *modules])}


@cache
def core_digest() -> str:
    digest = xxhash.xxh3_128(repr(versions(CORE_LIBRARIES)).encode())
    root = Path(__file__).parents[1]
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in WITHOUT_EFFECT_ON_RESULTS:
            digest.update(path.read_bytes())
    return digest.hexdigest()


@cache
def provenance(cls: type[Component]) -> Provenance:
    """Covers the class's modules and all that they import from their own package."""
    digest, libraries = xxhash.xxh3_128(), set[str]()
    own = [base for base in cls.__mro__ if issubclass(base, Component)]
    for base in (base for base in own if base.__module__.partition(".")[0] != CORE):
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        if file is None or "<locals>" in base.__qualname__ or not Path(file).is_file():
            # Defined in a notebook cell or a function: its code is only known by value.
            digest.update(cloudpickle.dumps(base))
            continue
        sources: dict[Path, str] = {}
        _follow(Path(file), base.__module__, sources, libraries)
        for text in sources.values():
            digest.update(text.encode())
    return Provenance(digest.hexdigest(), frozenset(libraries))


def _follow(file: Path, module: str, sources: dict[Path, str], libraries: set[str]) -> None:
    if file in sources:
        return
    sources[file] = file.read_text(encoding="utf-8", errors="replace")
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    root = file.parents[len(package)]
    for name, members in _imports(sources[file], package):
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == CORE:
            continue
        if not _is_installed_apart(top, module) and (found := _file_of(root, name)):
            _follow(found, name, sources, libraries)
            for inner in (f"{name}.{member}" for member in members):
                if found := _file_of(root, inner):
                    _follow(found, inner, sources, libraries)
        else:
            libraries.add(name)


def _is_installed_apart(top: str, module: str) -> bool:
    return top != module.partition(".")[0] and bool(_version(top))


def _imports(source: str, package: list[str]) -> Iterable[tuple[str, list[str]]]:
    # A pattern instead of a parse: it is ten times as fast, and a false match does no harm.
    for origin, members, plain in IMPORT.findall(source):
        if dots := len(origin) - len(origin.lstrip(".")):
            origin = ".".join([*package[: len(package) + 1 - dots], origin[dots:]]).strip(".")
        if origin:
            yield origin, re.findall(r"\w+", members)
        for name in re.findall(r"(?:^|,)\s*(\w[\w.]*)", plain.partition("#")[0]):
            yield name, []


def _file_of(root: Path, module: str) -> Path | None:
    path = root.joinpath(*module.split("."))
    return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)


@cache
def _version(top: str) -> str:
    try:
        return metadata.version(PACKAGES.get(top, top))
    except metadata.PackageNotFoundError:
        return " ".join(metadata.version(name) for name in _packages().get(top, ()))


@cache
def _packages() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()
