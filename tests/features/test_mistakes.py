"""A wrong column, key or type is refused with its line, before any training."""

import pandas as pd
import pytest

from support import cli, competition, save

# The line with the arrow is the one that the message must name.
RECIPE = """\
task: regression
target: y
metric: rmse
id: id
data:
  train: train.csv
  test: test.csv
{data}
features:
  - {{use: target_mean, columns: user, keep: true}}
{features}
feature_sets:
  more:
    - {{use: count, columns: city}}
{more}
models:
  first: {{use: ridge, features: more}}
  second:
    use: ridge
{model}
"""
JOIN = "join:\n  - file: orders.csv\n    "
BY_USER = JOIN + "on: user\n    "
MISTAKES = [
    ("data", JOIN + "on: usr #<", 'no column "usr". Did you mean "user"?'),
    ("data", JOIN + "on: {usr: user} #<", 'training table has no column "usr"'),
    ("data", JOIN + "on: {day: user} #<", 'Our "day" is date'),
    ("data", JOIN + "on: user #<", "several rows for user = 1"),
    ("data", JOIN + "on: {y: user} #<", "target cannot be a key"),
    (
        "data",
        JOIN + "on: {city: shop} #<\n    aggregate: {sum: paid}",
        "No training row has a match",
    ),
    ("data", BY_USER + "aggregate: {mean: shop} #<", '"shop" is text'),
    ("data", BY_USER + "aggregate: {mean: payed} #<", 'Did you mean "paid"?'),
    ("data", BY_USER + "aggregate: {meen: paid} #<", 'Did you mean "mean"?'),
    ("data", BY_USER + "aggregate: {mean: y} #<", 'A join cannot read "y"'),
    ("data", BY_USER + "derive: {z: y * 2} #<", 'A join cannot read "y"'),
    ("data", BY_USER + "where: y > 0 #<", 'A join cannot read "y"'),
    ("data", BY_USER + "columns: shop #<\n    aggregate: {sum: paid}", "names the columns already"),
    ("data", BY_USER + "where: payed > 0 #<", 'Did you mean "paid"?'),
    ("data", "outcomes: b\n" + JOIN + "on: {b: rate} #<\n    aggregate: {sum: paid}", "an outcome"),
    ("data", "join:\n  - {file: train.csv, on: id, prefix: x} #<", "training table itself"),
    ("data", "weight: city #<", "weights are numbers"),
    ("data", "weight: a #<", "a weight of 0 or more"),
    ("data", "weight: y #<", '"y"'),
    ("data", "extra: test.csv #<", 'no column "y"'),
    ("data", "outcomes: [c1ty] #<", 'Did you mean "city"?'),
    ("data", "mirror: {winner: w*, loser: l*} #<", "cannot be turned round"),
    ("data", "derive:\n  z: y + 1 #<", "cannot read the target"),
    ("data", "derive:\n  z: ctiy + 'x' #<", 'Did you mean "city"?'),
    ("data", "derive:\n  a: abs(a) #<", "Give the result a new name"),
    ("features", "- {use: scale, columns: city} #<", '"city" is text'),
    ("features", "- {use: drop, columns: ctiy} #<", 'Did you mean "city"?'),
    ("features", "- {use: count, columns: z*} #<", "No column matches"),
    ("features", "- use: formula\n  define:\n    c: a\n    d: y - a #<", '"y" is the target'),
    ("features", "- {use: group_stats, columns: y, by: city} #<", '"y" is the target'),
    ("features", "- {use: lag, columns: y, time: day} #<", '"y" is the target'),
    ("features", "- {use: count, columns: late} #<", "not in the test rows"),
    ("features", "- {use: target_mean, columns: user_target_mean} #<", "made from the target"),
    ("features", "- {use: group_stats, columns: user_target_mean, by: user} #<", "made from the"),
    ("features", "- {use: rolling, columns: user_target_mean, time: day} #<", "made from the"),
    ("features", "- {use: weight_of_evidence, columns: city} #<", "the task is regression"),
    ("features", "- {use: outcome_stats, columns: numeric, by: city} #<", "Name the outcomes"),
    ("features", "- {use: outcome_stats, columns: lat, by: city} #<", 'Did you mean "late"?'),
    ("features", "- {use: outcome_stats, columns: late, by: late} #<", "is an outcome"),
    (
        "features",
        "- use: outcome_stats\n  columns: late\n  by: city\n  join:\n    own_: user #<",
        "does not line up",
    ),
    ("more", "- {use: one_hot, columns: city} #<", 'no column "city"'),
    ("model", "features: mor #<", 'Did you mean "more"?'),
    ("model", "boost_from: frist #<", 'Did you mean "first"?'),
    ("model", "target_transform: log #<", "not defined for the target"),
    ("model", "step_settings: {target_mean.smothing: 1} #<", 'Did you mean "smoothing"?'),
    ("model", "step_settings: {target_mean.columns: usr} #<", 'Did you mean "user"?'),
]


@pytest.mark.parametrize(("part", "written", "message"), MISTAKES)
def test_a_mistake_is_refused_at_its_line(tmp_path, part, written, message):
    files = competition()
    files["train.csv"] = files["train.csv"].assign(late=range(120))
    orders = {"user": [1, 1, 2], "paid": [3, 4, 5], "shop": list("pqr"), "y": [1, 2, 3]}
    files["orders.csv"] = pd.DataFrame(orders).assign(rate=files["train.csv"].b)
    indent = " " * (2 if part in ("data", "features") else 4)
    parts = dict.fromkeys(["data", "features", "more", "model"], "")
    text = RECIPE.format(**parts | {part: indent + written.replace("\n", "\n" + indent)})
    answer = cli("run", save(tmp_path, files, text), "--jobs", 1)
    line = text[: text.index("#<")].count("\n") + 1
    assert answer.status == 2, answer.err
    [said] = [each for each in answer.err.splitlines() if message in each] or [answer.err]
    assert message in said and f"recipe.yaml:{line}:" in said, answer.err
    assert "fitted" not in answer.out + answer.err
