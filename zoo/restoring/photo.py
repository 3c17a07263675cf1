"""`model.restore`: a path, a PIL image or an array in, the like out."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from zoo.engines.torch_engine import TorchEngine
from zoo.errors import ZooError
from zoo.interfaces.backbone import Backbone, PhotoLike
from zoo.media.picture import Picture, check_size
from zoo.media.pillow import from_pil, to_pil
from zoo.media.reading import read_picture
from zoo.restoring.pixels import Options, restore_picture


def restore_photo(model: Backbone, photo: PhotoLike, options: Options) -> Any:
    engine = TorchEngine(model)

    def restored(picture: Picture) -> Picture:
        return restore_picture(engine, picture, options)

    if isinstance(photo, np.ndarray):
        return restored(_from_array(photo)).bands().reshape(photo.shape)
    if isinstance(photo, Image.Image):
        return to_pil(restored(from_pil(photo)))
    if isinstance(photo, str | os.PathLike):
        picture = restored(read_picture(Path(photo).expanduser()))
        bands = picture.bands()
        # Pillow would cut deep colour to 8 bits, so such a file comes back as an array.
        return bands if bands.dtype != np.uint8 and bands.shape[2] > 1 else to_pil(picture)
    if isinstance(photo, torch.Tensor):
        if photo.ndim not in (3, 4) or photo.shape[-3] != 3 or not photo.is_floating_point():
            raise ZooError(
                f"expected a float tensor [3,H,W] or [B,3,H,W] in [0, 1], not {photo.dtype} {list(photo.shape)}"
            )
        images = photo.detach().reshape(-1, *photo.shape[-3:]).permute(0, 2, 3, 1).float().cpu().numpy()
        outputs = np.stack([restored(_from_array(each)).pixels for each in images])
        return torch.from_numpy(outputs).permute(0, 3, 1, 2).reshape(photo.shape).to(photo)
    raise ZooError(f"restore takes a path, a PIL image, an array or a tensor, not {type(photo).__name__}")


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4) or not array.size:
        raise ZooError(f"expected an array [H,W] or [H,W,C] with 1 to 4 channels last, not {list(array.shape)}")
    if array.dtype.kind != "f" and (array.dtype.kind != "u" or array.itemsize > 2):
        raise ZooError(f"expected uint8, uint16 or floats in [0, 1], not {array.dtype}; convert it with astype")
    check_size(array.shape[1], array.shape[0])
    return Picture.from_bands(np.atleast_3d(array))
