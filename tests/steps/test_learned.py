import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.decomposition import FastICA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import KBinsDiscretizer, power_transform

from foldstack.api import InputError, Target
from foldstack_plugins.steps.predicting import ForestPrediction
from steps.direct import NAN, listed, regression, replaced, run, table

RANDOM = np.random.default_rng(0)
TRAIN, TEST = (table({name: RANDOM.exponential(size=n) for name in "abc"}) for n in (201, 20))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("strategy", ["quantile", "uniform"])
def test_bins_agree_with_scikit_learn(strategy):
    made = run("bins", TRAIN, TEST, columns=list("abc"), count=4, strategy=strategy)
    oracle = KBinsDiscretizer(n_bins=4, encode="ordinal", strategy=strategy).fit(TRAIN)
    np.testing.assert_array_equal(made, oracle.transform(TEST))


def test_bound_pulls_in_only_what_lies_beyond_the_margin():
    train, test = pd.DataFrame({"x": [10, 30]}), pd.DataFrame({"x": [-999, 6, 20, 1e9, None]})
    assert listed(run("bound", train, test, columns="x").x) == [5, 6, 20, 35, None]
    assert listed(run("bound", train, test, columns="x", margin=0).x) == [10, 10, 20, 30, None]
    with_strays = pd.DataFrame({"x": [-500, 800, *[10, 30] * 100]})
    assert listed(run("bound", with_strays, test, columns="x", strays=5).x) == [5, 6, 20, 35, None]
    rare_flag = pd.DataFrame({"x": [1, *[0] * 200]})
    assert list(run("bound", rare_flag, columns="x", strays=5).x) == list(rare_flag.x)


def test_bins_with_edges_ties_and_blanks():
    rows = table(x=[0] * 20 + [1, 5, NAN])
    assert listed(run("bins", rows, columns="x", edges=[1, 3]).x)[-4:] == [0, 1, 2, None]
    assert listed(run("bins", rows, columns="x", count=4).x)[-4:] == [0, 1, 1, None]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("standard", (np.array([1, 3]) - 3.2) / np.std([0, 1, 2, 3, 10])),
        ("minmax", [0.1, 0.3]),
        ("robust", [-0.5, 0.5]),
        ("quantile", [0.25, 0.75]),
        ("normal", norm.ppf([0.25, 0.75])),
    ],
)
def test_scale(method, expected):
    train, test = table(x=[0, 1, 2, 3, 10, NAN]), table(x=[1, 3, NAN])
    made = run("scale", train, test, columns="x", method=method)
    np.testing.assert_allclose(made.x, [*expected, NAN], atol=1e-9)


@pytest.mark.parametrize("kind", ["lognormal", "normal", "exponential"])
def test_the_power_from_quantiles_does_what_that_from_all_rows_does(kind):
    train = table(x=getattr(np.random.default_rng(0), kind)(size=5000))
    made = run("scale", train, train, columns="x", method="power").x
    np.testing.assert_allclose(made, power_transform(train[["x"]].astype(float))[:, 0], atol=0.05)


def test_pca_agrees_with_an_svd():
    standard = (TRAIN - TRAIN.mean()) / TRAIN.std(ddof=0)
    axes = np.linalg.svd(standard)[2][:2]
    test = TEST.assign(a=TEST.a.where(TEST.index > 3))
    expected = ((test - TRAIN.mean()) / TRAIN.std(ddof=0)).fillna(0) @ axes.T
    np.testing.assert_allclose(abs(run("pca", TRAIN, test, columns=list("abc"))), abs(expected))


def test_clusters():
    train = table(x=[0, 2, 100, 102, NAN], y=[0, 0, 50, 50, 1])
    test = table(x=[1, 90, 1, NAN], y=[3, 50, -4, 0])
    made = run("clusters", train, test, columns=["x", "y"], count=2, distances=True)
    near, far, near_again, blank = listed(made.cluster)
    assert near == near_again != far
    assert blank is None
    assert listed(made[f"cluster_{near}_distance"])[::2] == [3, 4]


def test_tfidf_agrees_with_an_svd():
    train = ["red big car", "red red bus", "red big car", "small blue bus", "blue sky", None]
    test = ["big blue bus", "unheard", None]
    made = run("tfidf", table(t=train), table(t=test), columns="t", components=2)
    weigher = TfidfVectorizer()
    axes = np.linalg.svd(weigher.fit_transform([x or "" for x in train]).toarray())[2][:2]
    expected = weigher.transform([x or "" for x in test]) @ axes.T
    np.testing.assert_allclose(abs(made), abs(expected), atol=1e-6)
    with pytest.raises(InputError, match="no words"):
        run("tfidf", table(t=["a", "b"]), columns="t")
    assert run("tfidf", table(t=["a", "b"]), columns="t", analyzer="char").shape == (2, 2)


def transformer(name, train=TRAIN, test=None, **params):
    fields = {"class": name, "params": params, "columns": list(train)}
    return run("transformer", train, test, **fields)


def test_transformer_is_seeded_and_fitted_on_the_training_rows():
    made = transformer("sklearn.decomposition.FastICA", TRAIN, TEST, n_components=2)
    assert list(made) == ["fastica_0", "fastica_1"]
    np.testing.assert_allclose(made, FastICA(2, random_state=0).fit(TRAIN).transform(TEST))


def test_transformer_takes_text_and_sparse_output():
    rows = table(t=["red bus", None, "red"])
    made = transformer("sklearn.feature_extraction.text.CountVectorizer", rows, ngram_range=[1, 2])
    assert made["countvectorizer_red bus"].tolist() == [1, 0, 0]
    assert transformer("sklearn.preprocessing.OneHotEncoder", rows).sum().tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("sklearn.preprocessing.TargetEncoder", {}, "never given the target"),
        ("sklearn.feature_selection.SelectKBest", {"k": 1}, "never given the target"),
        ("sklearn.linear_model.Ridge", {}, "transform"),
        ("collections.Counter", {}, "scikit-learn"),
        ("sklearn.decomposition.PCA", {"n_component": 1}, 'Did you mean "n_components"'),
        ("sklearn.decomposition.PCA", {"n_components": -1}, "n_components"),
        ("sklearn.preprocessing.PolynomialFeatures", {"degree": 500}, "the limit is"),
        ("sklearn.feature_extraction.text.CountVectorizer", {"input": "filename"}, "reaches files"),
        ("sklearn.feature_extraction.text.CountVectorizer", {}, "one text column"),
    ],
)
def test_transformer_mistakes(name, params, message):
    with pytest.raises(InputError, match=message):
        transformer(name, **params)


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c", "absent")])
def test_forest_prediction_gives_the_shares_of_a_forest_of_classes(classes):
    rows = pd.DataFrame({"x": np.arange(90.0)})
    codes = np.arange(90) // 30 % min(3, len(classes))
    target = Target(1.0 * codes, "binary" if len(classes) == 2 else "multiclass", classes)
    step = ForestPrediction(columns=["x"], trees=7)
    state, new = step.fit(rows, target, 0), pd.DataFrame({"x": [-5, 45.5, 200]})
    made = pd.DataFrame(step.transform(state, new))
    if len(classes) == 2:
        assert made.to_dict("list") == {"forest_prediction": [0, 1, 0]}
    else:
        assert list(made) == [f"forest_prediction_{label}" for label in classes]
        assert made.to_numpy().tolist() == np.eye(3, 4).tolist()


@pytest.mark.parametrize("method", ["forest", "f_test"])
@pytest.mark.parametrize("classes", [(), ("no", "yes")])
def test_select_keeps_the_informative_columns(method, classes):
    rows = TRAIN.assign(k=table(k=list("xyz") * 67).k, constant=1, blank=NAN)
    y = np.minimum(rows.b, 2) + (rows.k == "y")
    target = Target((y > 1.2).to_numpy(float), "binary", classes) if classes else regression(y)
    for top in (2, 0.3):
        gone = replaced("select", rows, target, columns=list(rows), top=top, method=method)
        assert set(rows) - set(gone) == {"b", "k"}


@pytest.mark.parametrize("weights", [None, RANDOM.uniform(0.5, 2, 200)])
def test_text_prediction_is_a_ridge_regression_on_tfidf(weights):
    words = np.random.default_rng(1).choice(["good", "Bad", "so", "!", "very", "é"], (220, 4))
    texts = [" ".join(row) for row in words]
    y = (words == "good").sum(axis=1)[:200] - 2.0 * (words == "Bad").sum(axis=1)[:200]
    tfidf = TfidfVectorizer(
        token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True
    ).fit(texts[:200])
    ridge = Ridge(1.5).fit(tfidf.transform(texts[:200]).toarray(), y, weights)
    train, test = table(t=texts[:200]), table(t=[*texts[200:], "unseen", None])
    made = run("text_prediction", train, test, regression(y, weights=weights), columns="t")
    expected = ridge.predict(tfidf.transform([*texts[200:], "", ""]))
    assert list(made.t_prediction) == pytest.approx(list(expected), abs=0.02)
