"""A plugin of each kind, which fails in the way that its `fault` says."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np

from foldstack import api


class Faulty(api.Component):
    name = "faulty"
    fault: str

    def spoiled(self, values):
        match self.fault:
            case "raises":
                raise ValueError("no luck")
            case "exits":
                sys.exit(0)
            case "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hangs":
                Path("hanging").touch()
                time.sleep(600)
            case "memory":
                raise MemoryError
            case "short":
                return values[1:]
            case "narrow":
                return values[:, 1:]
            case "nan":
                return values * np.nan
            case "large":
                return values + 2
        return None


class Model(Faulty, api.Model):
    def fit(self, train, context):
        return (n for n in "ab") if self.fault == "unpicklable" else max(1, context.classes)

    def predict(self, fitted, X):
        return self.spoiled(np.full((len(X), fitted), 1 / fitted))


class Step(Faulty, api.Step):
    def transform(self, state, rows):
        values = self.spoiled(np.ones(len(rows)))
        return None if values is None else {"new": values}


class SupervisedStep(Faulty, api.SupervisedStep):
    name = "faulty_supervised"
    transform = Step.transform

    def fit(self, rows, target, seed):
        return None


class MetaLearner(Faulty, api.MetaLearner):
    def fit(self, predictions, target, context):
        return None

    def predict(self, state, predictions):
        return self.spoiled(predictions[0])


class PostProcessor(Faulty, api.PostProcessor):
    def apply(self, state, predicted):
        return self.spoiled(predicted)


class Metric(Faulty, api.Metric):
    greater_is_better = False

    def score(self, target, predicted):
        return self.spoiled(np.ones(3)) if self.fault == "short" else self.spoiled(1.0)


class TargetTransform(Faulty, api.TargetTransform):
    def forward(self, values):
        return values

    def inverse(self, values):
        return self.spoiled(values)


@api.hookimpl
def foldstack_components():
    return [Model, Step, SupervisedStep, MetaLearner, PostProcessor, Metric, TargetTransform]
