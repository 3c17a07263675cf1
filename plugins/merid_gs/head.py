"""The Reflection Head (Eq. 9)."""

from torch import Tensor, nn

from zoo import Context, Count, Maps, Prior, register


@register()
class ReflectionHead(Prior):
    """R + psi(R), where psi is 1x1 convolutions and GELU. It starts as the identity and works pixel by pixel."""

    def __init__(self, channels: int, hidden: Count = 16) -> None:
        super().__init__()
        last = nn.Linear(hidden, channels)
        for parameter in last.parameters():
            nn.init.zeros_(parameter)
        self.mapping = nn.Sequential(nn.Linear(channels, hidden), nn.GELU(), nn.Linear(hidden, hidden), nn.GELU(), last)

    def forward(self, features: Tensor, context: Context) -> tuple[Tensor, Maps]:
        return features + self.mapping(4 * features.movedim(1, -1) - 2).movedim(-1, 1), {}
