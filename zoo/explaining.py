"""`zoo.explain`: whatever maps a model names, as pictures with plain captions and a colour key."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw, ImageFont

from zoo import catalogue
from zoo.engines.onnx_engine import OnnxEngine
from zoo.media.picture import Picture
from zoo.media.reading import read_picture
from zoo.ops.pixels import from_float, to_float
from zoo.restoring.borders import Box, find_content
from zoo.restoring.opening import open_engine
from zoo.restoring.options import Options
from zoo.restoring.pixels import decide, restore_pixels
from zoo.restoring.samples import even_sample

if TYPE_CHECKING:
    from zoo.interfaces.backbone import Backbone

SIDE = 512
LEAST = 320  # a smaller photo is drawn larger, so that its key fits
KEY, KEY_BAR = 40, 12  # the rows under each picture, and those of them that the colour bar takes
GAP, LINE = 12, 22  # between the pictures of a grid, and the height of a line of a caption
LEAST_SPAN = 0.3  # of a map's own size: one that varies less is not stretched into a pattern
EVEN = 0.05  # of the key: a map that spans less is called even


class Meaning(NamedTuple):
    """What a map shows. `span` is the least that its key covers, and `form` writes a value."""

    text: str
    span: tuple[float, float] | None = None
    form: str = "{:.2g}"


SHARE = (0.0, 1.0), "{:.0%}"
# The field's usual names. Any other map is captioned by its name and range alone.
MEANINGS = {
    "need": Meaning("how much of the full correction the photo needs", *SHARE),
    "gain": Meaning("how many times each part is amplified", (1, 2), "{:.1f}x"),
    "amplification": Meaning("how many times each pixel is amplified", (1, 2), "{:.1f}x"),
    "offset": Meaning("the level added to each part, or below 0 taken away", (-0.1, 0.1), "{:+z.0%}"),
    "illumination": Meaning("how much light the model finds on each part", (0, 0.25), "{:.0%}"),
    "reflectance": Meaning("the colours with the lighting taken out"),
    "transmission": Meaning("how much of the scene's light gets through the haze", *SHARE),
    "noise": Meaning("how noisy the model finds each part", *SHARE),
    "opacity": Meaning("how much each part counts for the others", *SHARE),
    "attention": Meaning("where the middle of the photo looks for help"),
    "illumination_state": Meaning("how strongly the lighting steers the model's features"),
    "centres": Meaning("how far each Gaussian lies from the middle"),
    "inverse_covariances": Meaning("how narrow each Gaussian is", (0, 1)),
    "ellipses": Meaning("the shapes of some of the Gaussians"),
    "splatted_field": Meaning("how thickly the Gaussians cover each part"),
    "preview": Meaning("the smooth correction alone, before detail is mended"),
    "low_frequency": Meaning("the broad shapes in the model's features"),
    "high_frequency": Meaning("the edges and texture in the model's features"),
}
GUIDE_MAPS = ("need", "gain", "offset", "preview")


def explain(model: "Backbone | str | Path", photo: str | Path) -> dict[str, np.ndarray]:
    """Captions to 8-bit RGB pictures of one size: the photo, the result, and each of the model's maps over its key.

    The model sees the photo without its borders, shrunk to 512 pixels a side.
    """
    return explain_pixels(model, shrunk_content(read_picture(Path(photo).expanduser(), SIDE)))


def draw_explanation(pictures: dict[str, np.ndarray]) -> np.ndarray:
    """`explain`'s pictures in a grid, each under its whole caption."""
    height, width = next(iter(pictures.values())).shape[:2]
    across, font = 3 if len(pictures) <= 6 else 4, ImageFont.load_default(18)
    captions = ["\n".join(textwrap.wrap(caption, width // 10)) for caption in pictures]
    heading = GAP + LINE * (1 + max(caption.count("\n") for caption in captions))
    step = np.array([width + GAP, heading + height])
    sheet = Image.new("RGB", tuple(step * (across, -(-len(pictures) // across)) + (GAP, 0)), "white")
    for number, (caption, pixels) in enumerate(zip(captions, pictures.values(), strict=True)):
        left, top = (step * divmod(number, across)[::-1] + (GAP, heading)).tolist()
        ImageDraw.Draw(sheet).text((left, top - 4), caption, "black", font, "ld")
        sheet.paste(Image.fromarray(pixels), (left, top))
    return np.asarray(sheet)


def shrunk_content(picture: Picture) -> np.ndarray:
    """Float RGB. Pixels are picked and not averaged, so that a model finds the photo's own noise."""
    pixels = find_content(picture.pixels, picture.alpha).of(picture.pixels)
    scale = min(SIDE / max(pixels.shape[:2]), 1)
    counts = [max(round(side * scale), 1) for side in pixels.shape[:2]]
    return to_float(np.broadcast_to(even_sample(pixels, *counts), (*counts, 3)))


def explain_pixels(model: "Backbone | str | Path", pixels: np.ndarray) -> dict[str, np.ndarray]:
    scale = max(LEAST / max(pixels.shape[:2]), 1)
    height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
    maps = {"photo": pixels} | _maps(model, pixels)
    return dict(_drawn(name, np.nan_to_num(values, posinf=0, neginf=0), width, height) for name, values in maps.items())


def _maps(model: "Backbone | str | Path", pixels: np.ndarray) -> dict[str, np.ndarray]:
    """The result and the maps, each [h,w,c]."""
    # A shipped graph's guide gives its maps, and loading torch would take five times as long as all the rest.
    if isinstance(model, str) and model in catalogue.shipped_models():
        engine, whole = open_engine(model, "cpu"), Box.whole(pixels)
        if isinstance(engine, OnnxEngine):
            decisions = decide(engine, pixels, content=whole)
            result = restore_pixels(engine, pixels, Options(), content=whole, decisions=decisions)
            return {"result": result} | {name: decisions[name][0].transpose(1, 2, 0) for name in GUIDE_MAPS}
    import torch

    from zoo.engines.torch_engine import evaluating
    from zoo.models.building import build

    network = build(model) if isinstance(model, str | Path) else model
    image = torch.tensor(pixels).permute(2, 0, 1)[None]
    image = image.to(next(network.parameters(), image))
    with torch.no_grad(), evaluating(network):
        maps = {"result": network(image)} | network.explain(image)
    return {name: values[0].permute(1, 2, 0).float().cpu().numpy() for name, values in maps.items() if values.ndim == 4}


def _drawn(name: str, values: np.ndarray, width: int, height: int) -> tuple[str, np.ndarray]:
    """Three channels are colours, unless they are a known quantity. Anything else is drawn by the key."""
    meaning, title = MEANINGS.get(name), name.replace("_", " ")
    panel = Image.new("RGB", (max(width, LEAST), height + KEY), "white")
    quantity = bool(meaning and meaning.span)
    if values.shape[2] == 3 and not quantity and values.min() >= 0 and (values.max() <= 1 or meaning):
        colours = from_float(values / max(float(np.quantile(values, 0.99)), 1), np.uint8)
        panel.paste(Image.fromarray(colours).resize((width, height), Image.Resampling.BILINEAR))
        return f"{title}: {meaning.text}" if meaning else title, np.asarray(panel)
    channels = values.shape[2]
    meaning = meaning or Meaning(f"the size of its {channels} channels" if channels > 1 else "the model's own measure")
    levels = values.mean(2) if quantity or channels == 1 else np.sqrt(np.square(values).mean(2))
    # The range is taken inside the border, whose padding would swamp a map that varies little.
    inside = levels[tuple(slice(side // 12, side - side // 12) for side in levels.shape)]
    low, high = (float(level) for level in np.quantile(inside, (0.005, 0.995)))
    least, most = _key_span(low, high, meaning)
    shares = Image.fromarray(((levels - least) / (most - least)).astype(np.float32))
    if levels.size == 1:
        _draw_gauge(panel, (low - least) / (most - least), meaning.form.format(low), height)
    else:
        panel.paste(_coloured(np.asarray(shares.resize((width, height), Image.Resampling.BILINEAR))))
        _draw_key(panel, *(meaning.form.format(level) for level in (least, (least + most) / 2, most)))
    if high - low > EVEN * (most - least):
        extent = f"from {meaning.form.format(low)} to {meaning.form.format(high)}"
    else:
        extent = meaning.form.format((low + high) / 2) + " nearly everywhere" * (levels.size > 1)
    return f"{title}: {meaning.text}, {extent}", np.asarray(panel)


def _key_span(low: float, high: float, meaning: Meaning) -> tuple[float, float]:
    if meaning.span:
        low, high = min(low, meaning.span[0]), max(high, meaning.span[1])
    lacking = max(LEAST_SPAN * max(abs(low), abs(high), 1e-6) - (high - low), 0)
    return low - lacking / 2, high + lacking / 2


def _coloured(shares: np.ndarray) -> Image.Image:
    return Image.fromarray(colormaps["inferno"](shares.clip(0, 1), bytes=True)[..., :3])


def _draw_key(panel: Image.Image, *labels: str) -> None:
    top, font = panel.height - KEY + 4, ImageFont.load_default(18)
    panel.paste(_coloured(np.tile(np.linspace(0, 1, panel.width), (KEY_BAR, 1))), (0, top))
    for label, across, anchor in zip(labels, (2, panel.width // 2, panel.width - 2), ("la", "ma", "ra"), strict=True):
        ImageDraw.Draw(panel).text((across, top + KEY_BAR), label, "black", font, anchor)


def _draw_gauge(panel: Image.Image, share: float, label: str, height: int) -> None:
    """One number for the whole photo is no picture."""
    draw, middle, left, length = ImageDraw.Draw(panel), (height + KEY) // 2, panel.width // 10, panel.width * 0.8
    draw.text((panel.width // 2, middle), label, "black", ImageFont.load_default(40), "md")
    draw.rectangle((left, middle + 4, left + length, middle + 24), "gainsboro")
    draw.rectangle((left, middle + 4, left + share * length, middle + 24), "darkorange")
