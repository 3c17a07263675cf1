"""Random values for a batch, made on its device."""

import math

import torch
from torch import Tensor


class BatchRandom:
    """Each call gives one value to an example, as [B,1,1,1]. Two of one `seed` give the same values in turn."""

    def __init__(self, seed: int, size: int, device: torch.device) -> None:
        self.size, self.device = size, device
        self._parameters, self._pixels = (torch.Generator(device).manual_seed(seed + n) for n in range(2))

    def uniform(self, low: float = 0.0, high: float = 1.0, channels: int = 1) -> Tensor:
        values = torch.empty(self.size, channels, 1, 1, device=self.device)
        return values.uniform_(min(low, high), max(low, high), generator=self._parameters)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self) -> Tensor:
        return torch.randn(self.size, 1, 1, 1, device=self.device, generator=self._parameters)

    def bernoulli(self, probability: float) -> Tensor:
        return self.uniform() < probability

    def tint(self, deviation: float | Tensor) -> Tensor:
        """RGB gains [B,3,1,1] about 1, mostly along warm to cool, as real light varies."""
        warmth, green = self.normal() * deviation, self.normal() * deviation / 3
        return torch.cat([warmth, green, -warmth], 1).exp()

    def field(self, x: Tensor, y: Tensor, cycles: float = 1.2) -> Tensor:
        """A smooth surface [B,1,h,w] of unit variance over the photo: three waves of up to `cycles` each."""
        along_x = math.tau * (self.uniform(-cycles, cycles, 3) * x + self.uniform(channels=3))
        along_y = math.tau * self.uniform(-cycles, cycles, 3) * y
        # cos(a + b) is cos a cos b - sin a sin b, so the sum of the waves is one small matrix product.
        rows = torch.cat([along_y.cos(), -along_y.sin()], 1).transpose(1, 3)
        return rows @ torch.cat([along_x.cos(), along_x.sin()], 1).transpose(1, 2) / math.sqrt(1.5)

    def noise(self, channels: int, height: int, width: int) -> Tensor:
        """White noise [B,channels,height,width]. It leaves the sequence of the other values alone."""
        return torch.randn(self.size, channels, height, width, device=self.device, generator=self._pixels)
