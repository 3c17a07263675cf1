"""`zoo.explain`: whatever maps a model names, as pictures."""

from pathlib import Path

import numpy as np
import torch
from matplotlib import colormaps
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from zoo.engines.torch_engine import evaluating
from zoo.interfaces.backbone import Backbone
from zoo.media.reading import read_picture
from zoo.models.building import build
from zoo.ops.pixels import from_float, to_float

SIDE = 512
LEAST = 320  # a smaller photo is drawn larger, so that its captions fit


def explain(model: Backbone | str | Path, photo: str | Path) -> dict[str, np.ndarray]:
    """Captions to 8-bit RGB pictures of one size: the photo, the result, and each of the model's maps.

    The model sees the photo shrunk to 512 pixels a side.
    """
    model = model if isinstance(model, Backbone) else build(model)
    pixels = read_picture(Path(photo).expanduser()).rgb()
    step = max(max(pixels.shape[:2]) // (2 * SIDE), 1)
    image = torch.from_numpy(to_float(pixels[::step, ::step])).permute(2, 0, 1)[None]

    def shape(longest: int) -> list[int]:
        return [max(round(side * longest / max(image.shape[2:])), 1) for side in image.shape[2:]]

    if max(image.shape[2:]) > SIDE:
        image = F.interpolate(image, shape(SIDE), mode="bilinear", antialias=True)
    image = image.to(next(model.parameters(), image))
    with torch.no_grad(), evaluating(model):
        maps = {"photo": image, "result": model(image)} | model.explain(image)
    height, width = shape(max(*image.shape[2:], LEAST))
    drawn = (_drawn(name, each[0].float().cpu()) for name, each in maps.items() if each.ndim == 4)
    return {
        caption: np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR))
        for caption, picture in drawn
    }


def _drawn(name: str, values: Tensor) -> tuple[str, np.ndarray]:
    """Three channels are colours. Any other number is drawn as its magnitude, from dark to bright."""
    name, values = name.replace("_", " "), values.nan_to_num(0, 0, 0)
    if len(values) == 3 and values.min() >= 0 and values.max() <= 1:
        return name, from_float(values.permute(1, 2, 0).numpy(), np.uint8)
    if len(values) not in (1, 3):
        name, values = f"{name}, RMS", values.square().mean(0, keepdim=True).sqrt()
    # The range is taken inside the border, whose padding would swamp a map that varies little.
    rows, columns = (slice(side // 12, side - side // 12) for side in values.shape[1:])
    low, high = (float(each) for each in np.quantile(values[:, rows, columns].numpy(), (0.005, 0.995)))
    shares = ((values - low) / (high - low) if high > low else values).clamp(0, 1).permute(1, 2, 0).numpy()
    picture = shares if len(values) == 3 else colormaps["inferno"](shares[..., 0])[..., :3]
    return f"{name}: {low:.4g}" + f" to {high:.4g}" * (high > low), from_float(picture, np.uint8)
