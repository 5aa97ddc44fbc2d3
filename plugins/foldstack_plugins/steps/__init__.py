"""Feature steps that clean, derive and remove columns."""

from foldstack.api import Component, hookimpl
from foldstack_plugins.steps.converting import ToNumber, ToText
from foldstack_plugins.steps.dates import DateParts
from foldstack_plugins.steps.dropping import Drop, DropRedundant
from foldstack_plugins.steps.formulas import Formulas
from foldstack_plugins.steps.missing import FillMissing


@hookimpl
def foldstack_components() -> list[type[Component]]:
    return [Drop, DropRedundant, FillMissing, ToNumber, ToText, DateParts, Formulas]
