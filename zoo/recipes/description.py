"""What a recipe says of its weights: the prose of their card, and what was measured."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Card:
    """The prose of a model's card."""

    data: str = ""
    terms: str = ""
    limits: str = ""
    license: str = "other"


@dataclass(frozen=True)
class Results:
    """What was measured of a model's weights. `scores` maps a test set's name to its metrics.

    `weights` is their digest, so that results are not saved with weights that have changed since.
    """

    weights: str = ""
    compute: str = ""
    validation: dict[str, float] = field(default_factory=dict)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
