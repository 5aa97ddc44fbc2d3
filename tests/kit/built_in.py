"""Every registered component, with the fields that it needs on the example rows."""

from foldstack.registry import Registry

REGISTRY = Registry()
NUMBERS = {"columns": ["price", "rooms"]}
FEW_TREES = {"params": {"n_estimators": 5}}
IMPATIENT = {"params": {"early_stopping_rounds": 2}}
FIELDS = {
    **dict.fromkeys(["pairwise", "row_stats", "bins", "bound", "digits", "scale", "pca"], NUMBERS),
    **dict.fromkeys(["random_forest", "extra_trees", "gradient_boosting", "adaboost"], FEW_TREES),
    **dict.fromkeys(["lightgbm", "xgboost", "catboost"], IMPATIENT),
    "group_kfold": {"group": "shop"},
    "stratified_group_kfold": {"group": "city", "folds": 3},
    "clusters": {**NUMBERS, "count": 3, "distances": True},
    "date_parts": {"parts": "all"},
    "split_text": {"columns": "note", "separator": " "},
    "tfidf": {"columns": "note"},
    "text_prediction": {"columns": "note"},
    "forest_prediction": {"columns": ["city", "shop", "rooms"], "trees": 3},
    "formula": {"define": {"a": "price / rooms", "b": "part(note, ' ', 1)"}},
    "group_stats": {**NUMBERS, "by": "city", "compare": "ratio"},
    "peer_stats": {**NUMBERS, "by": "city", "compare": "ratio"},
    "outcome_stats": {"columns": ["target", "margin"], "by": "city", "aggregates": ["mean", "max"]},
    "lag": {**NUMBERS, "time": "day", "by": "city"},
    "rolling": {**NUMBERS, "time": "day", "spans": 7},
    "last_value": {"by": "city", "time": "day"},
    "target_factors": {"by": ["city", "rooms"]},
    "target_near": {"by": "city", "time": "day"},
    "select": {"method": "f_test"},
    "transformer": {**NUMBERS, "class": "sklearn.preprocessing.StandardScaler"},
    "mlp": {"params": {"max_iter": 30, "hidden_layer_sizes": [8], "learning_rate_init": 0.03}},
    "regressor": {"class": "sklearn.linear_model.Lasso"},
    "classifier": {"class": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"},
    "weights": {"models": {"first": 2, "third": 1}},
    "time_series": {"time": "day"},
    "given": {"column": "rooms"},
}


def configured(found, **changes):
    """A step that is not listed above gets a text with blanks, a rare text and a number."""
    keys = {"columns": ["city", "shop", "rooms"]} if "columns" in found.model_fields else {}
    return found.model_validate(FIELDS.get(found.name, keys) | changes)
