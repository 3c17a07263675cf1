"""How a Backbone asks for a large photo to be cut up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tiling:
    """How a model is tiled, in pixels.

    size: the side of a tile, without its margin.
    whole: a photo with no more pixels than a square of this side is not tiled.
    margin: the context around a tile, which is computed and thrown away.
    blend: the width over which neighbouring tiles are cross-faded.
    """

    size: int = 768
    whole: int = 1280
    margin: int = 64
    blend: int = 64
