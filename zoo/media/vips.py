"""libvips, set up for the zoo, and a Picture's way into and out of it."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyvips

from zoo.errors import ZooError
from zoo.media.picture import Picture
from zoo.ops.pixels import from_float, to_float

pyvips.cache_set_max(0)  # the cache would hold on to every photo of a folder
logging.getLogger("pyvips").setLevel(logging.ERROR)

TYPES = {"uchar": np.uint8, "ushort": np.uint16, "float": np.float32, "double": np.float64}
ICC = "icc-profile-data"
KEPT_FIELDS = ("exif-", "xmp-data", "iptc-data", ICC, "png-comment-", "bits-per-sample", "resolution-unit")
XMP_ORIENTATION = re.compile(rb"(tiff:Orientation(?:=[\"']|>))[2-8]")


@contextmanager
def vips_errors(problem: str) -> Iterator[None]:
    try:
        yield
    except pyvips.Error as error:
        detail = (error.detail or error.message).strip().splitlines()[0]
        raise ZooError(f"{problem} ({detail})") from None


def from_vips(image: pyvips.Image, lossless: bool = False) -> Picture:
    orientation = image.get("orientation") if image.get_typeof("orientation") else 1
    if orientation != 1:
        image = image.copy_memory().autorot()
    metadata = {
        name: (image.get_typeof(name), image.get(name))
        for name in image.get_fields()
        # IFD1 is the embedded preview, which would still show the old picture.
        if name.startswith(KEPT_FIELDS) and not name.startswith("exif-ifd1-")
    }
    if "xmp-data" in metadata:
        kind, xmp = metadata["xmp-data"]
        metadata["xmp-data"] = kind, XMP_ORIENTATION.sub(rb"\g<1>1", xmp)
    cmyk = image.interpretation == "cmyk"
    if image.format not in TYPES or image.bands > 4 + cmyk:
        raise ZooError(f"{image.bands} channels of type {image.format} are not a photo; save it as RGB")
    if cmyk:
        bands = _cmyk_to_rgb(image)
    elif image.interpretation in ("lab", "labq", "labs", "xyz"):
        raise ZooError("Lab and XYZ pictures are not read; save it as RGB")
    else:
        bands = _array(image)
    stored = {"dots_per_mm": (image.xres, image.yres), "orientation": orientation, "cmyk": cmyk, "lossless": lossless}
    return Picture.from_bands(bands, metadata=metadata, **stored)


def to_vips(picture: Picture, keep_cmyk: bool) -> pyvips.Image:
    image = _image(picture.bands())
    metadata = dict(picture.metadata)
    if picture.cmyk and keep_cmyk:
        image = _rgb_to_cmyk(image, metadata.get(ICC))
    elif picture.cmyk:
        metadata.pop(ICC, None)  # it describes inks, and the pixels are sRGB
    resolution = dict(zip(("xres", "yres"), picture.dots_per_mm or (), strict=False))
    image = image.copy(**resolution)
    for name, (kind, value) in metadata.items():
        image.set_type(kind, name, value)
    image.set_type(pyvips.GValue.gint_type, "orientation", 1)  # or the old one in the EXIF data would stand
    return image


def _array(image: pyvips.Image) -> np.ndarray:
    return np.frombuffer(image.write_to_memory(), TYPES[image.format]).reshape(image.height, image.width, -1)


def _image(bands: np.ndarray, interpretation: str | None = None) -> pyvips.Image:
    height, width, count = bands.shape
    kind = next(name for name, dtype in TYPES.items() if dtype == bands.dtype)
    grey, colour = ("grey16", "rgb16") if kind == "ushort" else ("b-w", "srgb")
    image = pyvips.Image.new_from_memory(np.ascontiguousarray(bands).data, width, height, count, kind)
    return image.copy(interpretation=interpretation or (grey if count < 3 else colour))


def _depth(image: pyvips.Image) -> int:
    return 16 if image.format == "ushort" else 8


def _cmyk_to_rgb(image: pyvips.Image) -> np.ndarray:
    if image.get_typeof(ICC):
        return _array(image.icc_transform("srgb", embedded=True, depth=_depth(image)))
    inks = _array(image)  # with no profile, inks are taken as ideal, as Pillow does
    rgb = from_float((1 - to_float(inks[..., :3])) * (1 - to_float(inks[..., 3:4])), inks.dtype)
    return np.concatenate([rgb, inks[..., 4:]], 2)


def _rgb_to_cmyk(image: pyvips.Image, profile: tuple[int, Any] | None) -> pyvips.Image:
    if profile:
        lab = image[:3].icc_import(input_profile="srgb").copy()
        lab.set_type(profile[0], ICC, profile[1])
        inks = lab.icc_export(depth=_depth(image))
        return inks.bandjoin(image[3]) if image.bands > 3 else inks
    bands = _array(image)
    rgb = to_float(bands[..., :3])
    white = rgb.max(2, keepdims=True)
    inks = from_float(np.concatenate([(white - rgb) / np.maximum(white, 1e-6), 1 - white], 2), bands.dtype)
    return _image(np.concatenate([inks, bands[..., 3:]], 2), "cmyk")
