"""The demonstration in examples/leakage.py, over its 50 seeds."""

import runpy
import sys
from pathlib import Path

from support import ROOT

EXAMPLE = str(ROOT / "examples" / "leakage.py")


def test_noise_looks_like_signal_in_sample_only():
    results = runpy.run_path(EXAMPLE)["trials"]().groupby("encoding")
    assert results.size().tolist() == [50] * 4
    t, r2 = results["|t| of x_n"].median(), results["test R2"].mean()
    assert t.drop("cross-fitted").min() > 4
    assert t["cross-fitted"] < 2
    assert r2["cross-fitted"] > r2.drop("cross-fitted").max()


def test_the_example_writes_its_plot(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, "plot.html"])
    source = Path(EXAMPLE).read_text(encoding="utf-8")
    exec(source.replace("SEEDS = 50", "SEEDS = 3"), {"__name__": "__main__"})
    assert "cross-fitted" in capsys.readouterr().out
    assert "in-sample, smoothing 100" in (tmp_path / "plot.html").read_text(encoding="utf-8")
