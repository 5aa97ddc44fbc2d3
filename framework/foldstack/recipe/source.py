"""A recipe as written: its plain values, and the line that each came from."""

import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from foldstack.errors import InputError, InputErrors, Place
from foldstack.reading.text import decoded

SHIPPED = "foldstack_recipes"
MAX_BYTES = 500_000
MAX_DEPTH = 40
MAX_VALUES = 200_000
MAX_CHARACTERS = 10_000_000
"""Values and characters are counted with every alias expanded."""
PADDED = re.compile(r"0\d+|\d+\.\d+0")


@dataclass(frozen=True)
class RecipeSource:
    values: dict[str, Any]
    name: str = "recipe"
    folder: Path = field(default_factory=Path)
    """Where its relative paths start."""
    lines: Mapping[Place, int] = field(default_factory=dict)
    padded: Mapping[Place, str] = field(default_factory=dict)
    """Numbers such as `1.10` and `007` as written, in case they are names."""

    @classmethod
    def find(cls, path: Path) -> Self:
        """The file, or else the shipped recipe of this name, whose data folder is the current."""
        shipped = resources.files(SHIPPED) / f"{path.stem}.yaml"
        if str(path) == path.stem and not path.is_file() and shipped.is_file():
            return cls.parse(shipped.read_text(encoding="utf-8"), shipped.name)
        return cls.read(path)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read the recipe {path}: {error.strerror}.") from None
        if len(raw) > MAX_BYTES:
            raise InputError(f"{path}: a recipe may have at most {MAX_BYTES:,} bytes.")
        return cls.parse(decoded(str(path), raw), str(path), path.parent)

    @classmethod
    def parse(cls, text: str, name: str = "recipe", folder: Path = Path()) -> Self:
        yaml, lines = YAML(typ="safe", pure=True), dict[Place, int]()
        try:
            # Accents are composed, as in the tables that its names and values must match.
            root = yaml.compose(unicodedata.normalize("NFC", text))
            if not isinstance(root, MappingNode):
                raise InputError("a recipe is a mapping with keys such as task, target and models.")
            if _note_lines(root, (), lines) > MAX_CHARACTERS:
                raise InputError(
                    f"with its aliases expanded, it has over {MAX_CHARACTERS:,} characters."
                )
            values = yaml.constructor.construct_document(root)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = ", ".join(filter(None, [error.context, error.problem]))
            advice = " Indent with spaces, not tabs." if "'\\t'" in problem else ""
            line = mark.line + 1 if mark else 1
            if "\u00a0" in "".join(text.split("\n")[:line][-2:]):
                advice += " It has no-break spaces, as copied text may: type plain ones instead."
            raise InputError(f"{name}:{line}: not valid YAML: {problem}.{advice}") from None
        except RecursionError:
            raise InputError(f"{name}: nested more than {MAX_DEPTH} deep.") from None
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        except Exception as error:  # ruamel lets built-in errors of many kinds through.
            raise InputError(f"{name}: not valid YAML: {error}") from None
        return cls(values, name, folder, lines, dict(_padded(root, ())))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Give every InputError from the block this recipe's name, line and keys."""
        try:
            yield
        except InputError as error:
            found = sorted(error.each(), key=lambda each: self._line(each.place) or 0)
            messages = dict.fromkeys(self._describe(each) for each in found)
            raise InputErrors(map(InputError, messages)) from None

    def _line(self, place: Place) -> int | None:
        keys = tuple(map(str, place))
        nearest = (self.lines.get(keys[:depth]) for depth in range(len(keys), 0, -1))
        return next(filter(None, nearest), None)

    def _describe(self, error: InputError) -> str:
        if not error.place:
            return error.message
        line = self._line(error.place)
        # A key that the message quotes need not be said twice.
        quoted = len(error.place) > 1 and f'"{error.place[-1]}"' in error.message
        keys = ".".join(map(str, error.place[:-1] if quoted else error.place))
        return f"{self.name}{f':{line}' if line else ''}: {keys}: {error.message}"


def to_yaml(values: Mapping[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.width, yaml.sort_base_mapping_type_on_output = 100, False  # type: ignore[assignment]
    yaml.dump(dict(values), text)
    return text.getvalue()


def _padded(node: Node, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(node, ScalarNode):
        if not node.style and PADDED.fullmatch(node.value):
            yield place, node.value
        return
    for position, item in enumerate(node.value):
        key, inner = (item[0].value, item[1]) if isinstance(node, MappingNode) else (position, item)
        yield from _padded(inner, (*place, key))


def _note_lines(node: Node, place: Place, lines: dict[Place, int]) -> int:
    """Returns how many characters the node holds."""
    if len(place) > MAX_DEPTH:
        raise RecursionError
    if isinstance(node, ScalarNode):
        return len(node.value)
    is_mapping, characters = isinstance(node, MappingNode), 0
    for position, item in enumerate(node.value):
        key, value = item if is_mapping else (item, item)
        if is_mapping and not isinstance(key, ScalarNode):
            raise InputError(f"the key in line {key.start_mark.line + 1} must be plain text.")
        if is_mapping and PADDED.fullmatch(key.value):
            key.tag = "tag:yaml.org,2002:str"  # A key is a name, and `007` is not `7`.
        inner: Place = (*place, key.value if is_mapping else str(position))
        line = key.start_mark.line + 1
        if inner in lines:
            raise InputError(f'"{inner[-1]}" stands in lines {lines[inner]} and {line}. Keep one.')
        lines[inner] = line
        if len(lines) > MAX_VALUES:
            raise InputError(f"with its aliases expanded, it has over {MAX_VALUES:,} values.")
        characters += len(str(inner[-1])) + _note_lines(value, inner, lines)
    return characters
