"""Decoded training photos, kept in memory."""

from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from zoo.media.reading import read_picture

CACHE_BYTES = 3 * 2**30

# The parts of a mixture often read one folder. Keyed by the file's state too, since another source may outlive it.
_decoded: WeakValueDictionary[tuple[Path, int, int], np.ndarray] = WeakValueDictionary()


class PhotoCache:
    """Reads photos as RGB arrays, keeping as many decoded as fit a budget."""

    def __init__(self) -> None:
        self.kept: dict[Path, np.ndarray] = {}
        self.room = CACHE_BYTES

    def __call__(self, path: Path) -> np.ndarray:
        if path in self.kept:
            return self.kept[path]
        status = path.stat()
        key = path.absolute(), status.st_ctime_ns, status.st_size
        if (pixels := _decoded.get(key)) is None:
            pixels = _decoded[key] = read_picture(path).rgb()
        if pixels.nbytes <= self.room:
            self.kept[path] = pixels
            self.room -= pixels.nbytes
        return pixels

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PhotoCache, ()  # a loader's worker fills its own
