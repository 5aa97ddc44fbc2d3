"""From a formula's text to a list of allowed operations, operands first."""

import ast
import inspect
import re
import sys
import warnings
from dataclasses import dataclass
from functools import partial

from foldstack.api.formula.operations import (
    COMPARISONS,
    FUNCTIONS,
    OPERATORS,
    Operation,
    among,
    choose,
    compare,
)
from foldstack.api.formula.values import Value
from foldstack.errors import InputError, did_you_mean

MAX_LENGTH = 20_000
MAX_DEPTH = 500

QUOTED_OR_LAYOUT = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]+`|[#\s]""", re.DOTALL)
_ADVICE: dict[type[ast.AST], str] = {
    ast.BitAnd: 'Write "and" for "&".',
    ast.BitOr: 'Write "or" for "|".',
    ast.Invert: 'Write "not" for "~".',
    ast.BitXor: 'Write "**" for a power.',
    ast.Attribute: "Put a name with a dot in backticks, and write log(x) for np.log(x).",
    ast.Compare: 'Write "x in [1, 2]" with plain values, or is_missing(x).',
    ast.Call: "Call a function by its name, with plain arguments.",
}


@dataclass(frozen=True)
class Apply:
    """An operation on the latest results. `span` is where it stands in the formula's bytes."""

    operation: Operation
    operands: int
    span: slice


Instruction = Apply | Value | str
"""An operation, a literal, or the name of a column."""


def quote(source: bytes, span: slice | None = None) -> str:
    """A formula, or a piece of it with any backticks at its ends, for a message."""
    if span is not None:
        start = span.start - source[: span.start].endswith(b"`")
        source = source[start : span.stop + source[span.stop :].startswith(b"`")]
    shown = source.decode(errors="replace")
    return f'"{shown}"' if len(shown) <= 80 else f'"{shown[:77]}..."'


def parse(source: bytes) -> list[Instruction]:
    masked = as_python(source)
    indent = len(masked) - len(masked.lstrip(" "))
    program: list[Instruction] = []
    pending = [(tree_of(masked[indent:], source), 1)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise _too_deep()
        span = slice(indent + node.col_offset, indent + (node.end_col_offset or 0))
        if isinstance(node, ast.Name):
            program.append(source[span].decode(errors="replace"))
        elif (literal := _literal(node)) is not None:
            program.append(literal)
        elif (allowed := _operation(node)) is not None:
            operation, operands = allowed
            program.append(Apply(operation, len(operands), span))
            pending += [(operand, depth + 1) for operand in operands]
        else:
            advice = _ADVICE.get(type(getattr(node, "op", node)), "")
            raise InputError(f"{quote(source, span)} is not allowed in a formula. {advice}".strip())
    return program[::-1]


def as_python(source: bytes) -> str:
    """Of the same length in bytes, on one line, so that positions lead back to names."""
    return QUOTED_OR_LAYOUT.sub(_mask, source.decode())


def _mask(found: re.Match[str]) -> str:
    piece, size = found[0], len(found[0].encode())
    if piece == "#":
        return "?"  # Python would drop the rest of the formula as a comment.
    if piece.startswith("`"):
        return f" {'_' * (size - 2)} "
    return " " * size if piece.isspace() else re.sub(r"[\r\n]", " ", piece)


def tree_of(masked: str, source: bytes) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(masked, mode="eval").body
    except RecursionError, MemoryError:
        raise _too_deep() from None
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{quote(source)} is not a formula: {getattr(error, 'msg', error)}. Put unusual "
            "column names in `backticks`, put text and dates in 'quotes', and compare with ==."
        ) from None


def _too_deep() -> InputError:
    return InputError(f"The formula is more than {MAX_DEPTH} operations deep. Split it up.")


def _literal(node: ast.expr) -> Value | None:
    match node:
        case ast.Constant(value=str() as text):
            return Value.of_literal(text.encode(errors="replace").decode())
        case ast.Constant(value=None):
            return Value.of_literal(None)
        case ast.Constant(value=int() | float() as size) if size <= sys.float_info.max:
            return Value.of_literal(size)
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as size)):
            return Value.of_literal(-size) if size <= sys.float_info.max else None
    return None


def _operation(node: ast.expr) -> tuple[Operation, list[ast.expr]] | None:
    match node:
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)], [operand]
        case ast.BoolOp(word, [*others, last]):
            # Taken two at a time, so that a long chain never holds all its operands at once.
            before = ast.copy_location(ast.BoolOp(word, others), node) if others[1:] else others[0]
            return OPERATORS[type(word)], [before, last]
        case ast.IfExp(test, yes, no):
            return choose, [test, yes, no]
        case ast.Compare(left, [ast.In() | ast.NotIn() as word], [ast.List() | ast.Tuple() as box]):
            if all(_literal(option) is not None for option in box.elts):
                return partial(among, isinstance(word, ast.In)), [left, *box.elts]
        case ast.Compare(left, tests, others) if all(type(test) in COMPARISONS for test in tests):
            return partial(compare, [COMPARISONS[type(test)] for test in tests]), [left, *others]
        case ast.Call(ast.Name(name), arguments, []):
            return _function(name, len(arguments)), arguments
    return None


def _function(name: str, arguments: int) -> Operation:
    if name not in FUNCTIONS:
        raise InputError(f'Formulas have no function "{name}".{did_you_mean(name, FUNCTIONS)}')
    signature = inspect.signature(FUNCTIONS[name])
    try:
        signature.bind(*range(arguments))
    except TypeError:
        usage = f"{name}({', '.join(signature.parameters)})"
        raise InputError(f"Wrong number of arguments ({arguments}) for {usage}.") from None
    return FUNCTIONS[name]
