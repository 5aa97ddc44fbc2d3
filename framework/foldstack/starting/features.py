"""The feature sets that a table calls for. Each gives some models of a first recipe their input."""

import math

from foldstack.api.component import Task
from foldstack.starting.profile import PEER_PREFIX, Explained, Panel, Profile

MOST_KEYS, MOST_KEY_CELLS, MOST_CROSSED_COLUMNS = 130, 5_000_000, 12
MOST_PAIRED_COLUMNS, MOST_PAIRED_CELLS, FEWEST_PAIRED_VALUES = 12, 3_000_000, 13
MOST_VALUED_COLUMNS = 40
MOST_NEAR_ROWS, NEAR_FOLDS = 300_000, 20
STRAYS, TREND_MARGIN, WIDE_MARGIN = 5, 1, 3
# Each column has a scaler of its own, and thousands would take longer than the models.
MOST_SCALED_COLUMNS = 500
# The search for a column's power takes ten times as long as ranking it.
MOST_POWERS = 100
# Cross-fitting grows a forest six times in each fold.
MOST_FOREST_CELLS, MOST_FOREST_OUTPUTS = 100_000, 10


def feature_sets(found: Profile, task: Task, outputs: int) -> dict[str, list[Explained]]:
    encoding, crossing = _encoding(found), _crossing(found, outputs)
    again = [("", step) for _, step in encoding]
    levels = {"use": "to_text", "columns": found.cycles}
    cycles = [("Hours and months have no steady effect.", levels)] * bool(found.cycles)
    sets = {
        "encoded": encoding,
        "smooth": [*cycles, *again],
        "ranked": [*again],
        "crossed": crossing,
    }
    bound = {"use": "bound", "columns": "numeric", "strays": STRAYS}
    unskewed = {"use": "scale", "columns": "numeric", "method": "power"}
    unskewed |= {"method": "normal"} if len(found.numbers) > MOST_POWERS else {}
    ranks = unskewed | {"method": "quantile"}
    if is_narrow := found.width <= MOST_SCALED_COLUMNS:
        sets["smooth"] += [
            ("One stray value in a test row would throw a linear model far off.", bound),
            ("Models other than trees suffer from skew.", unskewed),
        ]
        sets["ranked"] += [("Random splits need evenly spread values.", ranks)]
        if task == "regression":
            # Where the target has a long tail, the largest values are likely to be real. So are
            # later ones that follow a trend.
            wide = {"strays": 0, "margin": WIDE_MARGIN} if found.skewed_target else {}
            wide = {"strays": 0, "margin": TREND_MARGIN} if found.in_time else wide
            sets["straight"] = [*again, ("Without its skew, a line would bend.", bound | wide)]
    if panel := found.panel:
        if found.carries_forward(task):
            seasons = ("Seasons have no steady effect.", levels | {"columns": panel.seasons})
            sets["series"] = [seasons] * bool(panel.seasons)
        elif panel.by and found.rows <= MOST_NEAR_ROWS and is_narrow:
            sets["near"] = [*_neighbours(found, panel), ("", bound)]
    if found.matrix and outputs == 1 and is_narrow:
        why = "Each pair is a cell of a matrix: similar rows and columns say what it holds."
        factors = {"use": "target_factors", "by": found.matrix}
        sets["factored"] = [(why, factors), *again, ("", bound)]
    is_small = found.rows * found.width <= MOST_FOREST_CELLS and outputs <= MOST_FOREST_OUTPUTS
    if is_narrow and is_small and (found.numbers or found.categories):
        why = "A second level: it corrects a forest's cross-fitted predictions."
        # Codes are encoded after the forest has seen them. It sees nothing made from the target.
        plain = list(found.quantities)
        named = {"columns": plain} if found.codes or found.prose else {}
        evened = [("", ranks | named)] * bool(plain)
        sets["forested"] = [*evened, (why, {"use": "forest_prediction"}), *again]
    # Each set repeats the common steps that read the target, and those on prose are slow.
    for name, own in {"valued": _values(found, outputs), "paired": _pairs(found)}.items():
        sets[name] = [own, *again] if own and not (crossing or found.prose) else []
    sets = {name: steps for name, steps in sets.items() if steps}
    if found.has_peers:
        why = "A group's figures can mislead, by telling groups apart. Only `peers` keeps them."
        without = {"use": "drop", "columns": f"{PEER_PREFIX}*"}
        others = {name: [("", without), *steps] for name, steps in sets.items()}
        sets = {"peers": [*again, ("", bound)], "plain": [(why, without)], **others}
    return {name: found.named_apart(steps) for name, steps in sets.items()}


def _neighbours(found: Profile, panel: Panel) -> list[Explained]:
    """Each training row should have nearly all the neighbours that a test row has."""
    scheme = {"scheme": "ordered"} if found.in_time else {"folds": NEAR_FOLDS}
    near = {"use": "target_near", "by": panel.by, "time": panel.time, **scheme}
    mean = {"use": "target_mean", "columns": panel.by, "combine": "all", "smoothing": 1, **scheme}
    return [
        ("The same things come back: their target nearby in time, and overall.", near),
        ("", mean),
    ]


def _values(found: Profile, outputs: int) -> Explained | None:
    repeating = [name for name, count in found.quantities.items() if 2 < count <= found.rows / 3]
    room = min(MOST_VALUED_COLUMNS, MOST_KEY_CELLS // found.rows) // outputs
    columns = sorted(repeating, key=lambda name: -found.quantities[name])[:room]
    step = {"use": "target_mean", "columns": columns, "keep": True, "smoothing": 5}
    return ("Exact values may say more than their size does.", step) if columns else None


def _pairs(found: Profile) -> Explained | None:
    """Picked without the target, which would flatter the score if there are many to pick from."""
    rich = [n for n, count in found.quantities.items() if count >= FEWEST_PAIRED_VALUES]
    rich.sort(key=lambda name: -found.quantities[name])
    operations = ["sum", "difference", "product", "ratio"]
    room = MOST_PAIRED_CELLS // (found.rows * len(operations))
    count = max(n for n in range(MOST_PAIRED_COLUMNS + 1) if math.comb(n, 2) <= room)
    step = {"use": "pairwise", "columns": (columns := rich[:count]), "operations": operations}
    why = "Trees are slow to learn sums and ratios."
    return (why, step | {"prefix": "pair_"}) if len(columns) > 1 else None


def _encoding(found: Profile) -> list[Explained]:
    if not (keys := [*found.many_levelled, *found.codes]):
        return []
    counts = {"use": "count", "columns": keys, "keep": True, "include_test": True}
    steps: list[Explained] = [("Many levels: their counts and cross-fitted target means.", counts)]
    if found.many_levelled:
        steps.append(("", {"use": "target_mean", "columns": found.many_levelled}))
    if found.codes:
        means = {"use": "target_mean", "columns": [*found.codes], "keep": True}
        steps.append(("These numbers behave like codes, but may be quantities too.", means))
    return steps


def _crossing(found: Profile, outputs: int) -> list[Explained]:
    """For a table that consists largely of categories with many levels."""
    keys, levels = [*found.many_levelled, *found.codes], found.categories | found.codes
    columns = sorted(levels, key=lambda name: -levels[name])[:MOST_CROSSED_COLUMNS]
    room = min(MOST_KEYS, MOST_KEY_CELLS // found.rows) // outputs
    counts = [math.comb(len(columns), size) for size in (1, 2, 3)]
    sizes = [size for size in (1, 2, 3) if counts[size - 1] and sum(counts[:size]) <= room]
    if len(sizes) < 2 or len(keys) < max(2, found.width / 3):
        return []
    count = {"use": "count", "columns": columns, "combine": [1, 2], "include_test": True}
    means = {"use": "target_mean", "columns": columns, "combine": sizes, "smoothing": 3}
    rest = [name for name in keys if name not in columns]
    return [
        ("Pairs and triples show how the categories interact.", count | {"keep": True}),
        ("", means | {"folds": 10}),
        *([("", {"use": "target_mean", "columns": rest})] if rest else []),
    ]
