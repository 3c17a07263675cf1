"""A decoded picture, and the formats that the zoo knows."""

from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zoo.errors import ZooError
from zoo.media.exif import camera_in
from zoo.media.metadata import Metadata

if TYPE_CHECKING:
    from zoo.media.colour import Encoding

MAX_PIXELS = 250_000_000

FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIC"),
    ".png": "PNG",
    ".webp": "WebP",
    ".avif": "AVIF",
    ".bmp": "BMP",
}
HEIF_FORMATS = ("AVIF", "HEIC")
ANIMATED = "it is animated; save its frames as separate files, or as a video"
RAW_NAMES = "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srw x3f"
RAW_SUFFIXES = frozenset(f".{name}" for name in RAW_NAMES.split())
# Pictures that a folder's owner would miss, so they are refused by name and not passed over.
OTHER_SUFFIXES = frozenset((".apng", ".exr", ".gif", ".hdr", ".jp2", ".jxl", ".pgm", ".ppm", ".psd", ".tga"))
PICTURE_SUFFIXES = frozenset({*FORMATS, *RAW_SUFFIXES, *OTHER_SUFFIXES})


@dataclass(frozen=True)
class Storage:
    """How the file held its pixels, where its format has a choice."""

    bits: int | None = None  # of AVIF and HEIC
    lossless: bool = False  # of WebP
    subsampled: bool = False  # colour at half the size each way
    compressed: bool = True  # of TIFF
    spare: np.ndarray | None = None  # a TIFF's channels that are neither colour nor alpha, as stored


class Original(NamedTuple):
    """The upright pixels of a file that is not sRGB, and what they were converted to."""

    pixels: np.ndarray
    alpha: np.ndarray | None
    working: np.ndarray
    encoding: "Encoding"


@dataclass(frozen=True)
class Picture:
    """An upright picture in sRGB, which is written in its file's own encoding and orientation.

    pixels: [H,W,1] grey or [H,W,3] RGB; uint8, uint16, or float in [0, 1]. Replace them; never write into them.
    alpha: [H,W,1] of the same type, not premultiplied.

    Only on its way from or to a format's module does it hold the pixels as stored, which may be CMYK.
    """

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    metadata: Metadata = field(default_factory=Metadata)
    orientation: int = 1  # the EXIF orientation by which it was turned upright
    format: str | None = None  # of the file that it came from
    storage: Storage = field(default_factory=Storage)
    original: Original | None = None

    @classmethod
    def from_bands(cls, bands: np.ndarray, colours: int | None = None, **rest: Any) -> "Picture":
        """From [H,W,C]: grey or RGB, then alpha if there is one."""
        if bands.dtype.kind == "f":
            check_range(bands)
        colours = colours or (1 if bands.shape[2] < 3 else 3)
        return cls(bands[..., :colours], bands[..., colours:] if bands.shape[2] > colours else None, **rest)

    @property
    def camera(self) -> str:
        """Differs between photos that cannot share a camera and a focal length."""
        return camera_in(self.metadata.exif)

    def bands(self) -> np.ndarray:
        return self.pixels if self.alpha is None else np.concatenate([self.pixels, self.alpha], 2)

    def rgb(self) -> np.ndarray:
        return np.ascontiguousarray(np.broadcast_to(self.pixels, (*self.pixels.shape[:2], 3)))


def codec(kind: str) -> ModuleType:
    """The module that reads and writes a format, loaded when it is first met."""
    return import_module(f"zoo.media.{'heif' if kind in HEIF_FORMATS else kind.lower()}")


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ZooError(f"{width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels; downscale it")


def check_range(pixels: np.ndarray) -> None:
    low, high = float(pixels.min()), float(pixels.max())
    if not -0.01 <= low <= high <= 1.01:
        raise ZooError(f"float pixels must be in [0, 1], not {low:g} to {high:g}; divide 0-255 values by 255")
