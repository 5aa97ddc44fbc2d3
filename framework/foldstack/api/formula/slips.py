"""Formulas that Python takes, with another meaning than they seem to have."""

import ast
import re

from foldstack.api.formula.syntax import QUOTED_OR_LAYOUT, as_python, quote, tree_of
from foldstack.errors import InputError

BARE_DATE = re.compile(r"(?<![\w.])(19|20)\d\d-[01]\d-[0-3]\d\b")


def refuse_slips(text: str) -> None:
    """Of a formula that parses. Only recipes are held to this, so that stored ones still open."""
    source = text.encode(errors="replace")
    masked = as_python(source)
    # Each text becomes one quotation mark.
    outline = QUOTED_OR_LAYOUT.sub(lambda found: " " if found[0].isspace() else "'", masked)
    if re.search(r"' *'", outline):
        advice = 'has two texts in a row. Put a comma or + between them, or write "it\'s".'
        raise InputError(f"{quote(source)} {advice}")
    if date := BARE_DATE.search(outline):
        raise InputError(f"{quote(source)} has a date without quotes. Write '{date[0]}'.")
    for node in ast.walk(tree_of(masked.lstrip(), source)):
        match node:
            case ast.BoolOp(values=sides) if set(_constants(sides)) - {0, 1, None}:
                advice = "joins a plain number to a condition. Write x in [1, 2], or fill(x, 2)."
                raise InputError(f"{quote(source)} {advice}")
            case ast.Call(ast.Name("min" | "max"), given) if None in _constants(given):
                raise InputError(f"{quote(source)} is blank in every row. Leave out the None.")


def _constants(nodes: list[ast.expr]) -> list[object]:
    return [node.value for node in nodes if isinstance(node, ast.Constant)]
