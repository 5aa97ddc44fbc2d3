"""How the stack weighs the models, and how alike their errors are."""

import numpy as np
import pandas as pd

from foldstack.report import curves, plots
from foldstack.report.data import ReportData
from foldstack.report.parts import Section, largest_first
from foldstack.stacking.stack import STACK

WEIGHTS = 30
MODELS = 20
ROWS = 10_000


def blend(data: ReportData) -> Section:
    section = Section("Blend", "A stack gains most from good models that err on different rows.")
    if weights := largest_first((data.results.get("meta") or {}).get("weights") or {}):
        shown = section.first(WEIGHTS, weights, "weights, the largest ones")
        explanation = "How much each model counts. Models without weight are left out."
        section.parts.append(plots.bars("Weights", explanation, shown, ".3f"))
    scored = np.flatnonzero(~np.isnan(data.out_of_fold.columns[STACK][:, 0]))
    names = [name for name, _ in data.models]
    if len(names) > 1 and len(scored) > 1:
        best = section.first(MODELS, names, "models' errors, those of the best")
        rows = curves.some_of(scored, ROWS)
        if len(rows) < len(scored):
            section.remarks.append(f"Errors are compared on {ROWS:,} of {len(scored):,} rows.")
        errors = {
            name: curves.errors(data.target, data.out_of_fold.columns[name], rows) for name in best
        }
        section.parts.append(
            plots.heatmap(
                "How alike the errors are",
                "Correlation of out-of-fold errors. At 1, two models make the same mistakes.",
                best,
                pd.DataFrame(errors).corr().to_numpy(),
                texttemplate="%{z:.3f}" if len(best) <= MODELS // 2 else "",
                hovertemplate="%{y} and %{x}: %{z:.4f}<extra></extra>",
            )
        )
    return section
