"""Pillow's images, and the two formats that libvips lacks: BMP and HEIC."""

import io
import struct
from dataclasses import replace
from typing import Any

import numpy as np
import pyvips
from PIL import BmpImagePlugin, ExifTags, Image, ImageOps

from zoo.errors import ZooError
from zoo.media.picture import Picture, check_size
from zoo.media.vips import ICC, from_vips, to_vips

BLOBS = {"exif": "exif-data", "icc_profile": ICC, "xmp": "xmp-data"}


def from_pil(image: Image.Image) -> Picture:
    if getattr(image, "n_frames", 1) > 1 and image.format != "MPO":
        raise ZooError("this image has several frames; pass each one as frame.copy()")
    check_size(*image.size)
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        values = np.asarray(image)
        if values.min() < 0 or values.max() > 65535:
            raise ZooError("32-bit integer images are not read; convert it to 16 bits")
        return Picture(values.astype(np.uint16)[..., None], metadata=_metadata(image.info))
    if image.mode == "CMYK":
        inks = pyvips.Image.new_from_array(np.asarray(image), interpretation="cmyk").copy()
        for name, (kind, value) in _metadata(image.info).items():
            inks.set_type(kind, name, value)
        return from_vips(inks)
    if image.mode != "F":
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        image = image.convert(mode + "A" * image.has_transparency_data)
    return Picture.from_bands(np.atleast_3d(np.asarray(image)), metadata=_metadata(image.info))


def to_pil(picture: Picture) -> Image.Image:
    bands = picture.bands()
    if bands.dtype != np.uint8 and (bands.shape[2] > 1 or picture.cmyk):
        raise ZooError("Pillow holds only 8 bits of colour")
    if picture.cmyk and picture.alpha is None:
        image = Image.frombytes("CMYK", bands.shape[1::-1], bytes(to_vips(picture, True).write_to_memory()))
    else:
        image = Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands)
    image.info.update(info_of(picture))
    return image


def decode_bmp(content: bytes) -> Picture:
    # Not `Image.open`, whose own pixel limit is lower than the zoo's.
    return from_pil(BmpImagePlugin.BmpImageFile(io.BytesIO(content)))


def encode_bmp(picture: Picture) -> bytes:
    if picture.alpha is None:
        buffer = io.BytesIO()
        to_pil(replace(picture, cmyk=False)).save(buffer, "BMP")
        return buffer.getvalue()
    # Pillow writes alpha under a header that tells readers to ignore it; a V4 header names the channel.
    height, width = picture.pixels.shape[:2]
    rows = np.concatenate([picture.rgb()[..., ::-1], picture.alpha], 2)[::-1].tobytes()
    masks = 0xFF0000, 0xFF00, 0xFF, 0xFF000000
    header = struct.pack("<IiiHHII16x4I4s48x", 108, width, height, 1, 32, 3, len(rows), *masks, b"BGRs")
    return struct.pack("<2sI4xI", b"BM", 122 + len(rows), 122) + header + rows


def decode_heic(content: bytes) -> Picture:
    file = _pillow_heif().open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    if len(file) > 1:
        raise ZooError(f"it holds {len(file)} pictures; save them as separate files")
    check_size(*file.size)
    bands = np.atleast_3d(np.array(file))
    _pillow_heif().set_orientation(file.info)  # the decoder has already turned the pixels
    metadata = _metadata(file.info) | {"bits-per-sample": (pyvips.GValue.gint_type, file.info["bit_depth"])}
    return Picture.from_bands(bands, metadata=metadata)


def encode_heic(picture: Picture, quality: int) -> bytes:
    bands = picture.bands()
    mode = ("L", "LA", "RGB", "RGBA")[bands.shape[2] - 1] + (";16" if bands.dtype == np.uint16 else "")
    heif = _pillow_heif()
    heif.options.SAVE_HDR_TO_12_BIT = picture.metadata.get("bits-per-sample", (0, 10))[1] > 10
    buffer = io.BytesIO()
    exact = {"quality": -1, "chroma": 444} if picture.alpha is not None else {"quality": quality}
    heif.encode(mode, bands.shape[1::-1], bands.tobytes(), buffer, **exact, **info_of(picture))
    return buffer.getvalue()


def _pillow_heif() -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise ZooError("HEIC needs the extra 'heic': pip install pillow-heif") from None
    return pillow_heif


def _metadata(info: dict[Any, Any]) -> dict[str, tuple[int, Any]]:
    blobs = {name: (pyvips.GValue.blob_type, info[key]) for key, name in BLOBS.items() if info.get(key)}
    return blobs | (exif_fields(info["exif"]) if info.get("exif") else {})


def exif_fields(exif: bytes) -> dict[str, tuple[int, Any]]:
    """libvips writes only the EXIF tags that it has as fields, and makes those only when it loads a file."""
    carrier = io.BytesIO()
    Image.new("L", (1, 1)).save(carrier, "PNG", exif=exif)
    fields = from_vips(pyvips.Image.pngload_buffer(carrier.getvalue())).metadata
    return {name: each for name, each in fields.items() if name.startswith("exif-")}


def info_of(picture: Picture) -> dict[str, bytes]:
    info = {key: picture.metadata[name][1] for key, name in BLOBS.items() if name in picture.metadata}
    if "exif" in info:
        exif = Image.Exif()
        exif.load(info["exif"])
        if exif.get(ExifTags.Base.Orientation, 1) != 1:
            exif[ExifTags.Base.Orientation] = 1
            info["exif"] = exif.tobytes()
    return info
