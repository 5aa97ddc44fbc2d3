"""Shows what a target statistic does to a model when each row's own answer is part of it.

    python examples/leakage.py [PLOT.html]

`x_s` has 10 levels that move the target, and `x_n` has 100 that do not. Both are impact-coded and
given to a linear model. In-sample the noise looks like signal, and smoothing is no cure.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from foldstack import StepTransformer

ROWS = 500
SEEDS = 50
ENCODINGS = {
    "in-sample": {"scheme": "in_sample_leaky", "smoothing": 0},
    "in-sample, smoothing 1": {"scheme": "in_sample_leaky", "smoothing": 1},
    "in-sample, smoothing 100": {"scheme": "in_sample_leaky", "smoothing": 100},
    "cross-fitted": {"scheme": "cross_fitted", "smoothing": 0},
}


def draw(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(seed)
    effects = random.uniform(-2, 2, 10)
    keys = pd.DataFrame({"x_s": random.integers(10, size=ROWS)})
    keys["x_n"] = random.integers(100, size=ROWS)
    return keys, (effects - effects.mean())[keys.x_s] + random.normal(size=ROWS)


def trial(seed: int, encoding: dict[str, object]) -> dict[str, float]:
    """Least squares on the first half of the rows, tested on the second."""
    keys, y = draw(seed)
    train, test = slice(ROWS // 2), slice(ROWS // 2, None)
    step = {"use": "target_mean", "columns": ["x_s", "x_n"], "center": True, **encoding}
    encoder = StepTransformer(step)
    coded = encoder.fit_transform(keys[train], y[train]), encoder.transform(keys[test])
    X, X_test = (np.column_stack([each, np.ones(len(each))]) for each in coded)
    weights, [squares], *_ = np.linalg.lstsq(X, y[train], rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(X.T @ X)) * squares / (len(X) - X.shape[1]))
    return {
        "|t| of x_n": abs(weights[1] / errors[1]),
        "training R2": 1 - squares / len(X) / y[train].var(),
        "test R2": 1 - np.mean((y[test] - X_test @ weights) ** 2) / y[test].var(),
    }


def trials() -> pd.DataFrame:
    """One row for each encoding and seed."""
    results = {
        (name, seed): trial(seed, encoding)
        for name, encoding in ENCODINGS.items()
        for seed in range(SEEDS)
    }
    return pd.DataFrame(results).T.rename_axis(["encoding", "seed"])


def plot(results: pd.DataFrame) -> go.Figure:
    figure = make_subplots(cols=results.shape[1], shared_yaxes=True, subplot_titles=list(results))
    for place, (name, values) in enumerate(results.items(), start=1):
        encodings = results.index.get_level_values("encoding")
        box = go.Box(x=values, y=encodings, name=name, orientation="h", boxpoints="all", pointpos=0)
        figure.add_trace(box, row=1, col=place)
    title = f"A column of pure noise, x_n, under each encoding ({SEEDS} random tables)"
    figure.update_yaxes(autorange="reversed")
    return figure.update_layout(title=title, showlegend=False, template="plotly_white")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plot", nargs="?", type=Path, default=Path("leakage.html"))
    path = parser.parse_args().plot
    results = trials()
    summary = {"|t| of x_n": "median", "training R2": "mean", "test R2": "mean"}
    print(f"The median |t| and the mean R2 over {SEEDS} seeds:")
    print(results.groupby("encoding", sort=False).agg(summary).round(3).to_string())
    plot(results).write_html(path)
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
