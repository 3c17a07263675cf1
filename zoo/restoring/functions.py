"""`zoo.fix`, `zoo.enhance` and `zoo.dehaze`."""

import os
from typing import Any, Literal, TypedDict, Unpack

from zoo.restoring.options import Options
from zoo.restoring.photo import map_photo
from zoo.restoring.restorer import Restorer, Settings


class Keywords(TypedDict, total=False):
    """As the command's options of the same names."""

    model: str | os.PathLike[str] | list[str] | None
    strength: float
    exposure: float
    shadows: float
    denoise: float | None
    force: bool
    strip_location: bool
    tile: int | None
    tta: bool
    device: str | None


def fix(photo: Any, **keywords: Unpack[Keywords]) -> Any:
    """Brighten a photo if it is dark, dehaze it if it is hazy, and else leave it as it is.

    A path, bytes, a file object, a PIL image, an array or a tensor comes back as the like. A path or a file object
    gives an image whose `save` writes what the command writes. A Swift model needs no torch, and stays open.
    """
    return _restore("auto", photo, **keywords)


def enhance(photo: Any, **keywords: Unpack[Keywords]) -> Any:
    """Brighten a photo, unless it is plainly not dark. See `zoo.fix`."""
    return _restore("lowlight", photo, **keywords)


def dehaze(photo: Any, **keywords: Unpack[Keywords]) -> Any:
    """Clear the haze from a photo, unless it plainly has none. See `zoo.fix`."""
    return _restore("dehaze", photo, **keywords)


def _restore(
    task: Literal["auto", "lowlight", "dehaze"],
    photo: Any,
    model: str | os.PathLike[str] | list[str] | None = None,
    force: bool = False,
    strip_location: bool = False,
    device: str | None = None,
    **options: Any,
) -> Any:
    models = tuple(map(os.fsdecode, model if isinstance(model, list | tuple) else [model] if model else []))
    restorer = Restorer(Settings(task, models, Options(**options), force, device=device))
    return map_photo(photo, restorer.restore, strip_location)
