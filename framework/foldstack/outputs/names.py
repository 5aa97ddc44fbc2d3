"""What the files of a run, and the columns in them, are called."""

from foldstack.api.target import Target

SUBMISSION = "submission.csv"
OUT_OF_FOLD = "oof.parquet"
RESULTS = "results.json"
REPORT = "report.html"
TUNED_RECIPE = "tuned_recipe.yaml"
ROWS = "oof_rows.parquet"
SPLITS = "oof_splits.parquet"
TEST = "test_predictions.parquet"
HOLDOUT = "holdout_predictions.parquet"
KEPT_MODELS = "kept_models"
FILES = (OUT_OF_FOLD, ROWS, SPLITS, TEST, HOLDOUT, TUNED_RECIPE, REPORT, SUBMISSION, RESULTS)

COPY = "nth_copy"
RESERVED_COLUMNS = ("row", "fold", "stack", "id", "scenario")
DECIDED = "decided"
"""In ROWS: the stack, where post-processing turns it into labels."""


def column_names(model: str, target: Target) -> list[str]:
    return [f"{model}:{label}" for label in target.classes] if target.outputs > 1 else [model]
