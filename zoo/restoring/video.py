"""Restoring a clip."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from zoo.engines.engine import Engine
from zoo.media.video import rewrite_video
from zoo.restoring.pixels import Options, restore_pixels
from zoo.restoring.steadying import Steadier


def restore_video(
    engine: Engine | None,
    source: Path,
    target: Path,
    options: Options,
    report: Callable[[float], None] = lambda share: None,
    strip_location: bool = False,
) -> list[str]:
    """Write `target` in the container that its suffix names, and return notes such as a track that was dropped.

    Without an engine the picture is left as it is. `report` is told the share that is done, and may raise to stop.
    """
    steady = Steadier()

    def restored(frame: np.ndarray) -> np.ndarray:
        if engine is None or not options.strength:
            return frame
        return steady(frame, restore_pixels(engine, frame, options, np.float32))

    rewrite_video(source, target, restored, report)
    return []
