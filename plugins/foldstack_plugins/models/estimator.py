"""Any scikit-learn-compatible class as a model."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic import ConfigDict, Field

from foldstack.api import FitContext, InputError, InputForm, Task
from foldstack_plugins.by_class import load_class, modules_of
from foldstack_plugins.models.scikit import ScikitModel

# Left alone, these packages' classes print, and CatBoost's write files and take every core.
QUIET: Mapping[str, Mapping[str, Any]] = {
    "lightgbm": {"verbose": -1},
    "catboost": {"verbose": None, "silent": None, "logging_level": "Silent"}
    | {"allow_writing_files": False, "thread_count": 1},
}


class Estimator(ScikitModel):
    """Any scikit-learn-compatible class, by name. A search needs a `space` in the recipe."""

    model_config = ConfigDict(populate_by_name=True)

    name: ClassVar[str] = "estimator"

    class_name: str = Field(
        alias="class", description="The class's full name, such as `sklearn.linear_model.Lasso`."
    )
    inputs: InputForm = Field(
        "scaled",
        description="How features arrive: `scaled` (standardised, text one-hot), `filled` (text "
        "as codes), `numbers` (the same, with NaN for missing) or `frame` (the table itself).",
    )

    def imports(self) -> Iterable[str]:
        return modules_of(self.class_name)

    def input_form(self) -> InputForm:
        return self.inputs

    def learner(self, task: Task) -> type:
        return load_class(self.class_name, ("fit", "predict"))

    def arguments(self, context: FitContext) -> dict[str, Any]:
        learner = self.learner(context.task)
        package = learner.__module__.partition(".")[0]
        arguments = {**super().arguments(context), **QUIET.get(package, {})}
        # Only scikit-learn itself can be trusted to use one thread when it is given no count.
        if package != "sklearn" and "n_jobs" in self.known_params(context):
            arguments["n_jobs"] = 1
        return arguments

    def check(self, context: FitContext) -> Iterable[InputError]:
        try:
            learner = self.learner(context.task)
        except InputError as error:
            return [error.under("class")]
        wrong_kind = "Classifier" if context.task == "regression" else "Regressor"
        names = [base.__name__ for base in learner.__mro__]
        if f"{wrong_kind}Mixin" in names or learner.__name__.endswith(wrong_kind):
            message = f"{learner.__name__} is a {wrong_kind.lower()}, but the task is"
            return [InputError(f"{message} {context.task}.", ("class",))]
        return super().check(context)
