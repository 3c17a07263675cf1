"""BMP, which libvips lacks."""

import io
import struct

import numpy as np
from PIL import BmpImagePlugin

from zoo.media.picture import Picture
from zoo.media.pillow import stored_in, to_pil


def decode(content: bytes, least: int | None) -> Picture:
    # Not `Image.open`, whose own pixel limit is lower than the zoo's.
    return stored_in(BmpImagePlugin.BmpImageFile(io.BytesIO(content)))


def encode(picture: Picture, quality: int) -> bytes:
    if picture.alpha is None:
        buffer = io.BytesIO()
        to_pil(picture).save(buffer, "BMP", dpi=picture.metadata.dpi or (96, 96))
        return buffer.getvalue()
    # Pillow writes alpha under a header that tells readers to ignore it; a V4 header names the channel.
    height, width = picture.pixels.shape[:2]
    rows = np.concatenate([picture.rgb()[..., ::-1], picture.alpha], 2)[::-1].tobytes()
    masks = 0xFF0000, 0xFF00, 0xFF, 0xFF000000
    header = struct.pack("<IiiHHII16x4I4s48x", 108, width, height, 1, 32, 3, len(rows), *masks, b"BGRs")
    return struct.pack("<2sI4xI", b"BM", 122 + len(rows), 122) + header + rows
