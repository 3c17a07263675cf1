"""Losses in the features of a pretrained network."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zoo import Count, Distance, Pairs, ZooError, register, unknown


class Features(nn.Module):
    """The first `stages` feature maps of a frozen timm network; a VGG's are those before each pooling."""

    def __init__(self, network: str, pretrained: bool, stages: int) -> None:
        import timm.data

        super().__init__()
        # A prefix such as hf-hub: or local-dir: would let a recipe load whatever it likes.
        if ":" in network or not timm.is_model(network):
            raise unknown("timm network", network, timm.list_pretrained())
        try:
            self.network = timm.create_model(network, pretrained, features_only=True, out_indices=range(stages))
        except Exception as error:  # timm passes on whatever the Hub's client raised
            reason = str(error).strip().splitlines()[0]
            raise ZooError(f"timm could not load {network} ({reason}); set the loss's 'network' to another") from error
        self.network.eval().requires_grad_(False)
        for name in ("mean", "std"):
            self.register_buffer(
                name, torch.tensor(timm.data.resolve_model_data_config(self.network)[name]).view(3, 1, 1)
            )

    def forward(self, image: Tensor) -> list[Tensor]:
        return self.network((image - self.get_buffer("mean")) / self.get_buffer("std"))


@register()
class Perceptual(Distance):
    """The sum over stages of L1 between features (GLFS Eq. 32)."""

    def __init__(
        self,
        between: Pairs = (("output", "target"),),
        network: str = "vgg19.tv_in1k",
        pretrained: bool = True,
        stages: Count = 5,
    ) -> None:
        super().__init__(between)
        self.features = Features(network, pretrained, stages)

    def distance(self, output: Tensor, target: Tensor) -> Tensor:
        stages = zip(self.features(output), self.features(target), strict=True)
        return torch.stack([F.l1_loss(ours, theirs) for ours, theirs in stages]).sum()
