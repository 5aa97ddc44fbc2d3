import numpy as np
import pytest

from foldstack.api import Probabilities, Target


@pytest.fixture(scope="session")
def draw():
    def draw(task, rows=600, models=4, seed=0):
        """Predictions of falling skill, and their target."""
        random = np.random.default_rng(seed)
        signal = 1.5 * random.normal(size=(rows, 3 if task == "multiclass" else 1))
        noise = np.linspace(0.5, 1.5, models)[:, None, None]
        guesses = signal + noise * random.normal(size=(models, *signal.shape))
        if task == "regression":
            return guesses + 20, Target(signal[:, 0] + 20 + random.normal(size=rows), task)
        shares = Probabilities.per_class(Probabilities.from_logits(signal))
        codes = (random.random((rows, 1)) > shares.cumsum(axis=1)).sum(axis=1)
        target = Target(codes.astype(float), task, tuple("abc"[: shares.shape[1]]))
        return Probabilities.from_logits(guesses), target

    return draw
