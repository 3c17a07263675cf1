"""Small sRGB copies of a picture, for the browser."""

from pathlib import Path

import numpy as np
from PIL import Image

from zoo.media.picture import Picture
from zoo.ops.pixels import converted

PREVIEW, THUMBNAIL = 1600, 240
CHECK = 12  # the side of the squares that show through transparency


def write_preview(picture: Picture, folder: Path) -> Path:
    """Writes `thumbnail.jpg` beside it."""
    bands = converted(picture.bands(), np.uint8)
    image = Image.fromarray(bands[..., 0] if bands.shape[2] == 1 else bands)
    image.thumbnail((PREVIEW, PREVIEW), reducing_gap=1)
    if picture.alpha is not None:  # or the photo before would show through the photo after
        squares = (np.indices(image.size[::-1]) // CHECK).sum(0) % 2
        image = Image.alpha_composite(
            Image.fromarray(np.uint8(204 + 51 * squares)).convert("RGBA"), image.convert("RGBA")
        )
    image = image.convert("RGB")
    image.save(preview := folder / "preview.jpg", quality=92, subsampling=0)
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    image.save(folder / "thumbnail.jpg", quality=85)
    return preview
