"""What a recipe says of its weights: the prose of their card, and what was measured."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Card:
    """The prose of a model's card.

    license: one of the Hub's identifiers. With `other`, `license_name` names it and `license_link` may link it.
    parent, parent_weights: the name and the digest of the model that its training started from.
    """

    data: str = ""
    terms: str = ""
    limits: str = ""
    license: str = "other"
    license_name: str = ""
    license_link: str = ""
    parent: str = ""
    parent_weights: str = ""


@dataclass(frozen=True)
class Results:
    """What was measured of a model's weights. `scores` maps a test set's name to its metrics.

    `weights` is their digest, so that results are not saved with weights that have changed since.
    `leaks` holds, for a set with scenes that the model saw, its numbers of `pictures` and of `twins`, and each metric
    without those.
    """

    weights: str = ""
    compute: str = ""
    validation: dict[str, float] = field(default_factory=dict)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    leaks: dict[str, dict[str, float]] = field(default_factory=dict)
