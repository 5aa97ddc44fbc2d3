"""One property, over every registered step that reads the target, and every scheme."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from foldstack.api import Selector, SupervisedStep
from foldstack.api.step import Scheme
from foldstack.folds.structure import Structure
from foldstack.testing.examples import example_rows, examples_for
from foldstack.testing.leaks import sees_own_target, sees_validation_targets
from kit.built_in import REGISTRY, configured

CASES = [
    pytest.param(step, scheme, id=f"{step.name}-{scheme}")
    for step in REGISTRY.classes.values()
    if issubclass(step, SupervisedStep | Selector)
    for scheme in (get_args(Scheme) if issubclass(step, SupervisedStep) else [None])
]


@pytest.mark.parametrize(("found", "scheme"), CASES)
def test_no_feature_depends_on_its_own_target(found, scheme):
    own_target_seen = []

    # Shrinking a seed takes minutes, and makes no example simpler.
    @settings(
        derandomize=True, deadline=None, database=None, max_examples=4, phases=[Phase.generate]
    )
    @given(
        seed=st.integers(0, 10**6),
        task=st.sampled_from(found.tasks),
        folds=st.integers(2, 4),
        weighted=st.booleans(),
        rows=st.lists(st.integers(0, 39), min_size=3, max_size=3, unique=True),
    )
    def holds(seed, task, folds, weighted, rows):
        step = configured(found, **{"scheme": scheme, "folds": folds} if scheme else {})
        train, _ = examples_for(example_rows(60, seed), task)
        train = train.weighted() if weighted else train
        # Few distinct values, so that groups have several rows and times are tied.
        codes = np.random.default_rng(seed).integers(7, size=len(train))
        structures = [Structure(len(train), *each) for each in ([], [codes], [None, codes])]
        assert not sees_validation_targets(step, train, structures[seed % 3])
        for structure, row in zip(structures, rows, strict=True) if scheme else ():
            own_target_seen.append(sees_own_target(step, train, structure, row))
            assert scheme == "in_sample_leaky" or not own_target_seen[-1]

    holds()
    assert any(own_target_seen) == (scheme == "in_sample_leaky")
