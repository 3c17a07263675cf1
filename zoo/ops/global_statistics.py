"""Keeping a network's global statistics the same in every tile of a photo.

A network passes each statistic of the whole image, such as a channel mean, through `whole_photo`.
Before tiling, it runs once on a sample of the photo while they are recorded; each tile then gets the
recorded values in place of its own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch

T = TypeVar("T")

_hook: ContextVar[Callable[..., Any] | None] = ContextVar("whole_photo", default=None)


def whole_photo(statistic: Callable[[], T], abridge: Callable[[T], T] = lambda value: value) -> T:
    """Compute `statistic()`; in a tile, return its value for the whole photo instead, cut down by `abridge`."""
    hook = None if torch.compiler.is_compiling() else _hook.get()
    return statistic() if hook is None else hook(statistic, abridge)


@contextmanager
def recording() -> Iterator[list[Any]]:
    values: list[Any] = []

    def record(statistic: Callable[[], Any], abridge: Callable[[Any], Any]) -> Any:
        with _hooked(None):  # a replay skips this statistic's own steps, and so any statistic among them
            value = statistic()
        values.append(abridge(value))
        return value

    with _hooked(record):
        yield values


@contextmanager
def replaying(values: list[Any]) -> Iterator[None]:
    remaining = iter(values)
    with _hooked(lambda *_: next(remaining)):
        yield


@contextmanager
def _hooked(hook: Callable[..., Any] | None) -> Iterator[None]:
    token = _hook.set(hook)
    try:
        yield
    finally:
        _hook.reset(token)
