import json
import subprocess
import sys

import pandas as pd
import pytest

from support import SHARED, needs_shared, run

pytestmark = needs_shared


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout


def test_house_prices_scores_well_on_unseen_rows():
    folder = SHARED / "competitions/house_prices"
    submission = run("house_prices", folder).folder / "submission.csv"
    assert json.loads(python(folder.parent / "score.py", folder, submission))["value"] <= 0.135


@pytest.mark.parametrize("name", ["zillow", "zillow_parity"])
def test_zillow_fills_six_months(name, tmp_path):
    python(SHARED / "zillow/make_zillow.py", "0.01", tmp_path / "data")
    submission = run(SHARED / f"recipes/{name}.yaml", tmp_path / "data").submission
    sample = pd.read_csv("data/sample_submission.csv", dtype={"ParcelId": str})
    assert list(submission) == list(sample)
    assert submission["ParcelId"].equals(sample["ParcelId"])
    assert submission.notna().all(axis=None)
    assert submission["201610"].equals(submission["201612"]) == (name == "zillow_parity")
