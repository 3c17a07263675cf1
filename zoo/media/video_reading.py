"""The frames of a clip, upright and in the models' encoding."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from zoo.media.video import DEMUXERS, EXACT


def read_frames(source: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame's time in seconds and its RGB pixels [H,W,3]: uint8, or uint16 if the clip has more than 8 bits."""
    with av.open(str(source.absolute()), container_options=DEMUXERS) as reader:
        for frame in reader.decode(video=0):
            rgb = "rgb48le" if frame.format.components[0].bits > 8 else "rgb24"
            yield frame.time, np.rot90(frame.to_ndarray(format=rgb, interpolation=EXACT), round(frame.rotation / 90))


def count_frames(source: Path) -> int:
    """How many frames there are, without decoding them."""
    with av.open(str(source.absolute()), container_options=DEMUXERS) as reader:
        return sum(packet.size > 0 for packet in reader.demux(video=0))


def sample_frames(source: Path, count: int = 5) -> list[np.ndarray]:
    """From one to `count` frames spread over the clip, as `read_frames` gives them."""
    chosen = (2 * np.arange(count) + 1) * count_frames(source) // (2 * count)
    return [pixels for number, (_, pixels) in enumerate(read_frames(source)) if number in chosen]
