"""What a camera does to the light that reaches it: noise, a time stamp, eight bits and JPEG. Images are [B,3,H,W]."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from zoo.data import Canvas

from .layers import luminance

# ITU-T T.81, Annex K.
LUMA_TABLE = """16 11 10 16 24 40 51 61 12 12 14 19 26 58 60 55 14 13 16 24 40 57 69 56 14 17 22 29 51 87 80 62
18 22 37 56 68 109 103 77 24 35 55 64 81 104 113 92 49 64 78 87 103 121 120 101 72 92 95 98 112 100 103 99"""
CHROMA_TABLE = "17 18 24 47 99 99 99 99 18 21 26 66 99 99 99 99 24 26 56 99 99 99 99 99 47 66" + " 99" * 38
BLOCK = 8
GAMMA = 2.2  # between linear light and what a camera stores


def grey(image: Tensor) -> Tensor:
    return image.mean(1, keepdim=True)


def brightest(image: Tensor) -> Tensor:
    return image.amax(1, keepdim=True)


def sensor_noise(canvas: Canvas, like: Tensor) -> Tensor:
    """Of about unit variance. In a crop it is partly coarse, and coarser in colour, as cameras leave it."""
    random, (height, width) = canvas.random, like.shape[2:]
    colourful, blotchy = random.uniform(0.15, 1.1), 0.6 * random.uniform() ** 2
    luma_angle, chroma_angle = random.uniform(-0.3, 1.4).clamp(min=0), random.uniform(-0.3, 1.7).clamp(0, 1.5)
    luma = chroma = random.noise(3, height, width)
    if canvas.dense:

        def grains(side: int) -> Tensor:
            small = random.noise(3, -(-height // side), -(-width // side))
            return 1.55 * F.interpolate(small, scale_factor=side, mode="bilinear")[..., :height, :width]

        twos, fours, eights = grains(2), grains(4), grains(8)
        luma = luma * luma_angle.cos() + (0.95 * twos + 0.3 * fours) * luma_angle.sin()
        chroma = chroma * chroma_angle.cos() + twos.lerp(fours + 0.6 * eights, blotchy) * chroma_angle.sin()
    return torch.addcmul(0.7 * math.sqrt(3) * grey(luma), chroma - grey(chroma), colourful)


def stamped(canvas: Canvas, probability: float, *images: Tensor) -> list[Tensor]:
    """The same caption over all the images: marks like letters, mostly on a black plate."""
    if not probability:
        return list(images)
    random, x, y = canvas.random, canvas.grid.x, canvas.grid.y
    across = (x - random.uniform(0.1, 0.9)).abs() < random.uniform(0.04, 0.25) * random.bernoulli(probability)
    down = (y - random.uniform(-0.4, 1.4).clamp(0.04, 0.96)).abs() < random.uniform(0.012, 0.05)
    strokes = torch.cos(x * random.uniform(150, 500) + 2 * torch.cos(y * random.uniform(100, 300)))
    letters = strokes > random.uniform(0.3, 1.2)
    covered, ink = across & down & (random.bernoulli(0.7) | letters), letters.float()
    return [image.lerp(ink, covered.float()) for image in images]


def recorded(canvas: Canvas, image: Tensor, compressed: Tensor, quality: Tensor) -> Tensor:
    """In eight bits, and where `compressed` as a JPEG. Both are [B,1,1,1]."""
    image = (image.clamp(0, 1) * 255).round() / 255
    return image.lerp(jpeg(image, quality), compressed.float()) if canvas.dense else image


def jpeg(image: Tensor, quality: Tensor) -> Tensor:
    """Through baseline JPEG with 4:2:0 chroma and back, at libjpeg's `quality` [B,1,1,1] of 50 or more."""
    transform, luma_table, chroma_table = _jpeg_constants(image.device)
    height, width = image.shape[2:]
    image = 255 * F.pad(image, (0, -width % (2 * BLOCK), 0, -height % (2 * BLOCK)), mode="replicate")

    def coded(planes: Tensor, table: Tensor) -> Tensor:
        blocks = planes.round().unflatten(3, (-1, BLOCK)).unflatten(2, (-1, BLOCK)).transpose(3, 4)
        step = (table * (200 - 2 * quality[..., None]) / 100).round().clamp(1, 255)
        decoded = ((blocks.flatten(4) @ transform.T / step).round() * step) @ transform
        return decoded.view(blocks.shape).transpose(3, 4).reshape(planes.shape).round()

    luma = luminance(image)
    chroma = F.avg_pool2d(torch.cat([(image[:, 2:] - luma) / 1.772, (image[:, :1] - luma) / 1.402], 1), 2)
    luma = coded(luma - 128, luma_table) + 128
    blue, red = F.interpolate(coded(chroma, chroma_table), scale_factor=2.0, mode="bilinear").round().split(1, 1)
    image = torch.cat([luma + 1.402 * red, luma - 0.344 * blue - 0.714 * red, luma + 1.772 * blue], 1)
    return image[..., :height, :width].round().clamp(0, 255) / 255


@cache
def _jpeg_constants(device: torch.device) -> list[Tensor]:
    """The 64x64 matrix of the 2D cosine transform, and the two tables."""
    steps = torch.arange(float(BLOCK))
    basis = torch.cos((2 * steps + 1) * steps[:, None] * math.pi / (2 * BLOCK)) / 2
    basis[0] /= math.sqrt(2)
    tables = [torch.tensor(list(map(float, text.split()))) for text in (LUMA_TABLE, CHROMA_TABLE)]
    return [constant.to(device) for constant in (torch.kron(basis, basis), *tables)]
