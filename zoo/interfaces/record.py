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
    processor_seconds: float = 0.0  # unlike `seconds`, it does not grow when the machine is busy
    digests: dict[str, str] = field(default_factory=dict)  # of what else must not change, by its name in a message
