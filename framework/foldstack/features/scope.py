"""Which columns are features, and which steps each model gets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from foldstack.api.columns import Kind, find_column, kind_of
from foldstack.api.splitter import Splitter
from foldstack.errors import InputError, at, did_you_mean
from foldstack.features.fitting import PlacedStep, Rules
from foldstack.features.outcomes import outcomes_of
from foldstack.recipe.components import changed
from foldstack.recipe.schema import Recipe
from foldstack.tables.binding import named_columns
from foldstack.tables.dataset import Dataset

Steps = tuple[PlacedStep, ...]


@dataclass(frozen=True)
class Scope:
    features: list[str]
    """Without the id."""
    id_name: str | None
    """Set if steps may use the id. Models never get it."""
    rules: Rules
    notes: list[str]

    def columns_for(self, steps: Steps) -> list[str]:
        """The id joins only where it is used: it is often large, and text."""
        id_name = self.id_name
        read = [n for each in steps for n in (*named_columns(each.step), *each.step.reads())]
        is_open = id_name not in self.rules.by_name_only
        used = id_name and read and (is_open or any(find_column(n, [id_name]) for n in read))
        return [id_name, *self.features] if id_name and used else self.features


def scope_of(recipe: Recipe, splitter: Splitter, dataset: Dataset) -> Scope:
    frame, target, id_name = dataset.train.frame, dataset.train.target_name, dataset.id_name
    withheld = {target: "is the target. Only supervised steps, such as target_mean, can read it."}
    for name in filter(None, [recipe.data.weight, *splitter.bookkeeping()]):
        withheld[find_column(name, frame) or name] = "holds weights or folds, so it is no feature."
    outcome = "is an outcome: it is known only after the event, so it is no feature."
    outcomes = [name for name in outcomes_of(recipe, dataset) if name in frame]
    withheld |= dict.fromkeys(outcomes, outcome)
    notes = [f"Outcomes, and so no features: {', '.join(outcomes)}."] if outcomes else []
    if dataset.test:
        in_test = set(dataset.test.rows.columns)
        train_only = [name for name in frame if name not in in_test and name not in withheld]
        known = {*frame, target, *dataset.test.keys, dataset.test.id_name}
        test_only = [name for name in dataset.test.rows.columns if name not in known]
        withheld |= dict.fromkeys(train_only, "is not in the test rows, so it is no feature.")
        for side, names in (("training", train_only), ("test", test_only)):
            if names:
                notes.append(f"Left out, being only in the {side} rows: {', '.join(names)}.")
    features = [name for name in frame if name not in withheld and name != id_name]
    id_name = None if id_name in withheld else id_name
    by_name_only = (id_name,) if id_name and kind_of(frame[id_name]) != "date" else ()
    kinds: dict[str, Kind] = {**dataset.kinds, target: "numeric"}
    rules = Rules(by_name_only, withheld, kinds, bool(recipe.submission.columns))
    return Scope(features, id_name, rules, notes)


def steps_for(recipe: Recipe, feature_set: str | None, settings: Mapping[str, Any]) -> Steps:
    """The common steps and then the set's, with `STEP.FIELD` settings applied."""
    steps = [PlacedStep(("features", n), step) for n, step in enumerate(recipe.features)]
    if feature_set is not None:
        if feature_set not in recipe.feature_sets:
            hint = did_you_mean(feature_set, recipe.feature_sets)
            raise InputError(f'There is no feature set "{feature_set}".{hint}', ("features",))
        own = enumerate(recipe.feature_sets[feature_set])
        steps += [PlacedStep(("feature_sets", feature_set, n), step) for n, step in own]
    for address, value in settings.items():
        with at("step_settings", address):
            label, _, key = address.partition(".")
            position = _position(label, [each.step.name for each in steps])
            placed = steps[position]
            places = {**placed.set_elsewhere}
            for name, entry in recipe.models.items():
                if entry.step_settings.get(address) == value:
                    places.setdefault(key, ("models", name, "step_settings", address))
            steps[position] = PlacedStep(placed.place, changed(placed.step, key, value), places)
    return tuple(steps)


def _position(label: str, names: list[str]) -> int:
    if label.isdecimal() and int(label) < len(names):
        return int(label)
    if names.count(label) > 1:
        raise InputError(f'Several steps use "{label}". Give the position of one, counted from 0.')
    if label not in names:
        raise InputError(f'This model has no step "{label}".{did_you_mean(label, names)}')
    return names.index(label)
