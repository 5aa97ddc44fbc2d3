"""What one file leaves open is read as another file has it."""

from pathlib import Path

import pandas as pd
import pytest

from foldstack import InputError
from foldstack.reading import read_tables
from support import recipe, run

TREE = {"models": {"m": "decision_tree"}, "id": None}


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        ("a;b\n52.52;1.234,5\n", "a;b\n52.51;2.000\n", [2000]),
        (
            "a,b\n01/25/2016,25/01/2016\n",
            "a,b\n02/25/2016,01/03/2016\n",
            [pd.Timestamp(2016, 3, 1)],
        ),
        (
            "a,b\n25/01/2016,25/01/2016\n",
            "a,b\n02/25/2016,01/03/2016\n",
            [pd.Timestamp(2016, 1, 3)],
        ),
        ("a,b\nx,1\nx,2\n", 'a,b\n"1,2",1.234\n3,2.500\n', [1.234, 2.5]),
        ("a,b\n1,0\n1,2\n1,3+\n", "a,b\n1,0.0\n1,2.0\n1,7.0\n", ["0", "2", "7.0"]),
        ("a,b\n1,2.0\n1,3+\n", "a,b\n1,2\n", ["2.0"]),
        ("a,b\n1,TRUE\n1,FALSE\n", "a,b\n1,0\n1,1\n", ["False", "True"]),
        ("a,b\n1,007\n1,x\n", "a,b\n1,7\n", ["7"]),
    ],
)
def test_a_column_is_read_as_its_namesake_is(source, train, test, expected):
    tables = read_tables([source(train, "train.csv"), source(test, "test.csv")])
    assert tables[1].frame["b"].tolist() == expected


def write(**files):
    for name, lines in files.items():
        Path(f"{name}.csv").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("known", "new"), [(['"2,13"', '"8,38"'], ['"2,125"', '"8,375"']), (["3+", "2"], ["3+", "2.0"])]
)
def test_predict_reads_rows_as_the_run_did(known, new):
    write(train=["x,y", *[f"{known[0]},10", f"{known[1]},20"] * 15], new=["x", new[1]])
    done = run(recipe(**TREE, data={"train": "train.csv"}, submission=None), ".")
    assert done.predict("new.csv")["y"].tolist() == [20]
    write(new=["x", new[0]])
    assert done.predict("new.csv")["y"].tolist() == [10]


def test_the_samples_dates_are_read_as_the_training_rows_are():
    days = ["01/03/2016", "02/03/2016"]
    write(
        train=["day,x,y", *(f"{n}/01/2016,{n % 2},{n % 2}" for n in range(10, 30))],
        test=["day,x", f"{days[1]},1", f"{days[0]},0"],
        sample=["day,y", *(f"{day},0" for day in days)],
    )
    assert run(recipe(**TREE), ".").submission["y"].tolist() == [0, 1]


def test_the_samples_padded_ids_find_their_rows_in_a_join():
    write(
        train=["code,y", *["00123,0", "456,10", "A7,20"] * 9],
        about=["code,size", "00123,1", "456,2", "A7,3"],
        sample=["code,y", "00123,0", "456,0"],
    )
    data = {"train": "train.csv", "join": [{"file": "about.csv", "on": "code"}]}
    assert run(recipe(**TREE, data=data), ".").submission["y"].tolist() == [0, 10]


def test_classes_that_only_their_spelling_tells_apart_are_not_merged():
    write(train=["x,y", *["1,1.1", "2,1.2", "3,1.10", "4,2", "4,2.0"] * 9])
    values = recipe("multiclass", **TREE, data={"train": "train.csv"}, submission=None)
    with pytest.raises(InputError, match=r'"1\.1" and "1\.10"'):
        run(values, ".")
    values["data"]["read"] = {"train.csv": {"types": {"y": "text"}}}
    assert "1.10" in run(values, ".").results["classes"]
