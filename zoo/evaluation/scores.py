"""What `zoo.evaluate` returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Difference:
    """A method's mean less that of the method `against`, with its 95% paired bootstrap interval."""

    against: str
    mean: float
    low: float
    high: float


@dataclass
class Scores:
    """One method's results on one set. What is not known of a method, such as a folder's size or time, is None.

    gflops, seconds: for 256x256, and the median time to restore a picture.
    twins: the pictures that show a scene that the model trained on.
    mean_without_twins: over the other pictures, if there are any.
    difference: from the first method, by metric.
    """

    model: str
    parameters: int | None
    gflops: float | None
    scaled_to_reference: bool
    tta: bool
    seconds: float | None = None
    mean: dict[str, float] = field(default_factory=dict)
    images: dict[str, dict[str, float]] = field(default_factory=dict)
    benchmark: str | None = None
    twins: list[str] | None = None
    mean_without_twins: dict[str, float] = field(default_factory=dict)
    difference: dict[str, Difference] = field(default_factory=dict)
