"""Search spaces, written alike in a recipe and beside a model."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from foldstack.api.component import Settings


class Dimension(Settings):
    """The values that one parameter may take: `choices`, or the range from `low` to `high`."""

    choices: list[Any] | None = Field(None, description="A plain list is short for this.")
    low: int | float | None = Field(None, description="Whole bounds give whole values.")
    high: int | float | None = Field(None, description="Included in the range.")
    log: bool = Field(False, description="Draw on a logarithmic scale.")
    step: int | float | None = Field(None, gt=0, description="The distance between values.")
    when: dict[str, Any] = Field(
        {}, description="Only set when earlier parameters have these values (one, or a list)."
    )

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.choices is not None:
            if not self.choices or self.low is not None or self.high is not None:
                raise ValueError("Give a list of at least one value, or else low and high.")
        elif self.low is None or self.high is None or self.low > self.high:
            raise ValueError("Give a list of values, or low and high with low <= high.")
        elif self.log and (self.low <= 0 or self.step is not None):
            raise ValueError("With log, low must be above 0 and there is no step.")
        return self


def _list_as_choices(value: Any) -> Any:
    return {"choices": value} if isinstance(value, list) else value


Space = dict[str, Annotated[Dimension, BeforeValidator(_list_as_choices)]]
