"""Training without pairs: two generators and two discriminators (Section III-E)."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Backbone, Count, Natural, Objective, Procedure, Tensors, register

from ..common.layers import InstanceNorm
from .generator import initialise

# Each image that a generator makes: its name, to the generator and the image that it starts from.
TRANSLATIONS = {
    "darkened": ("darkener", "target"),
    "input_cycle": ("darkener", "output"),
    "target_cycle": ("model", "darkened"),
    "input_identity": ("darkener", "input"),
    "target_identity": ("model", "target"),
}
# Each generated image that a discriminator judges, to the real images that it should pass for.
JUDGED = {"output": "target", "darkened": "input"}


class MultiScalePatchGAN(nn.Module):
    """Two 3-layer PatchGANs, at full and half scale. Its scores are [B,2,h,w], on the finer grid."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(self._patch_gan(width) for _ in range(2))
        initialise(self)

    @staticmethod
    def _patch_gan(width: int) -> nn.Module:
        layers: list[nn.Module] = [nn.Conv2d(3, width, 4, 2, 2), nn.LeakyReLU(0.2)]
        for factor, stride in ((1, 2), (2, 2), (4, 1)):
            convolution = nn.Conv2d(factor * width, 2 * factor * width, 4, stride, 2)
            layers += [convolution, InstanceNorm(), nn.LeakyReLU(0.2)]
        return nn.Sequential(*layers, nn.Conv2d(8 * width, 1, 4, 1, 2))

    def forward(self, image: Tensor) -> Tensor:
        signed = 2 * image - 1
        full = self.scales[0](signed)
        half = self.scales[1](F.avg_pool2d(signed, 3, 2, 1, count_include_pad=False))
        return torch.cat([full, F.interpolate(half, full.shape[2:])], 1).float()


class History:
    """Once it is full, half of the images that pass through are swapped for earlier ones (Shrivastava et al.)."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.images: list[Tensor] = []

    def __call__(self, batch: Tensor) -> Tensor:
        shown = []
        for image in batch:
            if len(self.images) < self.capacity:
                self.images.append(image.clone())
            elif self.capacity and torch.rand(()) < 0.5:
                index = int(torch.randint(self.capacity, ()))
                image, self.images[index] = self.images[index], image.clone()
            shown.append(image)
        return torch.stack(shown)


class Lazy(Mapping[str, Tensor]):
    """Named tensors that are computed when a loss first reads them."""

    def __init__(self, known: Tensors, makers: Mapping[str, Callable[[], Tensor]]) -> None:
        self.known = known
        self.makers = {name: cache(make) for name, make in makers.items()}

    def __getitem__(self, name: str) -> Tensor:
        return self.known[name] if name in self.known else self.makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter({**self.known, **self.makers})

    def __len__(self) -> int:
        return len({**self.known, **self.makers})


class Discriminators(nn.Module):
    def __init__(self, width: int, history: int) -> None:
        super().__init__()
        self.judges = nn.ModuleDict({name: MultiScalePatchGAN(width) for name in JUDGED})
        self.histories = {name: History(history) for name in JUDGED}

    def forward(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        terms = {}
        for fake, real in JUDGED.items():
            images = torch.cat([batch[real], self.histories[fake](batch[fake])])
            real_scores, fake_scores = self.judges[fake](images).chunk(2)
            terms[f"discriminator_{fake}"] = ((real_scores - 1).square().mean() + fake_scores.square().mean()) / 2
        return terms, {}

    @contextmanager
    def frozen(self) -> Iterator[nn.ModuleDict]:
        self.requires_grad_(False)
        try:
            yield self.judges
        finally:
            self.requires_grad_(True)


class Generators(nn.Module):
    def __init__(self, model: Backbone, darkener: Backbone, objective: Objective, rivals: Discriminators) -> None:
        super().__init__()
        self.model, self.darkener, self.objective = model, darkener, objective
        self.frozen_judges = rivals.frozen  # not a submodule: this phase does not train them

    def forward(self, batch: Tensors) -> tuple[Tensors, Tensors]:
        def translate(generator: str, source: str) -> Tensor:
            return getattr(self, generator).run(tensors[source])[0]

        def judge(name: str) -> Tensor:
            with self.frozen_judges() as judges:
                return judges[name](tensors[name])

        output, maps = self.model.run(batch["input"])
        makers = {name: partial(translate, *how) for name, how in TRANSLATIONS.items()}
        makers |= {f"{name}_scores": partial(judge, name) for name in JUDGED}
        tensors = Lazy(batch | maps | {"output": output}, makers)
        terms, handed = self.objective(tensors), {name: tensors[name] for name in JUDGED}
        tensors.makers.clear()  # they refer back to `tensors`, which would keep the step's graph alive
        return terms, handed


@register()
class Cycle(Procedure):
    """The generators step, then the discriminators. The model enhances, and a twin of it darkens.

    Besides `input`, `target`, `output` and the model's maps, a loss may read the images in `TRANSLATIONS`,
    and the discriminators' `output_scores` and `darkened_scores`.
    """

    def __init__(
        self,
        model: Backbone,
        objective: Objective,
        twin: Callable[[], Backbone],
        width: Count = 64,
        history: Natural = 50,
    ) -> None:
        self.discriminators = Discriminators(width, history)
        self.generators = Generators(model, twin(), objective, self.discriminators)

    def phases(self) -> dict[str, nn.Module]:
        return {"generators": self.generators, "discriminators": self.discriminators}

    def state_dict(self) -> Tensors:
        histories = self.discriminators.histories.items()
        return {name: torch.stack(history.images) for name, history in histories if history.images}

    def load_state_dict(self, state: Tensors) -> None:
        for name, images in state.items():
            self.discriminators.histories[name].images = list(images)
