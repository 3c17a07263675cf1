"""Fingerprints of the scenes that a model saw, by which a test picture's twin is found among them.

A fingerprint is a SimHash (Charikar, 2002) of a photo's coarse layout of light and dark. It holds half as many bits as
that layout has numbers, and nothing of colour, brightness or detail. docs/evaluation.md gives its error rates.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import shake_128
from pathlib import Path

import numpy as np
from PIL import Image

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.media.reading import read_picture
from zoo.models.layout import SEEN_FILE

HEADER = b"zoo scenes seen, format 1\n"
BYTES = 16
CELLS, FREQUENCIES = 32, 16
TWIN_BITS = 22  # the most in which twins differ; unrelated photos differ in about 64
MAX_SCENES = 4_000_000
SAMPLED_SIDE = 1024


def fingerprint(pixels: np.ndarray) -> bytes:
    """Of RGB pixels [H,W,3] of any type. Neither the photo's size nor its exposure changes it much."""
    step = -(-max(pixels.shape[:2]) // SAMPLED_SIDE)
    grey = pixels[::step, ::step] @ np.ones(3, np.float32)
    cells = np.asarray(Image.fromarray(grey).resize((CELLS, CELLS), Image.Resampling.BOX)).ravel()
    ordered = np.sort(cells)
    ranks = ordered.searchsorted(cells, "left") + ordered.searchsorted(cells, "right")  # no tone curve changes them
    return np.packbits(_projection() @ (ranks - cells.size) > 0).tobytes()


def fingerprint_photos(photos: Iterable[Path]) -> bytes:
    """What `Backbone.seen` holds for these files."""
    with ThreadPoolExecutor(4) as pool:
        return union(*pool.map(lambda photo: fingerprint(read_picture(photo).rgb()), photos))


def union(*seen: bytes) -> bytes:
    """Sorted and without repeats, so that their order says nothing of the files."""
    joined = b"".join(seen)
    return b"".join(sorted({joined[start : start + BYTES] for start in range(0, len(joined), BYTES)}))


def has_twin(scene: bytes, seen: bytes) -> bool:
    differing = np.frombuffer(seen, np.uint8).reshape(-1, BYTES) ^ np.frombuffer(scene, np.uint8)
    return bool((np.unpackbits(differing, axis=1).sum(1, np.uint8) <= TWIN_BITS).any())


def write_seen(seen: bytes, folder: Path) -> None:
    if seen:
        write_atomic(folder / SEEN_FILE, HEADER + seen)
    else:  # another model's must not outlive it
        (folder / SEEN_FILE).unlink(missing_ok=True)


def read_seen(folder: Path) -> bytes:
    """Empty if the model recorded nothing."""
    path = folder / SEEN_FILE
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        header, seen = file.read(len(HEADER)), file.read(MAX_SCENES * BYTES + 1)
    if header != HEADER or len(seen) % BYTES:
        raise ZooError(f"{path} is damaged, or holds over {MAX_SCENES:,} scenes; fetch it again, or delete it")
    return seen


@cache
def _projection() -> np.ndarray:
    """[bits, cells]: random sums of the lowest DCT terms, weighted by frequency, since all photos share the lowest."""
    frequencies = np.arange(FREQUENCIES)
    cosines = np.cos(np.pi * np.outer(frequencies, np.arange(CELLS) + 0.5) / CELLS)
    cosines[0] /= np.sqrt(2)
    terms = np.kron(cosines, cosines) * np.hypot(*np.meshgrid(frequencies, frequencies)).reshape(-1, 1)
    # From a hash, because NumPy does not promise a seed's numbers from one release to the next.
    signs = np.unpackbits(np.frombuffer(shake_128(HEADER).digest(BYTES * len(terms)), np.uint8)) * 2.0 - 1
    return signs.reshape(8 * BYTES, -1) @ terms
