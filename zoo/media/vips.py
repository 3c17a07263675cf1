"""libvips, set up for the zoo, and an array's way into and out of it."""

import logging
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyvips

from zoo.errors import ZooError
from zoo.media.picture import check_size

pyvips.cache_set_max(0)  # the cache would hold on to every photo of a folder
logging.getLogger("pyvips").setLevel(logging.ERROR)

TYPES = {"uchar": np.uint8, "ushort": np.uint16, "float": np.float32, "double": np.float64}


@contextmanager
def problems_as(problem: str) -> Iterator[None]:
    """What the codecs and our own parsers raise for a bad file, as one clear line."""
    try:
        yield
    except pyvips.Error as error:
        detail = (error.detail or error.message).strip().splitlines()[0]
        raise ZooError(f"{problem} ({detail})") from None
    except ZooError:
        raise
    except (OSError, SyntaxError, EOFError, ValueError, LookupError, RuntimeError, struct.error) as error:
        raise ZooError(f"{problem} ({' '.join(str(error).split())})") from None


def load(loader: str, content: bytes, **options: Any) -> pyvips.Image:
    options = {"access": "sequential", "fail_on": "error"} | options
    image = pyvips.Operation.call(f"{loader}load_buffer", content, **options)
    check_size(image.width, image.height)
    if image.format not in TYPES:
        raise ZooError(f"pixels of type {image.format} are not a photo's; save it with 8 or 16 bits")
    if image.interpretation in ("lab", "labq", "labs", "xyz"):
        raise ZooError("Lab and XYZ pictures are not read; save it as RGB")
    return image


def to_array(image: pyvips.Image) -> np.ndarray:
    return np.frombuffer(image.write_to_memory(), TYPES[image.format]).reshape(image.height, image.width, -1)


def to_vips(bands: np.ndarray, cmyk: bool = False) -> pyvips.Image:
    height, width, count = bands.shape
    kind = next(name for name, dtype in TYPES.items() if dtype == bands.dtype)
    grey, colour = ("grey16", "rgb16") if kind == "ushort" else ("b-w", "srgb")
    image = pyvips.Image.new_from_memory(np.ascontiguousarray(bands).data, width, height, count, kind)
    return image.copy(interpretation="cmyk" if cmyk else grey if count < 3 else colour)
