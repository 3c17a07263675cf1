"""A component that a recipe has chosen, waiting for its host to build it."""

from collections.abc import Iterator
from inspect import Parameter, signature
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from zoo.errors import ZooError

T = TypeVar("T", covariant=True)

Count = Annotated[int, Field(ge=1, le=4096)]
Steps = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Slot(Generic[T]):
    """A class and the arguments chosen for it. An argument annotated `Slot[Prior]` takes any Prior."""

    def __init__(self, component: type[T], /, **arguments: Any) -> None:
        self.component = component
        self.arguments = arguments

    def build(self, **offered: Any) -> T:
        """Build it, passing those of the host's `offered` values that it takes and the recipe left open."""
        if missing := [key for key in self.missing() if key not in offered]:
            raise ZooError(f"{self.component.__name__} needs a value for {missing[0]!r}")
        taken = {key: value for key, value in offered.items() if key in keywords(self.component)}
        return self.component(**(taken | self.arguments))

    def missing(self) -> list[str]:
        """The arguments that have neither a default nor a value yet."""
        required = [key for key, parameter in keywords(self.component).items() if parameter.default is Parameter.empty]
        return [key for key in required if key not in self.arguments]


class Weighted(Slot[T]):
    """A slot whose entry in the recipe also has a `weight`, as a loss does."""

    weight: float = 1.0


def keywords(component: type) -> dict[str, Parameter]:
    """The named parameters of a class's constructor."""
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    return {key: parameter for key, parameter in signature(component).parameters.items() if parameter.kind in named}


def slots_in(value: object) -> Iterator[Slot[Any]]:
    """Every slot in a value, however deep."""
    if isinstance(value, Slot):
        yield value
        yield from slots_in(value.arguments)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from slots_in(item)
