"""Between a picture as a file stores it and as the models take it: its colour, depth, orientation and metadata."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from zoo.media import exif, photoshop, xmp
from zoo.media.colour import (
    ADOBE_RGB,
    HLG,
    PQ,
    SRGB,
    Encoding,
    MatrixEncoding,
    cicp_encoding,
    colorants,
    gamma_curve,
    srgb_curve,
    to_srgb_matrix,
)
from zoo.media.icc import IdealInks, describes, make_profile, profile_encoding
from zoo.media.metadata import Metadata, Trailer
from zoo.media.picture import HEIF_FORMATS, Original, Picture
from zoo.media.working import brightest, from_working, to_working
from zoo.ops.pixels import converted

DEEP_FORMATS = ("PNG", *HEIF_FORMATS)  # these hold more than 8 bits, and TIFF holds any type


def for_models(stored: Picture) -> Picture:
    """An upright picture, from its own encoding to sRGB."""
    if (encoding := encoding_of(stored.metadata, stored.pixels.shape[2])) is None:
        return stored
    # Display P3, which phones write, has sRGB's own curve, so 8 bits lose nothing that shows and are quicker.
    shallow = stored.pixels.dtype == np.uint8 and isinstance(encoding, MatrixEncoding) and encoding.has_srgb_curve
    working = to_working(stored.pixels, encoding, np.uint8 if shallow else np.uint16)
    alpha = None if stored.alpha is None else retyped(stored.alpha, working.dtype)
    return replace(
        stored, pixels=working, alpha=alpha, original=Original(stored.pixels, stored.alpha, working, encoding)
    )


def for_format(picture: Picture, kind: str | None) -> Picture:
    """Still upright, but in the encoding and depth to store: its own, as far as the format holds them."""
    original, metadata = picture.original, picture.metadata
    dtype = (original or picture).pixels.dtype
    if kind not in ("TIFF", None) and dtype != np.uint8:
        dtype = np.dtype(np.uint16 if kind in DEEP_FORMATS else np.uint8)
    alpha = original.alpha if original and picture.alpha is not None else picture.alpha
    stored = replace(picture, alpha=None if alpha is None else retyped(alpha, dtype), original=None)
    untagged = replace(metadata, icc=b"", cicp=None, gamma=None, chromaticities=None)
    if original is None:
        fits = kind is None or not metadata.icc or _holds_profile(kind, metadata.icc)
        return replace(stored, pixels=retyped(picture.pixels, dtype), metadata=metadata if fits else untagged)
    if picture.pixels.shape != original.working.shape:  # resized, so only what it shows is left
        return for_format(Picture(picture.pixels, picture.alpha), kind)
    encoding = original.encoding
    convert = partial(from_working, picture.pixels, original.working, original.pixels, encoding, dtype=dtype)
    if _holds_encoding(picture, original, kind, dtype):
        return replace(stored, pixels=convert())
    if _is_hdr(encoding):
        return replace(stored, pixels=convert(SRGB, peak=brightest(original.pixels, encoding)), metadata=untagged)
    matrix = encoding.matrix if isinstance(encoding, MatrixEncoding) else None
    if matrix is None or kind == "BMP" or picture.pixels.shape[2] == 1:
        return replace(stored, pixels=retyped(picture.pixels, dtype), metadata=untagged)
    wide = MatrixEncoding((srgb_curve,), matrix)
    return replace(stored, pixels=convert(wide), metadata=replace(untagged, icc=make_profile(matrix)))


def carried(picture: Picture, kind: str | None, orientation: int) -> Metadata:
    """The metadata for new pixels: without previews, and true to the file that they go into."""
    metadata, same = picture.metadata, kind == picture.format or {kind, picture.format} == set(HEIF_FORMATS)
    trailer = metadata.trailer if same or kind == "JPEG" else Trailer()
    packet = xmp.refreshed(metadata.xmp, trailer.clip and trailer.clip[0], f"image/{kind}".lower().encode())
    return replace(
        metadata,
        exif=exif.with_orientation(exif.without_thumbnail(metadata.exif), orientation),
        xmp=packet if same and orientation == picture.orientation else xmp.with_orientation(packet, orientation),
        extended_xmp=xmp.refreshed(metadata.extended_xmp, None, b""),
        photoshop=photoshop.without_thumbnails(metadata.photoshop),
        native=metadata.native if same else (),
        trailer=trailer,
    )


def turned(picture: Picture, turn: Callable[[np.ndarray, int], np.ndarray]) -> Picture:
    def apply(plane: np.ndarray | None) -> Any:
        return None if plane is None else turn(plane, picture.orientation)

    return replace(picture, pixels=apply(picture.pixels), alpha=apply(picture.alpha))


def encoding_of(metadata: Metadata, channels: int) -> Encoding | None:
    """None for sRGB, which a file that says nothing is taken to be."""
    profiled = describes(metadata.icc, channels)
    if channels == 4:
        return (profile_encoding(metadata.icc) if profiled else None) or IdealInks()
    if metadata.cicp and (metadata.cicp[1] in (PQ, HLG) or not profiled):
        return cicp_encoding(*metadata.cicp)
    if profiled:
        return profile_encoding(metadata.icc)
    if metadata.gamma or metadata.chromaticities:
        return _png_encoding(metadata.gamma, metadata.chromaticities)
    return _adobe_rgb() if channels == 3 and exif.is_adobe_rgb(metadata.exif) else None


@lru_cache(16)
def _png_encoding(gamma: float | None, points: tuple[float, ...] | None) -> Encoding | None:
    # A gamma of 1/2.2 is how the standard tells programs to mark sRGB.
    plain = gamma is None or abs(gamma - 1 / 2.2) < 0.006 or not 0.1 <= gamma <= 10
    curve = srgb_curve if plain or not gamma else partial(gamma_curve, 1 / gamma)
    try:
        with np.errstate(all="raise"):
            matrix = to_srgb_matrix(colorants((*points[2:], *points[:2]))) if points else None
    except (ValueError, ArithmeticError):  # no colours at all, which viewers too pass over
        matrix = None
    encoding = MatrixEncoding((curve,), matrix)
    return None if encoding.is_srgb else encoding


@lru_cache(1)
def _adobe_rgb() -> Encoding:
    return MatrixEncoding((partial(gamma_curve, 563 / 256),), to_srgb_matrix(colorants(ADOBE_RGB)))


def _is_hdr(encoding: Encoding) -> bool:
    return isinstance(encoding, MatrixEncoding) and encoding.headroom > 1


def _holds_profile(kind: str, profile: bytes) -> bool:
    # libvips writes grey as RGB in these two, which a grey profile would not describe.
    return kind != "BMP" and not (profile[16:20] == b"GRAY" and kind in ("WebP", "AVIF"))


def _holds_encoding(picture: Picture, original: Original, kind: str | None, dtype: np.dtype) -> bool:
    metadata, encoding, channels = picture.metadata, original.encoding, original.pixels.shape[2]
    if kind is None or kind == picture.format:
        return True
    if channels == 4:
        return kind in ("JPEG", "TIFF")
    if _is_hdr(encoding) or not describes(metadata.icc, channels):
        return kind in HEIF_FORMATS and (metadata.cicp is not None or _is_hdr(encoding))
    # Nearly linear numbers would band in 8 bits.
    bands = dtype == np.uint8 != original.pixels.dtype and encoding.to_light(np.full((1, channels), 0.5)).mean() > 0.35
    return _holds_profile(kind, metadata.icc) and not bands


def retyped(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if pixels.dtype == dtype:
        return pixels
    if pixels.dtype == np.uint16 and dtype == np.uint8:  # a table is several times quicker than the arithmetic
        return converted(np.arange(2**16, dtype=np.uint16), dtype)[pixels]
    return converted(pixels, dtype)
