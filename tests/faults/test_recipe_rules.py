"""The rules of recipes, data and submissions that the other tests take for granted."""

from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faults.cases import out_of_fold, quick, refusal, submitted, written
from foldstack.api import InputError, Model
from foldstack.recipe.source import RecipeSource, to_yaml
from support import cli, competition, run, save

PARCELS = """\
task: regression
target: y
metric: mae
id: parcelid
data:
  train: train.csv
  join:
    - {file: parcels.csv, on: parcelid}
  fit_where: y < 1e3
features:
  - {use: date_parts, columns: [sold], parts: [month]}
  - {use: formula, define: {double: "`floor area` * 2"}}
  - {use: drop, columns: ["floor*"]}
models:
  line: {use: ridge, params: {alpha: 1e-9}}
submission:
  sample: sample.csv
  decimals: 2
  columns:
    201610: {sold: 2016-10-01}
    201611: {sold: 2016-11-01}
"""


def test_the_samples_ids_are_predicted_once_per_column():
    parcels = pd.DataFrame({"ParcelID": np.arange(50), "floor area": np.arange(50) * 0.5})
    month = np.arange(40) % 9 + 1
    train = pd.DataFrame({"parcelid": range(40), "sold": [f"2016-0{n}-15" for n in month]})
    train["y"] = np.where(train.index == 5, 1e6, train["parcelid"] + month / 4)
    sample = "ParcelId,201611,201610\n47,0,0\n3,0,0\n"
    submitted({"parcels.csv": parcels, "train.csv": train, "sample.csv": sample}, PARCELS)
    expected = "ParcelId,201611,201610\n47,49.75,49.5\n3,5.75,5.5\n"
    assert Path("out/submission.csv").read_text() == expected
    # The outlier taught nothing, but is predicted.
    assert out_of_fold()["line"][5] == pytest.approx(5 + 6 / 4)


def test_an_id_is_no_feature_but_a_date_id_feeds_steps():
    hours = pd.DataFrame({"when": pd.date_range("2020-01-01", periods=100, freq="h")})
    train = hours[:96].assign(y=hours["when"].dt.hour, noise=1)
    tables = {"train.csv": train, "test.csv": hours[96:].assign(noise=1)}
    values = quick(id="when", submission={"decimals": 0})
    values["models"] = {"line": {"use": "ridge", "params": {"alpha": 1e-9}}}
    assert submitted(tables, values)[0]["y"].nunique() == 1
    values["features"] = [{"use": "date_parts", "columns": "date", "parts": ["hour"]}]
    found, _ = submitted(tables, values)
    assert found["y"].tolist() == ["0", "1", "2", "3"]
    assert found["when"][1] == "2020-01-05 01:00:00"


def test_duplicates_are_dropped_and_rows_keep_their_positions():
    tables = competition()
    expected, _ = submitted(tables, quick())
    tables["train.csv"] = tables["train.csv"].iloc[[0, 0, *range(1, 120), 7]]
    found, _ = submitted(tables, quick(data=quick()["data"] | {"drop_duplicates": True}))
    assert found.equals(expected)
    assert out_of_fold()["row"].tolist() == [0, *range(2, 121)]


@pytest.mark.parametrize(
    ("folder", "options", "first_id"),
    [(None, [], "1120"), ("../named", [], "1100"), ("../named", ["--data", "given"], "1080")],
)
def test_where_the_data_is_found(folder, options, first_id):
    for name, rows in {"own": 180, "named": 150, "given": 120}.items():
        save(Path(name), competition(rows=rows))
    data = quick()["data"] | ({"folder": folder} if folder else {})
    path = save(Path("own"), values=quick(data=data))
    assert cli("run", path, "--out", "out", "--jobs", 1, *options).status == 0
    assert written()["id"][0] == first_id


def test_yaml_is_version_1_2():
    values = RecipeSource.parse("on: no\nrate: 1e-3\nzip: 010").values
    assert values == {"on": "no", "rate": 0.001, "zip": 10}
    assert '"seed" stands in lines 1 and 3' in refusal({}, "seed: 1\ntask: binary\nseed: 2")


def test_a_submission_that_does_not_read_back_is_not_kept(monkeypatch):
    def write_half(table, file, options):
        file.write(b"1120,1\n")

    monkeypatch.setattr("pyarrow.csv.write_csv", write_half)
    answer = cli("run", save(Path(), competition(), quick()), "--out", "out", "--jobs", 1)
    assert answer.status == 1
    assert "did not read back" in answer.err
    assert not list(Path().rglob("*submission*"))


def test_a_name_that_looks_like_a_number_keeps_its_spelling():
    tables = competition()
    for name in ("train.csv", "test.csv"):
        tables[name] = tables[name].rename(columns={"a": "1.1", "b": "1.10", "user": "007"})
    text = to_yaml(quick()) + "features: [{use: drop, columns: [1.10]}, {use: drop, columns: 007}]"
    submitted(tables, text + "\nholdout: 0.10\n")
    tuned = RecipeSource.read(Path("out/tuned_recipe.yaml")).values
    assert [step["columns"] for step in tuned["features"]] == [["1.10"], ["007"]]
    assert tuned["holdout"] == 0.1


class Side(StrEnum):
    LOW, HIGH = "low", "high"


class Edge(Model):
    name = "edge"
    side: Side = Side.LOW
    seeds: int = 1

    def fit(self, train, context):
        return train.y.max() if self.side is Side.HIGH else train.y.min()

    def predict(self, fitted, X):
        return np.full(len(X), fitted)


def test_a_plugins_field_may_be_an_enum_but_not_a_key_of_the_core():
    done = run(quick(models={"m": {"use": "edge", "side": "high"}}), competition(), plugins=[Edge])
    assert "side: high" in (done.folder / "tuned_recipe.yaml").read_text()
    with pytest.raises(InputError, match="edge would never get it"):
        run(quick(models={"m": {"use": "edge", "seeds": 2}}), competition(), plugins=[Edge])
