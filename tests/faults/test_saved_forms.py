"""However its files were saved, a competition gives the same submission."""

import codecs
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from faults.cases import edited, out_of_fold, quick, submitted, written
from foldstack.recipe.source import RecipeSource, to_yaml
from reading.forms import FORMS
from support import cli, competition, run, save

KINDS = ("train", "test", "cities", "sample")


def tables():
    """With blanks, thousands, accents and dates, in features and in the keys of a join."""
    train, test, sample = competition(rows=90).values()
    for rows in (train, test):
        rows["floor_area"] = (rows.pop("a") * 1000 + 5000).round(1).mask(rows.index % 9 == 4)
    cities = pd.DataFrame(
        {
            "city": ["Köln", "Pune", "Lima", "Rome", "Oslo"],
            "people": [1084.5, 7166.25, 9751.5, None, 709.75],
            "founded": pd.to_datetime([f"19{n}0-0{n}-2{n}" for n in range(1, 6)]),
        }
    )
    return dict(zip(KINDS, (train, test, cities, sample.iloc[::-1].assign(y=0.5)), strict=True))


def submission(folder, forms):
    folder.mkdir()
    names = {
        kind: FORMS[forms.get(kind, "clean")](frame, folder / kind).name
        for kind, frame in tables().items()
    }
    data = {"train": names["train"], "test": names["test"]}
    data["join"] = [{"file": names["cities"], "on": "city"}]
    values = quick(data=data, submission={"sample": names["sample"]})
    done = run(values, folder, cache=folder / "store", out=folder / "out")
    return written(done.folder / "submission.csv")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return submission(tmp_path_factory.mktemp("forms") / "clean", {})


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kinds", [("train", "sample"), ("test", "cities")], ids="+".join)
def test_tables(form, kinds, clean, tmp_path):
    found = submission(tmp_path / "saved", dict.fromkeys(kinds, form))
    assert [name.strip().lower() for name in found] == ["id", "y"]
    assert found.iloc[:, 1].tolist() == clean["y"].tolist()
    # Ids are handed in as the sample spells them, even with a mark between thousands.
    assert found.iloc[:, 0].str.replace(r"\D", "", regex=True).tolist() == clean["id"].tolist()


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exchange")
    done = run(quick(), competition(), cache=folder / "store", out=folder / "out")
    assert cli("export", done.folder, "--out", folder, "--cache", folder / "store").status == 0
    return done, [
        pd.read_csv(folder / name).round(6) for name in ("oof.csv", "test_predictions.csv")
    ]


@pytest.mark.parametrize("form", FORMS)
def test_imported_predictions(form, exported):
    done, (oof, test) = exported
    files = FORMS[form](oof.drop(columns="row"), "oof"), FORMS[form](test[::-1], "test")
    answer = cli(
        "import", "--like", done.folder, "--oof", files[0], "--test", files[1], "--out", "out"
    )
    assert answer.status == 0, answer.err
    np.testing.assert_allclose(written()["y"].astype(float), test["ridge"], atol=1e-6)


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
@pytest.mark.parametrize("word", ["Köln", "año €", "é"])
def test_a_recipe_saved_on_windows(mark, encoding, word):
    text = f"task: binary\r\npositive: {word}\r\nwhere: |\r\n  a > 0\r\n  and b\r\nseed: 1\r\n"
    Path("r.yaml").write_bytes(mark + text.encode(encoding))
    source = RecipeSource.read(Path("r.yaml"))
    assert source.values == {
        "task": "binary",
        "positive": word,
        "where": "a > 0\nand b\n",
        "seed": 1,
    }
    assert source.lines["seed",] == 6


def test_a_recipe_with_accents_as_separate_characters():
    data = quick()["data"] | {"where": "city != 'Ko\u0308ln'"}
    tables, text = competition(), to_yaml(quick(data=data))
    submitted(tables, text)
    assert len(out_of_fold()) == (tables["train.csv"]["city"] != "Köln").sum() < 120


def test_what_hosts_leave_in_their_files():
    files = competition()
    expected, _ = submitted(files, quick())
    odd = edited(files, "test.csv", y=None)
    odd["train.csv"] = files["train.csv"].assign(later=files["train.csv"]["y"]).to_csv()
    found, said = submitted(odd, quick())
    assert found.equals(expected)
    assert "only in the training rows: later" in said


def test_files_with_no_header():
    files = competition()
    expected, _ = submitted(files, quick())
    bare = {
        name: files[name].to_csv(index=False, header=False) for name in ("train.csv", "test.csv")
    }
    save(Path(), values=quick())
    for name, text in bare.items():
        Path(name).write_text(text, encoding="utf-8")
    answer = cli("check", "recipe.yaml")
    assert answer.status == 2
    assert "names" in answer.err
    data = quick()["data"] | {"read": {name: {"names": list(files[name])} for name in bare}}
    assert submitted({}, quick(data=data))[0].equals(expected)


def test_ambiguous_dates_name_the_key_that_settles_them():
    files = competition()
    for name in ("train.csv", "test.csv"):
        files[name]["day"] = files[name]["day"].map(lambda day: day.replace(day=day.day % 12 + 1))
    expected, _ = submitted(files, quick())
    for name in ("train.csv", "test.csv"):
        files[name].to_csv(name, index=False, date_format="%d/%m/%Y")
    answer = cli("check", "recipe.yaml")
    assert answer.status == 2
    assert "date_format" in answer.err
    data = quick()["data"] | {"read": {"*.csv": {"date_format": "%d/%m/%Y"}}}
    assert submitted({}, quick(data=data))[0].equals(expected)
