"""What a file of poses holds, and the limits on it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.interfaces.view import View

MAX_VIEWS = 5000
MAX_POSE_BYTES = 2 * 2**30


@dataclass(frozen=True)
class Poses:
    """What a file of poses holds: views, points [N,3], and by each view's name the indices of those that it saw.

    rate: the frames to a second, if the views are the frames of a film.
    """

    views: list[View]
    points: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))
    seen: dict[str, np.ndarray] = field(default_factory=dict)
    rate: float | None = None


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_POSE_BYTES:
        raise ZooError(f"a file of poses or points is at most {MAX_POSE_BYTES // 2**30} GiB")
    return path.read_bytes()


def read_json(path: Path) -> Any:
    content = read_bytes(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        mend = "; write paths with / or \\\\" if "escape" in str(error) else ""
        raise ZooError(f"{path} is not JSON: {error}{mend}") from None


@contextmanager
def reading_frames(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with its values."""
    try:
        yield
    except KeyError as error:
        raise ZooError(f"{path}: a frame has no {error.args[0]!r}") from None
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ZooError(f"{path}: {error}") from None


def check_count(views: int) -> None:
    if views > MAX_VIEWS:
        raise ZooError(f"{views:,} views are past the limit of {MAX_VIEWS:,}; keep every few of them")
