import pytest
import torch
from torch import nn

import zoo
from zoo import plugins

plugins.import_components()
OURS = [
    component
    for interface in (zoo.Backbone, zoo.Prior, zoo.Loss, zoo.Renderer)
    for name, component in interface.registry.module_dict.items()
    if component.__module__.startswith("zoo_plugins") and (name != "GSplatRenderer" or torch.cuda.is_available())
]
UNTRAINED = {"network": "test_resnet", "pretrained": False}
ARGUMENTS = {
    "Adversarial": {"of": ["scores"], "context": {"scores": torch.rand(2, 1, 4, 4)}},
    "Published": {"architecture": "DnCNN", "network": "DnCNN", "settings": {"in_nc": 3, "out_nc": 3, "nc": 4, "nb": 3}},
    "GainInjection": {"gain_channels": 3},
    "Contrastive": UNTRAINED,
    "Perceptual": UNTRAINED,
    "Preview": {"context": {"preview": torch.rand(2, 3, 8, 8), "thumbnail_target": torch.rand(2, 3, 16, 16)}},
    "Need": {
        "context": {"need": torch.rand(2, 1, 1, 1)}
        | dict.fromkeys(("thumbnail", "thumbnail_target"), torch.rand(2, 3, 8, 8))
    },
    "FineGaussianTokenizer": {"context": {"fine_features": torch.rand(2, 8, 64, 64)}},
    "MultiScaleGaussianTokenizer": {"context": {"fine_features": torch.rand(2, 8, 64, 64)}},
    "ImplicitLightUp": {"channels": 3},
    "RetinexDecoupling": {"channels": 3},
}


@pytest.mark.parametrize("component", OURS, ids=lambda component: component.__name__)
def test_our_components_keep_their_contracts(component):
    narrow = {"width": 8} if issubclass(component, zoo.Backbone) else {}
    zoo.testing.check(component, **ARGUMENTS.get(component.__name__, narrow))


def prior(compute, provides=(), spare=False):
    class Faulty(zoo.Prior):
        def __init__(self):
            super().__init__()
            self.unsaved = torch.rand(())
            self.spare = nn.Parameter(torch.ones(())) if spare else None

        def forward(self, features, context):
            return compute(self, features), {}

    Faulty.provides = provides
    return Faulty


class GreyWorld(zoo.Backbone):
    def __init__(self):
        super().__init__()
        self.level = nn.Parameter(torch.tensor(0.5))

    def predict(self, image, context):
        return image * self.level / image.mean((2, 3), keepdim=True), {}


class Root(zoo.Loss):
    def forward(self, tensors):
        return (tensors["output"] - tensors["target"]).square().mean().sqrt()


@pytest.mark.parametrize(
    ("component", "fault"),
    [
        (prior(lambda _, x: x[..., ::2, :].repeat_interleave(2, 2)), r"turned the shape \[2, 8, 19, 45\]"),
        (prior(lambda _, x: (x - 0.5).log()), "not finite"),
        (prior(lambda _, x: x.detach()), "no gradient"),
        (prior(lambda _, x: x + 1, spare=True), "spare gets no finite gradient"),
        (prior(lambda _, x: x + 1, provides=("haze",)), "provides"),
        (prior(lambda self, x: x * self.unsaved), "saved and loaded"),
        (prior(lambda _, x: x - x.mean(0)), "depends on the others"),
        (prior(lambda _, x: x + 0.1 * x.mean((2, 3), keepdim=True)), "through `whole_photo`"),
        (prior(lambda _, x: nn.functional.instance_norm(x)), "through `whole_photo`"),
        (prior(lambda _, x: zoo.whole_photo(lambda: 2 * x)), "a tile changes its size"),
        (GreyWorld, "through `whole_photo`"),
        (Root, "gradient is not finite for equal pictures"),
        (dict, "is no Backbone"),
    ],
)
def test_a_broken_contract_is_named(component, fault):
    with pytest.raises(AssertionError, match=fault):
        zoo.testing.check(component)
