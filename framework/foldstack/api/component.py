"""What every plugin class has in common, and the hook that registers it."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal

import pluggy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator

Array = NDArray[Any]
Task = Literal["regression", "binary", "multiclass"]
ALL_TASKS: tuple[Task, ...] = ("regression", "binary", "multiclass")
CLASS_TASKS: tuple[Task, ...] = ("binary", "multiclass")

hookspec = pluggy.HookspecMarker("foldstack")
hookimpl = pluggy.HookimplMarker("foldstack")


class Settings(BaseModel):
    """A part of a recipe: immutable, and strict about unknown keys."""

    # Schemas are built on first use, so that a command pays only for the classes it meets.
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        protected_namespaces=(),
    )

    @classmethod
    def recipe_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A stored run lacks the keys that later releases have added. They get their defaults."""
        added = {
            name: field.get_default(call_default_factory=True)
            for name, field in type(self).model_fields.items()
            if name not in state["__dict__"] and not field.is_required()
        }
        super().__setstate__(state | {"__dict__": state["__dict__"] | added})

    @model_validator(mode="before")
    @classmethod
    def _offer_known_keys(cls, given: Any, info: ValidationInfo) -> Any:
        # pydantic's error for an unknown key does not say which keys were on offer.
        if info.context and isinstance(given, dict):
            info.context.offer(given, cls.recipe_keys())
        return given


class Component(Settings):
    """A plugin. Its fields are its recipe keys, and its docstring is its reference.

    A component holds no state: `fit` returns what was learned, and gets it back later.
    """

    kind: ClassVar[str]
    name: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ALL_TASKS

    def imports(self) -> Iterable[str]:
        """Modules that results depend on, beyond those that the plugin's source imports."""
        return ()


@hookspec
def foldstack_components() -> Iterable[type[Component]]:
    """Return the component classes that this plugin adds."""
    raise NotImplementedError
