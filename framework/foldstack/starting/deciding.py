"""What a first recipe does with the blend's predictions, which depends on the metric."""

from foldstack.recipe.schema import Recipe

# The likeliest class is the best answer only under accuracy.
CUT_METRICS = ("f1", "macro_f1", "mcc", "balanced_accuracy", "qwk")
CLASS_STEPS = {"binary": "threshold", "multiclass": "balance"}


def postprocessing(recipe: Recipe) -> tuple[str, object] | None:
    """A step, with the reason for it."""
    labels = "The metric scores labels, so where to cut between them is fitted too."
    if recipe.task == "regression":
        return (labels, "cut_points") if recipe.metric.submits == "labels" else None
    if recipe.metric.name in CUT_METRICS:
        return labels, CLASS_STEPS[recipe.task]
    if recipe.metric.name == "log_loss":
        reason = "A mean of probabilities can be too timid. If it clearly is, this corrects it."
        return reason, {"use": "calibrate", "method": "auto"}
    return None
