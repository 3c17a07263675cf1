"""How a photo is to be restored. Nothing here imports NumPy, so that a mistake is refused at once."""

from dataclasses import dataclass

from zoo.errors import ZooError

MIN_TILE = 16
RANGES = {"strength": (0, 1), "exposure": (-4, 4), "shadows": (0, 1), "denoise": (0, 1)}


@dataclass(frozen=True)
class Options:
    """See `Backbone.restore`."""

    strength: float = 1.0
    tile: int | None = None
    tta: bool = False
    exposure: float = 0.0
    shadows: float = 0.0
    denoise: float | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value = getattr(self, name)
            if not (name == "denoise" if value is None else low <= value <= high):
                raise ZooError(f"{name} is from {low} to {high}, not {value}")
        if self.tile is not None and self.tile < MIN_TILE:
            raise ZooError(f"a tile is at least {MIN_TILE} pixels a side, not {self.tile}")

    @property
    def adjusts(self) -> bool:
        """Whether they ask for a change of their own, so that even a good photo is changed."""
        return bool(self.exposure or self.shadows or self.denoise)
