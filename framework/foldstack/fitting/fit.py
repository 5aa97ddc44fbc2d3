"""Descriptions of fits and of predictions. Each has a content key, and holds no data itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

from foldstack.api.component import Array
from foldstack.api.model import Device, Model
from foldstack.api.tree_limit import CUTS
from foldstack.features.tasks import FoldFeatures
from foldstack.recipe.schema import PseudoLabels
from foldstack.scoring.scale import Scale
from foldstack.store.entries import Store
from foldstack.store.keys import component_parts, derived_key, key_of

VALID = "valid"
TRAIN = "train"
INPUTS = "inputs"


@dataclass(frozen=True)
class Teaching:
    """Test rows to add to a fit: the keys of their chunks, and of their predicted labels."""

    settings: PseudoLabels
    chunks: tuple[str, ...]
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Fit:
    """One model on one fold."""

    name: str
    """Of its model in the recipe. It has no part in the key."""
    features: FoldFeatures
    model: Model
    scale: Scale
    seed: int
    device: Device
    base: Member | None
    teaching: Teaching | None
    causes: dict[str, str]
    """The key's parts, by which a dry run explains what has changed."""
    key: str
    most_trees: int | None = None
    """Where early stopping ends at the latest. Up to there, it is the same as the whole fit."""

    @classmethod
    def of(
        cls,
        name: str,
        features: FoldFeatures,
        model: Model,
        scale: Scale,
        seed: int,
        device: Device,
        base: Member | None = None,
        teaching: Teaching | None = None,
    ) -> Self:
        parts = {
            **component_parts(model),
            INPUTS: features.key,
            "target transform": scale,
            "seed or device": (seed, device),
            "starting point": (base and Order(base, TRAIN).key, teaching),
        }
        causes = {cause: key_of(part) for cause, part in parts.items()}
        key = derived_key(*causes.values())
        return cls(name, features, model, scale, seed, device, base, teaching, causes, key)

    def stored_as(self, counts: Iterable[int | None], store: Store) -> Self | None:
        """This fit, cut at the first of the counts at which the store has it."""
        return next((form for form in map(self.cut_at, counts) if store.has(form.key)), None)

    def covering(self, store: Store) -> Self | None:
        """This fit if it is stored, or else a kept model that starts with all of its trees."""
        longer = [count for count in CUTS if self.most_trees and count > self.most_trees]
        kept = (n for n in (*longer, None) if store.has(self.cut_at(n).model_key))
        return self if store.has(self.key) else self.stored_as(kept, store)

    def cut_at(self, trees: int | None) -> Self:
        key = derived_key(*self.causes.values(), *([trees] if trees else []))
        return replace(self, key=key, most_trees=trees)

    @property
    def label(self) -> str:
        return f'model "{self.name}", {self.features.fold.label}'

    @property
    def model_key(self) -> str:
        return derived_key(self.key, "model")


@dataclass(frozen=True)
class Member:
    """A fit as it predicts: with all of its trees, or with the first few."""

    fit: Fit
    trees: int | None = None


@dataclass(frozen=True)
class Order:
    """A member's predictions for some rows."""

    member: Member
    rows: str
    """VALID, TRAIN, or the key of a chunk of shared features."""
    limit: int | None = None
    """For TRAIN: predict only so many evenly spaced rows, and leave NaN for the others."""
    base_order: Order | None = None
    """For a chunk: the base model's predictions for it."""

    @property
    def start(self) -> Order | None:
        """The predictions that this one improves on."""
        base = self.member.fit.base
        return self.base_order or (Order(base, self.rows) if base else None)

    @property
    def key(self) -> str:
        start = self.base_order.key if self.base_order else None
        return derived_key(self.member.fit.key, self.member.trees, self.rows, self.limit, start)


@dataclass(frozen=True)
class FitRecord:
    """What is known of a fit even when its model is not kept."""

    seconds: float
    curve: Array | None
    importance: dict[str, float]
    warnings: list[str] = field(default_factory=list)
