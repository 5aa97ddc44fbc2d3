"""Where whole groups are held out, a row can be compared with the others of its group."""

import pandas as pd

from foldstack.starting.profile import PEER_PREFIX, Profile
from foldstack.starting.sides import Sides

FEWEST_GROUPS, MOST_COLUMNS, MOST_CELLS = 20, 12, 10_000_000
# The groups of the test rows are at most so many times as large, or as small.
ALIKE = 2


def add_peer_stats(frame: pd.DataFrame, group: Sides, found: Profile) -> None:
    """The columns are picked without the target."""
    key = str(group.train.name)
    ours, theirs = group.train.value_counts(), group.test.value_counts()
    ours, theirs = ours[ours > 0], theirs[theirs > 0]
    if len(ours) < FEWEST_GROUPS or not 1 / ALIKE < theirs.median() / ours.median() < ALIKE:
        return
    if any(name.lower().startswith(PEER_PREFIX) for name in found.given):
        return
    names = sorted(found.quantities, key=lambda name: -found.quantities[name])
    grouped = frame.groupby(group.train, observed=True)
    varying = [name for name in names if (grouped[name].std() > 0).mean() > 0.5]
    if not (columns := varying[: min(MOST_COLUMNS, MOST_CELLS // found.rows)]):
        return
    step = {"use": "peer_stats", "columns": columns, "by": key, "prefix": PEER_PREFIX}
    why = "Each row beside the others of its group, which come with it."
    # First, as other steps may drop or split the key.
    found.steps[:0] = [(why, step | {"compare": "difference"}), ("", step | {"aggregates": "std"})]
    found.has_peers = True
