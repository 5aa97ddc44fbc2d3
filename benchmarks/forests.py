"""An unpruned forest on a wide table, beside scikit-learn's own: forests.py"""

import numpy as np
from measuring import seconds

from foldstack.api import FitContext, Sample
from foldstack_plugins.models import ExtraTrees

TREES, ROWS, NEW_ROWS, COLUMNS = 20, 30_000, 1_000_000, 120


def table(rows: int, seed: int) -> np.ndarray:
    """Skewed numbers and rare flags, as competitions have them."""
    random = np.random.default_rng(seed)
    numbers = random.lognormal(size=(rows, COLUMNS // 3))
    flags = random.random((rows, COLUMNS - COLUMNS // 3)) < 0.03
    return np.hstack([numbers, flags], dtype=np.float32)


if __name__ == "__main__":
    X, new = table(ROWS, 0), table(NEW_ROWS, 1)
    y = np.log(X[:, 0] * X[:, 1]) + np.random.default_rng(2).normal(size=ROWS)
    model, context, grown = ExtraTrees(params={"n_estimators": TREES}), FitContext("regression"), []
    theirs = model.build(context)
    ours = seconds(lambda: grown.append(model.fit(Sample(X, y), context)))
    print(f"Fit: {ours:.1f} s against {seconds(lambda: theirs.fit(X, y)):.1f} s")
    for label in ("First prediction, with compiling", "Next prediction"):
        ours = seconds(lambda: model.predict(grown[0], new))
        print(f"{label}: {ours:.2f} s against {seconds(lambda: theirs.predict(new)):.2f} s")
