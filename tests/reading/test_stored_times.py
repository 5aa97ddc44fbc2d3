"""Periods, durations and times of day, which Parquet stores in types of their own."""

from datetime import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from foldstack.errors import InputError
from foldstack.reading import Source, read_tables
from foldstack.reading.typed import frequency
from reading.cells import values
from support import run


def saved(column):
    frame = pd.DataFrame({"k": [1, 2], "when": column})
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv", index=False)
    return [Source(name, Path(name)) for name in ("t.parquet", "t.csv")]


def test_a_period_is_a_count_and_as_an_id_its_text():
    parquet, _ = saved(pd.PeriodIndex(["2021-03", None], freq="M"))
    table, _ = read_tables([parquet, parquet], ["when"])
    assert values(table.spelled["when"]) == ["2021-03", None]
    assert values(table.frame["when"]) == [614, None]
    assert not table.stands_alone


def test_a_period_is_known_where_pandas_has_not_registered_its_type():
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "M"}'}
    assert frequency(pa.field("when", pa.int64(), metadata=marks)) == "M"


@pytest.mark.parametrize("freq", ["Y", "M"])
def test_periods_beside_a_csv_file_are_refused(freq):
    with pytest.raises(InputError, match=r't.parquet: column "when" stores pandas periods.*t.csv'):
        read_tables(saved(pd.period_range("2021-03", periods=2, freq=freq)))


@pytest.mark.parametrize("when", [pd.period_range("2020", "2021", freq="Y"), [time(9), time(10)]])
def test_predict_refuses_another_form_than_the_training_files(when):
    table = pd.DataFrame({"when": list(when) * 10, "y": [0.0, 10] * 10})
    table.to_parquet("train.parquet")
    table.to_csv("new.csv", index=False)
    values = {"task": "regression", "target": "y", "metric": "rmse"}
    values |= {"data": {"train": "train.parquet"}, "models": {"tree": "decision_tree"}}
    done = run(values, ".")
    assert done.predict("train.parquet")["y"].tolist() == table["y"].tolist()
    with pytest.raises(InputError, match=r'train.parquet: column "when" stores.*new.csv'):
        done.predict("new.csv")


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([time(9, 30), time(10)], 'times of day.*"09:30:00.000000".*t.csv.*"09:30:00"'),
        (pd.to_timedelta([90, 95], "s"), 'durations.*"90".*t.csv.*"0 days 00:01:30"'),
    ],
)
def test_times_in_two_forms_are_refused(column, cause):
    with pytest.raises(InputError, match=f't.parquet: column "when" stores {cause}.*one format'):
        read_tables(saved(column)[::-1])


@pytest.mark.parametrize(
    ("column", "text"),
    [([time(9, 30), time(10)], "11:00:00.000000"), (pd.to_timedelta([90, 95], "s"), "30")],
)
def test_times_in_one_form_are_read(source, column, text):
    assert len(read_tables([saved(column)[0], source(f"k,when\n1,{text}\n", "u.csv")])) == 2
