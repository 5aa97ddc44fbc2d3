"""Every built-in keeps the contract, and each way of breaking it is caught."""

import threading

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from foldstack import api
from foldstack.testing import ContractError, check_component
from foldstack_plugins.encoders import TargetMean
from foldstack_plugins.metrics import Mae
from foldstack_plugins.models import Estimator
from foldstack_plugins.steps import ToNumber
from kit.built_in import REGISTRY, configured

MEMORY = {}


class Regressor(Estimator):
    """A class serves either regression or classes."""

    name = "regressor"
    tasks = ("regression",)


class Classifier(Estimator):
    name = "classifier"
    tasks = api.CLASS_TASKS


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("key", REGISTRY.classes, ids="-".join)
def test_every_built_in_passes(key):
    found = REGISTRY.classes[key]
    for each in (Regressor, Classifier) if found is Estimator else [found]:
        check_component(configured(each))


def test_an_author_can_bring_rows():
    rows = pd.DataFrame({"rate": [f"{n}.5%" for n in range(80)]}, index=range(100, 180))
    check_component(ToNumber(columns="rate"), rows)
    with pytest.raises(ContractError, match='There is no column "rate"'):
        check_component(ToNumber(columns="rate"))
    with pytest.raises(ValueError, match="60 rows or more"):
        check_component(ToNumber(columns="rate"), rows[:5])
    with pytest.raises(TypeError, match="Give an instance"):
        check_component(ToNumber)


class Means(api.SupervisedEncoder):
    name = "means"
    columns: api.Columns = ["shop"]  # noqa: RUF012

    def fit(self, rows, target, seed):
        return pd.Series(target.values).groupby(rows.shop.to_numpy()).mean().to_dict()

    def transform(self, state, rows):
        return {"mean": [state.get(shop, np.nan) for shop in rows.shop]}


class Scaled(api.Step):
    name = "scaled"

    def transform(self, state, rows):
        return {"double": rows.price * 2}


class Logistic(api.Model):
    name = "plain_logistic"
    tasks = ("binary",)

    def fit(self, train, context):
        return LogisticRegression().fit(train.X, train.y, train.weights)


class First(api.MetaLearner):
    name = "first"

    def fit(self, predictions, target, context):
        return None

    def predict(self, state, predictions):
        return predictions[0]


class Unchanged(api.PostProcessor):
    name = "unchanged"

    def apply(self, state, predicted):
        return predicted


class Doubled(api.TargetTransform):
    name = "doubled"

    def forward(self, values):
        return values * 2

    def inverse(self, values):
        return values / 2


class Halves(api.Splitter):
    name = "halves"

    def split(self, rows, target, seed):
        return [[tuple(np.array_split(np.arange(len(rows)), 2))]]


SOUND = [Means, Scaled, Logistic, First, Unchanged, Doubled, Halves]


@pytest.mark.parametrize("sound", SOUND)
def test_the_sound_components_pass(sound):
    check_component(sound())


def remembers_latest(self, rows, target, seed):
    MEMORY.update(Means.fit(self, rows, target, seed))
    return dict(MEMORY)


def remembers_first(self, rows, target, seed):
    for level, mean in Means.fit(self, rows, target, seed).items():
        MEMORY.setdefault(level, mean)
    return dict(MEMORY)


def overwrites(self, state, rows):
    rows["price"] = 0.0
    return {}


def by_city(self, state, rows):
    seen = {"Lima": 0, "Oslo": 1, "Pune": 2, "Rome": 3}
    return {"code": [-1 if pd.isna(city) else seen[city] for city in rows.city]}


def gives(function):
    return lambda self, state, rows: {"made": function(rows)}


def with_classes(order):
    return lambda self, fitted, X: fitted.predict_proba(X)[:, order]


COUNTING = {
    "fit": lambda self, rows, seed: len(rows),
    "transform": lambda self, count, rows: {"share": rows.price / count},
}
FAULTS = [
    (Means, {"fit": remembers_latest}, "does not leak: A fold's features changed"),
    (Means, {"fit": remembers_first}, "does not leak: New targets changed nothing"),
    (Scaled, {"transform": overwrites}, "changed what it was given"),
    (Scaled, {"transform": by_city}, "unseen levels"),
    (Scaled, {"transform": gives(lambda rows: rows.price[:5])}, "expected 121 values"),
    (Scaled, {"transform": gives(lambda rows: rows.price - rows.price.mean())}, "each row by"),
    (Scaled, {"transform": gives(lambda rows: rows.city.cat.codes)}, "each row by itself"),
    (Scaled, {"transform": gives(lambda rows: np.random.rand(len(rows)))}, "deterministic"),
    (Scaled, {"transform": lambda self, _, rows: pd.get_dummies(rows.city)}, "each row by"),
    (Scaled, {"fit": lambda self, rows, seed: threading.Lock()}, "pickles"),
    (Scaled, {"name": "one_hot"}, "Two plugins add"),
    (Logistic, {"predict": lambda self, fitted, X: fitted.predict_proba(X)[:, ::-1]}, "in order"),
    (Logistic, {"predict": lambda self, fitted, X: fitted.decision_function(X)}, "outside 0 to 1"),
    (Logistic, {"space": {"C": {"low": 2, "high": 1}}}, "low <= high"),
    (First, {"predict": lambda self, state, given: given[0, :, 0]}, "shape"),
    (First, {"predict": lambda self, state, given: given[0] / given.max()}, "each row by itself"),
    (First, {"weights": lambda self, state: np.ones(7)}, "one finite weight"),
    (Logistic, {"tasks": ("multiclass",), "predict": with_classes([1, 0, 2])}, "in order"),
    (Logistic, {"tasks": ("multiclass",), "predict": with_classes([2, 1, 0])}, "in order"),
    (Scaled, {"learns": "nothing", **COUNTING}, "as `learns` says"),
    (
        First,
        {"rises_with_inputs": True, "predict": lambda self, _, p: 3 * p[0] - 2 * p[1]},
        "falls",
    ),
    (Unchanged, {"check": lambda self: None}, "TypeError"),
    (Unchanged, {"decides": True}, "gives labels"),
    (Mae, {"greater_is_better": True}, "greater_is_better"),
    (Mae, {"squared_error": True}, "only on squared errors"),
    (Mae, {"score": lambda self, t, given: np.abs(t.matrix - given).mean()}, "target.weights"),
    (Doubled, {"inverse": lambda self, values: values}, "undone by"),
    (Halves, {"group_column": lambda self: "city"}, "both sides"),
    (Halves, {"time_column": lambda self: "day"}, "not earlier"),
    (Halves, {"split": lambda self, *_: [[(np.arange(9), np.arange(8, 20))]]}, "both sides"),
]


@pytest.mark.parametrize(("sound", "changes", "message"), FAULTS)
def test_a_fault_is_named(sound, changes, message):
    MEMORY.clear()
    faulty = type("Faulty", (sound,), {"__module__": __name__, "name": "faulty", **changes})
    with pytest.raises(ContractError, match=message):
        check_component(faulty())


@pytest.mark.parametrize("step", [Means, TargetMean])
def test_the_in_sample_scheme_fails(step):
    with pytest.raises(ContractError, match=r"does not leak: .* its own target"):
        check_component(step(columns=["shop"], scheme="in_sample_leaky"))


def test_a_transform_for_shares_is_checked_on_shares():
    class Logit(api.TargetTransform):
        name = "logit"
        slip: float = 0

        def forward(self, values):
            return logit(values)

        def inverse(self, values):
            return expit(values + self.slip)

    check_component(Logit())
    with pytest.raises(ContractError, match="is undone by `inverse`"):
        check_component(Logit(slip=0.1))
