"""The Backbone interface: an image in, the restored image and named maps out."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from zoo.errors import ZooError
from zoo.interfaces.prior import Chain, Context, Maps, Prior
from zoo.interfaces.tiling import Tiling
from zoo.ops.sampling import spread
from zoo.registry import Component

PhotoLike = str | os.PathLike[str] | Image.Image | np.ndarray | Tensor

# Resizing a valid image can overshoot [0, 1], but no dark 0-255 photo stays under this.
RANGE_SLACK = 0.5


class Backbone(Component, nn.Module, ABC):
    """A restoration network. Subclasses write `predict`; padding, checks and tiling are done here.

    task: what it restores, unless its recipe says otherwise.
    multiple, minimum: `predict` sees sides that are multiples of the first, and at least the second.
    supplies: the maps, other than `image`, that it puts in its Priors' context by itself.
    thumbnail: if not 0, the context has `thumbnail`, a square of this many evenly spread pixels of
        the whole photo, and `window` [B,4], the image's left, top, width and height as shares of it.
    tiling: how `restore` cuts up a large photo. A tile's context has `window` too.
    """

    task: str = "lowlight"
    multiple: int = 1
    minimum: int = 1
    supplies: tuple[str, ...] = ()
    thumbnail: int = 0
    tiling: Tiling = Tiling()

    def __init__(self) -> None:
        super().__init__()
        self.recipe: Any = None  # what `zoo.build` made it from, for the layers above
        self.seen = b""  # fingerprints of the scenes that it trained on
        self.head: Prior = Chain()

    @abstractmethod
    def predict(self, image: Tensor, context: Context) -> tuple[Tensor, Maps]:
        """[B,3,H,W] in [0, 1] to the restored image, not yet clamped, and maps that span it."""

    def decide(self, context: Context) -> Maps:
        """What follows from the context's `thumbnail` alone. It runs once for a photo, however many tiles that has.

        The maps span the whole photo, and join the context of `predict` and the model's own maps, but for those whose
        names begin with `_`, which join only the context. `need` [B,1,1,1], from 0 to 1, scales the head's change.
        """
        return {}

    def run(self, image: Tensor, context: Context | None = None, decisions: Maps | None = None) -> tuple[Tensor, Maps]:
        """`decide` (unless `decisions` are given), `predict` at any size, then the head. Unchecked and unclamped."""
        height, width = image.shape[-2:]
        context = dict(context or {})
        if decisions is None:
            if self.thumbnail and "thumbnail" not in context:
                context |= self._whole_context(image)
            decisions = self.decide({name: context[name] for name in ("thumbnail", "explaining") if name in context})
        padded = self._pad(image).contiguous(memory_format=torch.channels_last)
        if "window" in context:
            left, top, across, down = context["window"].unbind(1)
            across, down = across * padded.shape[3] / width, down * padded.shape[2] / height
            context["window"] = torch.stack([left, top, across, down], 1)
        context |= decisions | {"image": padded}
        output, maps = self.predict(padded, context)
        if not self.head.empty:
            plain = output.clamp(0, 1)
            output, made = self.head(plain, context | maps)
            maps = maps | made
            if "need" in decisions:  # so that a good photo stays as it is
                output = plain + decisions["need"] * (output - plain)

        def crop(values: Tensor) -> Tensor:
            return values[..., :height, :width] if values.shape[-2:] == padded.shape[-2:] else values

        if torch.compiler.is_exporting():
            return output.narrow(2, 0, height).narrow(3, 0, width), {}
        shown = {name: values for name, values in decisions.items() if not name.startswith("_")}
        return crop(output), shown | {name: crop(values) for name, values in maps.items()}

    def forward(self, image: Tensor) -> Tensor:
        """Float RGB [B,3,H,W] in [0, 1], of any height and width, to the same."""
        return self.run(self._checked(image))[0].clamp(0, 1).to(image.dtype).contiguous()

    @torch.no_grad()
    def explain(self, image: Tensor) -> Maps:
        """The named maps for a batch, each [B,c,h,w] at the size at which the model made it."""
        return self.run(self._checked(image), {"explaining": torch.tensor(True)})[1]

    def restore(
        self,
        photo: PhotoLike,
        *,
        strength: float = 1.0,
        tile: int | None = None,
        tta: bool = False,
        exposure: float = 0.0,
        shadows: float = 0.0,
        denoise: float | None = None,
    ) -> Any:
        """Restore a photo of any size in bounded memory, and return the like (a PIL image for a path).

        Flat borders and transparent pixels sway nothing, and come back unchanged.

        strength: from 0, no change, to 1, the full effect.
        tile: the side of the tiles that a large photo is cut into; smaller takes less memory.
        tta: average over the eight flips and turns of the photo, at eight times the cost.
        exposure: make the result brighter or darker by this many stops, from -4 to 4.
        shadows: from 0 to 1, lift the result's dark parts further while its highlights hold.
        denoise: from 0, keep all the grain, to 1, remove the most, whatever the strength. By default the model chooses.
        """
        from zoo.restoring.options import Options
        from zoo.restoring.photo import restore_photo

        return restore_photo(self, photo, Options(strength, tile, tta, exposure, shadows, denoise))

    def reconstruct(self, scene: str | Path, out: str | Path, **options: Any) -> Path:
        """Make a 3D scene whose views this model enhances. The options are `zoo.reconstruct`'s."""
        from zoo.scenes.reconstructing import reconstruct

        return reconstruct(scene, out, model=self, **options)

    def _whole_context(self, image: Tensor) -> Maps:
        steps = torch.arange(self.thumbnail, device=image.device)
        rows = image.index_select(2, spread(steps, self.thumbnail, image.shape[2]))
        thumbnail = rows.index_select(3, spread(steps, self.thumbnail, image.shape[3]))
        return {"thumbnail": thumbnail, "window": image.new_tensor([0, 0, 1, 1]).expand(image.shape[0], 4)}

    def _pad(self, image: Tensor) -> Tensor:
        # A reflection must be shorter than its side, so short sides are first replicated.
        least = max(self.minimum, self.multiple)
        exporting = torch.compiler.is_exporting()
        right: Any
        bottom: Any
        right, bottom = (torch.sym_max(least - side, 0) for side in (image.shape[3], image.shape[2]))
        if exporting or right or bottom:
            image = F.pad(image, (0, right, 0, bottom), mode="replicate")
        step = self.multiple
        right, bottom = ((side + step - 1) // step * step - side for side in (image.shape[3], image.shape[2]))
        if exporting or right or bottom:
            image = F.pad(image, (0, right, 0, bottom), mode="reflect")
        return image

    def _checked(self, image: Tensor) -> Tensor:
        if not isinstance(image, Tensor):
            raise ZooError(f"a model takes a tensor, not {type(image).__name__}; model.restore takes photos")
        if torch.compiler.is_compiling():
            return image
        if image.ndim != 4 or image.shape[1] != 3 or not image.numel():
            raise ZooError(f"expected a tensor of shape [B,3,H,W], not {list(image.shape)}")
        if not image.is_floating_point():
            raise ZooError(f"expected floats in [0, 1], not {image.dtype}; divide by the largest value, as 255")
        low, high = map(float, image.detach().aminmax())
        if not -RANGE_SLACK <= low <= high <= 1 + RANGE_SLACK:
            raise ZooError(f"expected values in [0, 1], not {low:g} to {high:g}; divide a 0-255 image by 255")
        return image.to(next(self.parameters(), image).dtype)
