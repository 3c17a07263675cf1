"""A decoded picture, and the formats that the zoo knows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zoo.errors import ZooError

MAX_PIXELS = 250_000_000

FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIC"),
    ".png": "PNG",
    ".webp": "WebP",
    ".avif": "AVIF",
    ".bmp": "BMP",
}
RAW_NAMES = "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srw x3f"
RAW_SUFFIXES = frozenset(f".{name}" for name in RAW_NAMES.split())
# Pictures that a folder's owner would miss, so they are refused by name and not passed over.
OTHER_SUFFIXES = frozenset((".apng", ".exr", ".gif", ".hdr", ".jp2", ".jxl", ".mpo", ".pgm", ".ppm", ".psd", ".tga"))
PICTURE_SUFFIXES = frozenset({*FORMATS, *RAW_SUFFIXES, *OTHER_SUFFIXES})

VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
VIDEO_SUFFIXES = frozenset({*VIDEO_FORMATS, ".3gp", ".avi", ".m2ts", ".mpeg", ".mpg", ".mts", ".wmv"})


@dataclass(frozen=True)
class Picture:
    """An upright picture.

    pixels: [H,W,1] grey or [H,W,3] RGB; uint8, uint16, or float in [0, 1].
    alpha: [H,W,1] of the same type, not premultiplied.
    metadata: EXIF, ICC profile and the like, as libvips fields: a name to its type and value.
    """

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    metadata: dict[str, tuple[int, Any]] = field(default_factory=dict)
    dots_per_mm: tuple[float, float] | None = None
    orientation: int = 1  # the EXIF orientation by which it was turned upright
    cmyk: bool = False
    format: str | None = None  # of the file that it came from
    camera: str = ""  # differs between photos that cannot share a camera and a focal length
    lossless: bool = False  # for the formats that may be either

    @classmethod
    def from_bands(cls, bands: np.ndarray, **rest: Any) -> "Picture":
        """From [H,W,1..4]: grey or RGB, then alpha if there is one."""
        if bands.dtype.kind == "f":
            check_range(bands)
        colours = 1 if bands.shape[2] < 3 else 3
        return cls(bands[..., :colours], bands[..., colours:] if bands.shape[2] > colours else None, **rest)

    def bands(self) -> np.ndarray:
        return self.pixels if self.alpha is None else np.concatenate([self.pixels, self.alpha], 2)

    def rgb(self) -> np.ndarray:
        return np.ascontiguousarray(np.broadcast_to(self.pixels, (*self.pixels.shape[:2], 3)))


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ZooError(f"{width}x{height} is past the limit of {MAX_PIXELS // 10**6} megapixels; downscale it")


def check_range(pixels: np.ndarray) -> None:
    low, high = float(pixels.min()), float(pixels.max())
    if not -0.01 <= low <= high <= 1.01:
        raise ZooError(f"float pixels must be in [0, 1], not {low:g} to {high:g}; divide 0-255 values by 255")
