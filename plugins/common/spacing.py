"""Choosing a few of many."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


def evenly_spaced(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of them, with the first and the last."""
    return [items[round(index)] for index in np.linspace(0, len(items) - 1, min(count, len(items)))]
