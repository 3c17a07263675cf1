"""Pillow's images."""

import numpy as np
from PIL import Image, ImageOps

from zoo.errors import ZooError
from zoo.media import exif
from zoo.media.metadata import Metadata
from zoo.media.picture import Picture, check_size


def stored_in(image: Image.Image) -> Picture:
    """Upright, but still in the image's own encoding."""
    if getattr(image, "n_frames", 1) > 1 and image.format not in ("MPO", "HEIF"):
        raise ZooError("this image has several frames; pass each one as frame.copy()")
    check_size(*image.size)
    image = ImageOps.exif_transpose(image)
    info, nclx = image.info, image.info.get("nclx_profile")
    metadata = Metadata(
        exif=(info.get("exif") or b"").removeprefix(exif.PREFIX),
        xmp=packet.encode() if isinstance(packet := info.get("xmp") or b"", str) else packet,
        dpi=(float(info["dpi"][0]), float(info["dpi"][1])) if min(info.get("dpi", [0])) > 0 else None,
        icc=info.get("icc_profile") or b"",
        cicp=(nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None,
        gamma=None if "srgb" in info else info.get("gamma"),
        chromaticities=None if "srgb" in info else info.get("chromaticity"),
    )
    if image.mode.startswith("I"):
        values = np.asarray(image)
        if values.min() < 0 or values.max() > 65535:
            raise ZooError("32-bit integer images are not read; convert it to 16 bits")
        return Picture(values.astype(np.uint16)[..., None], metadata=metadata)
    if image.mode == "CMYK":
        return Picture(np.asarray(image), metadata=metadata)
    if image.mode != "F":
        mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        image = image.convert(mode + "A" * image.has_transparency_data)
    return Picture.from_bands(np.atleast_3d(np.asarray(image)), metadata=metadata)


def to_pil(stored: Picture) -> Image.Image:
    bands, metadata = stored.bands(), stored.metadata
    if stored.pixels.shape[2] == 4:
        image = Image.frombytes("CMYK", bands.shape[1::-1], bands.tobytes())
    else:
        image = Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands)
    info = {
        "exif": metadata.exif and exif.PREFIX + metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
        "icc_profile": metadata.icc,
        "gamma": metadata.gamma,
        "chromaticity": metadata.chromaticities,
    }
    image.info.update({key: value for key, value in info.items() if value})
    return image
