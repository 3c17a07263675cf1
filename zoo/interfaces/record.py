"""How far a run has got."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Record:
    """The part of a checkpoint that is not tensors."""

    recipe: dict[str, Any]
    examples: int
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
