"""Feeds the recipe loader or the formula parser mangled input, and reports crashes and slow cases.

    python tests/faults/fuzz.py recipe|formula SECONDS [SEED]

A case is made from its seed and number alone, so the report's numbers bring it back.
"""

import contextlib
import copy
import datetime
import itertools
import random
import signal
import sys
import tempfile
import time
import traceback
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd

from foldstack.api import Formula, InputError
from foldstack.api.formula.operations import FUNCTIONS
from foldstack.recipe.schema import Combiner, ModelEntry, Recipe, Search
from foldstack.recipe.source import RecipeSource, to_yaml
from foldstack.recipe.validation import validate
from foldstack.registry import Registry

SLOW_SECONDS = 5
ODD_VALUES = [
    *(None, True, 0, -1, 1, 2, 0.5, 10**30, 1e308, float("nan"), float("inf"), b"\xff"),
    *("", " ", "*", "text", "a", "x > 0", "%d", "%", "\0", "\ud800", "é" * 300, "../x", "use"),
    *(datetime.date(2016, 10, 1), datetime.datetime(2016, 10, 1, tzinfo=datetime.UTC), {1, 2}),
    *([], [[]], [None], ["a", "a"], {}, {None: None}, {1: 2, "1.0": 3}, {"use": None}),
    *({"low": 1, "high": 10**400}, {"*": {"encoding": "\0", "date_format": "%"}}, {"learner": 1}),
]
YAML_PIECES = [
    *"[]{}:,-?|>#&*!%@`'\"\\\t\n\r\0 ",
    *("&a ", "*a", "<<: *a", "<<: ", "---\n", "...\n", "%YAML 1.1\n---\n", "%YAML 1.9\n---\n"),
    *("%TAG ! x\n", "\ufeff", "\x85", "\u2028", "0x", "0o9", "1_", ".inf", "1e999", "9" * 5000),
    *("2016-13-45", "9999-12-31 23:59:59.9999999-99", '"\\U99999999"', '"\\ud800"', "=", "~"),
    *(f"!!{tag} " for tag in ("binary", "set", "omap", "pairs", "int", "float", "bool", "map")),
    *(f"!!{tag} " for tag in ("timestamp", "seq", "null", "merge", "python/name:int")),
]
ROWS = pd.DataFrame(
    {
        "i": np.int8([-128, 0, 127]),
        "u": np.uint64([2**64 - 1, 0, 1]),
        "x": [1e308, np.nan, -0.5],
        "t": pd.Categorical(["a_1", None, "2016-01-01"]),
        "d": np.array(["1700-01-01", "NaT", "2200-01-02T03:04"], "datetime64[us]"),
    }
)
ATOMS = [*ROWS, "`t`", "0", "-1", "2.5", "1e308", "9" * 30, "True", "None", "''", "'_'", "','"]
ATOMS += ["'\\ud800'", "'\\0'", "'2016-10-01'", "'0001-01-01'", "'9999-12-31T23:59-23:00'", "'1²'"]
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "<", "==", "!=", ">=", " and ", " or "]
FORMULA_PIECES = [
    *ATOMS,
    *SIGNS,
    *"()[]{}`'\"\\#,.:=@~ \n\0\fé\ud800",
    "f'{",
    "lambda:",
    "1j",
    "b'",
]
FORMULA_PIECES += [
    " in ",
    " not ",
    " if ",
    " else ",
    " for ",
    "...",
    "'''",
    "\\N{",
    "\uff58",
    "9" * 5000,
]


@cache
def shipped():
    files = sorted(resources.files("foldstack_recipes").iterdir(), key=str)
    texts = [file.read_text(encoding="utf-8") for file in files if file.name.endswith(".yaml")]
    return [(text, RecipeSource.parse(text).values) for text in texts]


@cache
def components():
    return sorted(Registry().classes.items())


def mangled(text, pieces, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(text))
        stop = start + chance.choice([0, 0, 1, 5, 40])
        piece = chance.choice([*pieces, "", text[start:stop]])
        text = text[:start] + piece * chance.choice([1] * 12 + [2, 30, 3000]) + text[stop:]
    return text[:1_000_000]


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def rearranged(values, chance):
    """Odd values, components with odd fields, and parts of the recipe, each in some other place."""
    values = copy.deepcopy(values)
    keys = [key for part in (Recipe, ModelEntry, Combiner, Search) for key in part.recipe_keys()]
    keys += ["read", "derive", "mirror", "where", "on", "aggregate", "columns", 1, None, 0.5]
    for _ in range(chance.randint(1, 4)):
        parts = list(containers(values))
        (kind, name), found = chance.choice(components())
        fields = [key for key in found.recipe_keys() if chance.random() < 0.4]
        component = {"use": name, **{key: chance.choice(ODD_VALUES) for key in fields}}
        value = chance.choice([chance.choice(ODD_VALUES), chance.choice(parts), component])
        value, part = copy.deepcopy(value), chance.choice(parts)
        if chance.random() < 0.3:
            homes = {"step": "features", "splitter": "cv", "postprocess": "postprocess"}
            listed = kind in ("step", "postprocess")
            values[homes.get(kind, kind)] = copy.deepcopy([component] if listed else component)
        elif isinstance(part, list):
            part.insert(chance.randint(0, len(part)), value)
        else:
            part[chance.choice(chance.choice([keys, [*part] or keys]))] = value
    return values


def some_recipe(chance):
    text, values = chance.choice(shipped())
    if chance.random() < 0.6:
        text = to_yaml(rearranged(values, chance))
    if chance.random() < 0.5:
        text = mangled(text, YAML_PIECES, chance)
    raw = text.encode(chance.choice(["utf-8"] * 9 + ["utf-16", "cp1252"]), errors="replace")
    return raw if chance.random() < 0.95 else raw[: chance.randint(0, len(raw))] + b"\x81\xff"


def load_recipe(raw):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "recipe.yaml")).write_bytes(raw)
        source = RecipeSource.read(path)
        with source.explaining():
            validate(source).mistakes.raise_any()


def grammatical(chance, depth):
    def inner():
        return grammatical(chance, depth - 1)

    match chance.randrange(7) if depth else None:
        case 0 | 1:
            return f"({inner()}{chance.choice(SIGNS)}{inner()})"
        case 2 | 3:
            arguments = (inner() for _ in range(chance.choice([1, 1, 2, 3])))
            return f"{chance.choice(sorted(FUNCTIONS))}({', '.join(arguments)})"
        case 4:
            return f"({inner()} if {chance.choice(['-', 'not '])}{inner()} else {inner()})"
        case 5:
            return f"({inner()} in [{', '.join(chance.sample(ATOMS, chance.randrange(3)))}])"
    return chance.choice(ATOMS)


def some_formula(chance):
    text = grammatical(chance, chance.randint(1, 3))
    return mangled(text, FORMULA_PIECES, chance) if chance.random() < 0.5 else text


def evaluate_formula(text):
    formula = Formula(text)
    assert all(len(formula.evaluate(rows)) == len(rows) for rows in (ROWS, ROWS[:0]))
    formula.holds(ROWS)


TARGETS = {"recipe": (some_recipe, load_recipe), "formula": (some_formula, evaluate_formula)}


def case(target, seed, number):
    return TARGETS[target][0](random.Random(f"{seed} {number}"))


def feed(target, given):
    """Whether it was accepted. Any other answer than an InputError is raised."""
    with contextlib.suppress(InputError):
        TARGETS[target][1](given)
        return True
    return False


class Slow(BaseException):
    """Not an Exception, which the code under test might catch."""


def give_up(*_):
    raise Slow(f"over {SLOW_SECONDS} s of CPU time")


def main(target, seconds, seed="0"):
    signal.signal(signal.SIGPROF, give_up)
    began, accepted, slowest, findings = time.monotonic(), 0, 0.0, set()
    for number in itertools.count():
        if time.monotonic() - began > float(seconds):
            break
        given, before = case(target, seed, number), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            accepted += feed(target, given)
        except (Exception, Slow) as error:
            frame = traceback.extract_tb(error.__traceback__)[-2 if isinstance(error, Slow) else -1]
            if (
                spot := f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
            ) not in findings:
                findings.add(spot)
                print(f"case {number} of seed {seed}: {spot}: {error!r:.200}", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 0)
        slowest = max(slowest, time.process_time() - before)
    print(
        f"{target}: {number:,} cases, {accepted:,} accepted, {len(findings)} findings, "
        f"slowest {slowest:.2f} s, {time.process_time():.0f} s of CPU time in all"
    )
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
