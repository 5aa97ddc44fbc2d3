"""Names that look like numbers, and places that cannot be used as they are given."""

import socket
from pathlib import Path

import pytest

from foldstack.errors import InputError
from foldstack.reading import Source, read_tables
from foldstack.recipe.source import RecipeSource
from foldstack.workers.cluster import ClusterWorkers
from support import cli, competition, recipe, save


def test_a_header_with_a_year_is_known_by_the_target_and_the_training_file():
    names = {"city": "country", "a": "2019", "y": "2020"}
    tables = {
        name: table.assign(city="c" + table["id"].astype(str)).filter(names).rename(columns=names)
        for name, table in competition(rows=45).items()
    }
    values = recipe(target="2020", id=None, models={"ridge": {"use": "ridge"}})
    answer = cli("check", save(Path(), tables, values))
    assert "30 training rows, 15 test rows" in answer.out, answer.err


def test_a_short_number_does_not_make_a_row_the_header():
    Path("t.csv").write_text("a,1\nb,2\n")
    with pytest.raises(InputError, match=r"no header.*If that row is the header, list its names"):
        read_tables([Source("t", Path("t.csv"))], like={"0": "text", "1": "numeric"})


def test_a_padded_key_keeps_its_spelling():
    source = RecipeSource.parse("types: {007: text, 7: date, 1.10: text}")
    assert list(source.values["types"]) == ["007", 7, "1.10"]


def test_a_recipe_in_two_encodings_is_refused_at_its_line():
    Path("r.yaml").write_bytes("target: größe\n".encode() + "id: né\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"r\.yaml is UTF-8, but line 2"):
        RecipeSource.read(Path("r.yaml"))


def test_a_no_break_space_that_spoils_a_recipe_is_named():
    with pytest.raises(InputError, match=r"not valid YAML.*no-break spaces"):
        RecipeSource.parse("task:\u00a0regression\ntarget: y")


def test_a_folder_of_parquet_parts_gets_the_line_that_joins_them():
    Path("train.csv").mkdir()
    answer = cli("check", save(Path(), values=recipe(submission=None)))
    assert "is a folder" in answer.err
    assert "pandas.read_parquet('train.csv').to_parquet(" in answer.err


def test_a_tls_cluster_without_certificates_names_the_settings():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"needs certificates.*distributed\.comm\.tls"):
            ClusterWorkers(None, f"tls://127.0.0.1:{own.getsockname()[1]}")
