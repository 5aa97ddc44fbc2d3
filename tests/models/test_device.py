"""`device: cuda` reaches each library's fit. The fit itself is intercepted, so no GPU is needed."""

import catboost
import lightgbm
import pytest
import xgboost

import foldstack
from models.toy import BOOSTERS
from support import cli, competition, recipe, save

# Where each library starts a fit, how to read the device from its arguments, and its word for it.
FITS = {
    "lightgbm": (lightgbm, "train", lambda params: params["device_type"], "cuda"),
    "xgboost": (xgboost, "train", lambda params: params["device"], "cuda"),
    "catboost": (catboost.CatBoost, "_fit", lambda model: model.get_params()["task_type"], "GPU"),
}


@pytest.mark.parametrize("model", BOOSTERS)
def test_cuda_reaches_the_library(model, tmp_path, monkeypatch):
    owner, function, device_of, expected = FITS[model.name]
    really_fit = getattr(owner, function)

    def intercept(first, *arguments, **options):
        if device_of(first) == expected:
            raise RuntimeError(f"fitting on {expected}")
        return really_fit(first, *arguments, **options)  # As the check for drift does.

    monkeypatch.setattr(model, "check", lambda self, context: [])
    monkeypatch.setattr(owner, function, intercept)
    path = save(tmp_path, competition(), recipe(models={"m": model.name}, device="cuda"))
    with pytest.raises(Exception, match=f"fitting on {expected}"):
        foldstack.run(path, jobs=1, quiet=True)


NETWORK = """
from foldstack.api import Model, hookimpl

class Network(Model):
    "Says where it would learn."
    name, uses_gpu = "network", True

    def fit(self, train, context):
        raise RuntimeError(f"fitting on {context.device}")

@hookimpl
def foldstack_components():
    return [Network]
"""


def test_cuda_reaches_a_plugin_that_uses_a_gpu(tmp_path):
    values = recipe(models={"m": "network"}, plugins=["network.py"], device="cuda")
    path = save(tmp_path, competition(), values)
    path.with_name("network.py").write_text(NETWORK)
    assert "fitting on cuda" in cli("run", path, "--jobs", 1).err


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_gpu_that_no_model_uses_is_pointed_out(device, tmp_path):
    path = save(tmp_path, competition(), recipe(models={"m": "ridge"}, device=device))
    notes = foldstack.run(path, jobs=1, quiet=True).results["notes"]
    assert any("no model here uses a GPU" in note for note in notes) == (device == "cuda")
