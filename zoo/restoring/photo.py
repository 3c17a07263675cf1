"""Whatever Python calls a photo to a Picture, and a restored Picture back to the like."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from zoo.errors import ZooError
from zoo.media.converting import for_models
from zoo.media.picture import Picture, check_size
from zoo.media.pillow import stored_in
from zoo.media.reading import decode_picture, read_content
from zoo.media.results import Saver, as_bytes, as_image, as_pil
from zoo.restoring.pixels import Options, restore_picture

if TYPE_CHECKING:
    from zoo.interfaces.backbone import Backbone, PhotoLike


def restore_photo(model: "Backbone", photo: "PhotoLike", options: Options) -> Any:
    from zoo.engines.torch_engine import TorchEngine

    engine = TorchEngine(model)
    return map_photo(photo, lambda picture: restore_picture(engine, picture, options))


def map_photo(photo: Any, treat: Callable[[Picture], Picture], strip_location: bool = False) -> Any:
    """Treat a path, bytes, a file object, a PIL image, an array or a tensor, and return the like.

    A path or a file object gives an image with `save`. If `treat` returns the very Picture that it was given, a file is
    saved byte for byte.
    """
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    if torch and isinstance(photo, torch.Tensor):
        if photo.ndim not in (3, 4) or photo.shape[-3] != 3 or not photo.is_floating_point():
            raise ZooError(
                f"expected a float tensor [3,H,W] or [B,3,H,W] in [0, 1], not {photo.dtype} {list(photo.shape)}"
            )
        images = photo.detach().reshape(-1, *photo.shape[-3:]).permute(0, 2, 3, 1).float().cpu().numpy()
        outputs = np.stack([treat(_from_array(image)).pixels for image in images])
        return torch.from_numpy(outputs).permute(0, 3, 1, 2).reshape(photo.shape).to(photo)
    picture, content = _opened(photo)
    result = treat(picture)
    if isinstance(photo, np.ndarray):
        return photo.copy() if result is picture else result.bands().reshape(photo.shape)
    if isinstance(photo, Image.Image):
        return as_pil(result, strip_location)
    like = as_bytes if isinstance(photo, bytes | bytearray | memoryview) else as_image
    attributes = Path(photo).expanduser().stat() if isinstance(photo, str | os.PathLike) else None
    return like(Saver(result, strip_location, content if result is picture else None, attributes))


def _opened(photo: Any) -> tuple[Picture, bytes | None]:
    """The picture, and its file if it has one."""
    path = None
    if isinstance(photo, np.ndarray):
        return _from_array(photo), None
    if isinstance(photo, Image.Image):
        return for_models(stored_in(photo)), None
    if isinstance(photo, str | os.PathLike):
        content = read_content(path := Path(photo).expanduser())
    elif isinstance(photo, bytes | bytearray | memoryview):
        content = bytes(photo)
    elif not hasattr(photo, "read"):
        kinds = "a path, bytes, a file object, a PIL image, an array or a tensor"
        raise ZooError(f"a photo is {kinds}, not {type(photo).__name__}")
    elif not isinstance(photo.read(0), bytes):
        raise ZooError('the file is open as text; open it with "rb"')
    else:
        content = photo.read()
    return decode_picture(content, path=path), content


def _from_array(array: np.ndarray) -> Picture:
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4) or not array.size:
        raise ZooError(f"expected an array [H,W] or [H,W,C] with 1 to 4 channels last, not {list(array.shape)}")
    if array.dtype.kind != "f" and (array.dtype.kind != "u" or array.itemsize > 2):
        raise ZooError(f"expected uint8, uint16 or floats in [0, 1], not {array.dtype}; convert it with astype")
    check_size(array.shape[1], array.shape[0])
    return Picture.from_bands(np.atleast_3d(np.asarray(array)))
