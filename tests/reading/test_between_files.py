"""What one file leaves open is read as another file has it."""

from pathlib import Path

import pandas as pd
import pytest

from foldstack import InputError
from foldstack.reading import read_tables
from foldstack.tables.spellings import respelled, spellings_in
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
    ],
)
def test_a_column_is_read_as_its_namesake_is(source, train, test, expected):
    tables = read_tables([source(train, "train.csv"), source(test, "test.csv")])
    assert tables[1].frame["b"].tolist() == expected


def write(**files):
    for name, lines in files.items():
        Path(f"{name}.csv").write_text("\n".join(lines) + "\n")


def test_predict_reads_decimal_commas_as_the_run_did():
    write(train=["x,y", *['"2,13",10', '"8,38",20'] * 15], new=["x", '"2,125"', '"8,375"'])
    done = run(recipe(**TREE, data={"train": "train.csv"}, submission=None), ".")
    assert done.predict("new.csv")["y"].tolist() == [10, 20]


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (["0", "2", "3+"], ["0.0", "2.0", "3+"]),
        (["0.0", "2.0", "1.0"], ["0", "2", "3+"]),
        (["FALSE", "TRUE", "FALSE"], ["0", "1", "0"]),
    ],
)
def test_a_whole_number_is_one_level_however_each_file_spells_it(known, new):
    rows = [f"{level},{10 * (level == known[1])}" for level in known]
    write(train=["x,y", *rows * 9], test=["x", *new], own=["x", *known[:2]], new=["x", *new[:2]])
    done = run(recipe(**TREE, submission=None), ".")
    assert done.submission["y"].tolist()[:2] == [0, 10]
    Path("train.csv").unlink()
    for name in ("own.csv", "new.csv"):
        assert done.predict(name)["y"].tolist() == [0, 10]


def test_a_padded_or_unknown_number_keeps_its_own_level():
    train, test = ({"b": pd.Categorical(own)} for own in (["007", "2"], ["7", "8.0", "2.0"]))
    found = respelled(pd.DataFrame(test), spellings_in([pd.DataFrame(train)]))
    assert found["b"].tolist() == ["7", "8.0", "2"]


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
