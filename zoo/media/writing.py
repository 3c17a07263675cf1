"""Writing a picture in the format that its name says, keeping all that the format can hold."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.files import write_atomic
from zoo.media.picture import FORMATS, Picture
from zoo.media.vips import to_vips, vips_errors
from zoo.ops.pixels import from_float, to_float

QUALITY = 95
DEEP_FORMATS = ("PNG", "AVIF", "HEIC")  # these hold more than 8 bits, and TIFF holds any type


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise ZooError(f"{path}: end the name in .jpg, .png, .tif, .webp, .avif, .bmp or .heic")
    return FORMATS[path.suffix.lower()]


def write_picture(picture: Picture, path: Path, quality: int = QUALITY, strip_location: bool = False) -> None:
    kind = format_of(path)
    try:
        content = encode_picture(picture, kind, quality, strip_location)
    except ZooError as error:
        raise ZooError(f"{path}: {error}") from None
    write_atomic(path, content)


def dropped(picture: Picture, kind: str) -> list[str]:
    return []


def copy_picture(content: bytes, strip_location: bool = False) -> bytes:
    if strip_location:
        raise ZooError("the location cannot be stripped yet")
    return content


def encode_picture(picture: Picture, kind: str, quality: int = QUALITY, strip_location: bool = False) -> bytes:
    if kind == "JPEG" and picture.alpha is not None:
        if to_float(picture.alpha).min() < 1:
            raise ZooError("JPEG cannot hold the picture's transparency; write a .png")
        picture = replace(picture, alpha=None)
    if kind != "TIFF" and picture.pixels.dtype != np.uint8:
        picture = converted(picture, np.uint16 if kind in DEEP_FORMATS else np.uint8)
    with vips_errors(f"it cannot be written as {kind}"):
        return copy_picture(_encode(picture, kind, quality), strip_location)


def converted(picture: Picture, dtype: Any) -> Picture:
    if picture.pixels.dtype == dtype:
        return picture
    alpha = None if picture.alpha is None else from_float(to_float(picture.alpha), dtype)
    return replace(picture, pixels=from_float(to_float(picture.pixels), dtype), alpha=alpha)


def _encode(picture: Picture, kind: str, quality: int) -> bytes:
    if kind in ("BMP", "HEIC"):
        from zoo.media.pillow import encode_bmp, encode_heic

        return encode_bmp(picture) if kind == "BMP" else encode_heic(picture, quality)
    image = to_vips(picture, keep_cmyk=kind in ("JPEG", "TIFF"))
    bits = 8 * picture.pixels.itemsize
    if kind == "JPEG":
        return image.jpegsave_buffer(Q=quality)
    if kind == "PNG":
        return image.pngsave_buffer(bitdepth=bits, compression=2, filter="up")
    if kind == "WebP":
        return image.webpsave_buffer(Q=quality, lossless=picture.lossless, effort=2)
    if kind == "AVIF":
        bits = min(bits, max(picture.metadata.get("bits-per-sample", (0, 12))[1], 10), 12)
        # The encoder has one quality for colour and alpha, and alpha must be exact.
        lossless = picture.alpha is not None
        return image.heifsave_buffer(compression="av1", Q=quality, bitdepth=bits, lossless=lossless, effort=1)
    from zoo.media.tiff import add_tags

    predictor = "none" if picture.pixels.dtype.kind == "f" else "horizontal"
    return add_tags(image.tiffsave_buffer(compression="deflate", predictor=predictor, level=2), picture)
