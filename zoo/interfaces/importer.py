"""The Importer interface."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from zoo.registry import Component


class Importer(Component, ABC):
    """Knows one layout of checkpoint.

    recipe: the registered recipe that it adapts. Without one, `convert`'s overrides are the whole recipe.
    layouts: what it imports, for the message about a checkpoint that nothing does.
    """

    recipe: str | None = None
    layouts: str = ""

    @abstractmethod
    def recognises(self, tensors: Mapping[str, Tensor]) -> bool: ...

    @abstractmethod
    def convert(self, tensors: Mapping[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The overrides that size the recipe's model, and the weights under its names."""
