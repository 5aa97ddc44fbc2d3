"""A small generated competition in the layout of the Zillow Prize."""

from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd

from foldstack.errors import InputError
from foldstack.files import replacing
from foldstack.outputs.folder import check_writable
from foldstack.recipe.source import SHIPPED

PARCELS, SALES, ZIPS = 6000, 3000, 40
MONTHS = ("201610", "201611", "201612", "201710", "201711", "201712")


def write_demo(folder: Path) -> Path:
    """Returns the recipe, which is left as it is if the user has edited it."""
    check_writable(folder, "the argument DIR")
    texts = {name: table.to_csv(index=False).encode() for name, table in _tables().items()}
    for name, text in texts.items():
        if (folder / name).exists() and (folder / name).read_bytes() != text:
            raise InputError(f"{folder / name} exists and is not the demo's. Name another folder.")
    if not (folder / "demo.yaml").exists():
        texts["demo.yaml"] = (resources.files(SHIPPED) / "demo.yaml").read_bytes()
    for name, text in texts.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(text)
    return folder / "demo.yaml"


def _tables() -> dict[str, pd.DataFrame]:
    random = np.random.RandomState(2016)
    zip_code, area = random.randint(ZIPS, size=PARCELS), random.lognormal(7.4, 0.4, PARCELS).round()
    value = (area * random.lognormal(5.3, 0.4, PARCELS)).round()
    homes = pd.DataFrame(
        {
            "parcelid": 10_000_000 + random.permutation(10 * PARCELS)[:PARCELS],
            "calculatedfinishedsquarefeet": area,
            "lotsizesquarefeet": (area * random.uniform(2, 8, PARCELS)).round(),
            "bedroomcnt": np.clip(area // 550, 1, 6).astype(int),
            "yearbuilt": random.randint(1920, 2016, PARCELS),
            "regionidzip": 96_000 + zip_code,
            "propertyzoningdesc": random.choice(["R1", "R2", "R3", "C1", ""], PARCELS),
            "taxvaluedollarcnt": value,
            "taxamount": (value * random.lognormal(-4.4, 0.2, PARCELS)).round(2),
        }
    )
    sold = random.permutation(PARCELS)[:SALES]
    day = pd.Timestamp("2016-01-01") + pd.to_timedelta(random.randint(366, size=SALES), "D")
    error = (
        random.normal(0, 0.03, ZIPS)[zip_code[sold]]
        + 0.12 * (np.log(value / homes["taxamount"].to_numpy())[sold] - 4.4)
        + 0.04 * (area[sold] > 2200)
        + 0.004 * (day.month.to_numpy() - 6)
        + 0.025 * random.standard_t(3, SALES)
    )
    homes.loc[random.rand(PARCELS) < 0.1, "lotsizesquarefeet"] = np.nan
    ids = homes["parcelid"].to_numpy()
    sales = pd.DataFrame(
        {"parcelid": ids[sold], "logerror": error.round(4), "transactiondate": day}
    )
    return {
        "properties_2016.csv": homes,
        "train_2016_v2.csv": sales.sort_values("transactiondate", kind="stable"),
        "sample_submission.csv": pd.DataFrame({"ParcelId": ids, **dict.fromkeys(MONTHS, 0)}),
    }
