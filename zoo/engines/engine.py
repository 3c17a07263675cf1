"""What every engine offers. Nothing here imports torch, so the command line can do without it."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from zoo.interfaces.tiling import Tiling


class Engine(Protocol):
    """Images are float32 [H,W,3]. The attributes are those of a `Backbone`."""

    task: str
    multiple: int
    thumbnail: int
    tiling: Tiling

    def survey(self, sample: np.ndarray) -> Any:
        """The global statistics of a sample of the photo, for `run` to use in every tile."""

    def run(self, tile: np.ndarray, context: Mapping[str, np.ndarray], statistics: Any) -> np.ndarray: ...
