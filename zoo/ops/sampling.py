"""Positions along an axis, for NumPy arrays and torch tensors alike."""

from typing import Any


def spread(steps: Any, count: Any, length: Any) -> Any:
    """The indices, for `steps` in an array or a tensor, of `count` pixels spread evenly over `length`."""
    return (2 * steps + 1) * length // (2 * count)


def bilinear_weights(shares: Any, cells: Any) -> Any:
    """[...,n]: how much each of n cells gives to the places `shares` [...] of an axis. `cells` is 0 to n - 1."""
    count = cells.shape[0]
    positions = (shares * count - 0.5).clip(0, count - 1)
    return (1 - abs(positions[..., None] - cells)).clip(min=0)
