"""The source code and library versions that a component's results depend on."""

import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from weakref import WeakKeyDictionary

import xxhash

from foldstack.api.component import Component
from foldstack.errors import RunError
from foldstack.store.live_code import describe, is_live

CORE = "foldstack"
WITHOUT_EFFECT_ON_RESULTS = ("cli", "kit", "library", "report", "starting", "testing")
CORE_LIBRARIES = ("numpy", "pandas")
# Looking a module's package up in general means reading every installed package's file list.
PACKAGES = {"sklearn": "scikit-learn"}
IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import[ \t]+(\([^)]*\)|.*)|import[ \t]+(.*))", re.MULTILINE
)
_first_seen: WeakKeyDictionary[type, list[str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Provenance:
    source: str
    libraries: frozenset[str]
    """Dotted names of the modules imported from other packages."""
    packages: frozenset[str]
    """Top-level names of the modules that count by their source."""


def libraries_of(*components: Component) -> list[str]:
    used = (provenance(type(each)).libraries | set(each.imports()) for each in components)
    return sorted(set[str]().union(*used))


def versions(modules: Iterable[str]) -> dict[str, str]:
    tops = {name.partition(".")[0] for name in modules}
    tops |= {"scipy"} if "sklearn" in tops else set()  # It does scikit-learn's solving.
    return {top: _version(top) for top in sorted(tops)}


def environment(modules: Iterable[str]) -> dict[str, str]:
    """The versions that another process needs in order to load what this one has pickled."""
    python = ".".join(map(str, sys.version_info[:2]))
    return {"Python": python, **versions([*CORE_LIBRARIES, CORE, *modules])}


@cache
def core_digest() -> str:
    root = Path(__file__).parents[1]
    files = root.rglob("*.py")
    effective = (f for f in files if f.relative_to(root).parts[0] not in WITHOUT_EFFECT_ON_RESULTS)
    return _digest(effective, repr(versions(CORE_LIBRARIES)))


def package_digest(top: str) -> str | None:
    """Of the source as it is on disk now, which can change while its version stays."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(top):
            folders = spec.submodule_search_locations or ()
            files = [file for folder in folders for file in Path(folder).rglob("*.py")]
            return _digest(files or map(Path, filter(None, [spec.origin])))
    return None


def builds_of(*components: Component) -> dict[str, str]:
    """The digest of each package or helper module whose code these run, but do not carry along."""
    tops = set[str]().union(*(provenance(type(each)).packages for each in components))
    return {top: digest for top in sorted(tops) if (digest := package_digest(top))}


def own_packages() -> set[str]:
    """Those that come with foldstack. Every release of them opens what earlier ones have stored."""
    points = metadata.distribution(CORE).entry_points.select(group=CORE)
    return {point.module.partition(".")[0] for point in points}


def _digest(files: Iterable[Path], prefix: str = "") -> str:
    content = b"".join(file.read_bytes() for file in sorted(files))
    return xxhash.xxh3_128_hexdigest(prefix.encode() + content)


@cache
def provenance(cls: type[Component]) -> Provenance:
    """Covers the class's modules and what they import. Each run clears this cache."""
    digest, libraries, modules = xxhash.xxh3_128(), set[str](), set[str]()
    own = [base for base in cls.__mro__ if issubclass(base, Component)]
    for base in (base for base in own if base.__module__.partition(".")[0] != CORE):
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        sources: dict[str, str] = {}
        if file and Path(file).is_file():
            _follow(Path(file), base.__module__, sources, libraries)
        texts = list(sources.values())
        modules |= sources.keys()
        if is_live(base):
            texts[:1] = [live_digest(base, modules)]
        elif _first_seen.setdefault(base, texts) != texts:
            # Results of the code in memory would be stored under the key of the code on disk.
            raise RunError(
                f"{file}, or a file that it imports, has changed since Python loaded it. "
                "Restart Python, or reload the modules."
            )
        for text in texts:
            digest.update(text.encode())
    packages = {name.partition(".")[0] for name in modules} - {"__main__"}
    return Provenance(digest.hexdigest(), frozenset(libraries), frozenset(packages))


def live_digest(value: object, helpers: set[str] | None = None) -> str:
    """For what no file defines, with the libraries that it has imported and its helper modules.

    The names of those are added to `helpers`.
    """
    digest, modules = describe(value)
    sources, libraries, loaded = dict[str, str](), set[str](), []
    for name in modules:
        if (top := name.partition(".")[0]) in sys.stdlib_module_names or top == CORE:
            continue
        if (root := _loose_root(top)) and (file := _file_of(root, name)):
            _follow(file, name, sources, libraries)
            # The file may have been edited since it was loaded.
            own = vars(sys.modules[name]).values() if name in sys.modules else ()
            loaded += [each.__code__ for each in own if isinstance(each, FunctionType)]
        else:
            libraries.add(name)
    if helpers is not None:
        helpers.update(sources)
    return describe([digest, [*sources.values()], loaded, repr(versions(libraries))])[0]


def _follow(file: Path, module: str, sources: dict[str, str], libraries: set[str]) -> None:
    if module in sources:
        return
    sources[module] = file.read_text(encoding="utf-8", errors="replace")
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    for name, members in _imports(sources[module], package):
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == CORE:
            continue
        root = file.parents[len(package)] if top == module.partition(".")[0] else _loose_root(top)
        if root and (found := _file_of(root, name)):
            _follow(found, name, sources, libraries)
            if _is_editable(top):  # Its version stands for what is compiled.
                libraries.add(top)
            for inner in (f"{name}.{member}" for member in members):
                if found := _file_of(root, inner):
                    _follow(found, inner, sources, libraries)
        else:
            libraries.add(name)


def _loose_root(top: str) -> Path | None:
    """Where a module lies that has no version to go by, such as a helper beside a plugin."""
    with suppress(ImportError, ValueError):
        if (spec := find_spec(top)) and (not _version(top) or _is_editable(top)):
            place = next(iter(spec.submodule_search_locations or ()), spec.origin)
            return Path(place).parent if place else None
    return None


@cache
def _is_editable(top: str) -> bool:
    """Installed by `pip install -e`, so that it changes under one version."""
    with suppress(metadata.PackageNotFoundError):
        folder = getattr(metadata.distribution(PACKAGES.get(top, top)).origin, "dir_info", None)
        return bool(getattr(folder, "editable", False))
    return False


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
