"""A recipe's budget, and the learning rate along it."""

import math

from zoo.errors import ZooError
from zoo.recipes.schema import Train
from zoo.training.loop import Budget


def budget_of(train: Train, steps_per_epoch: float) -> Budget:
    if not (train.steps or train.epochs or train.minutes):
        raise ZooError("the recipe has no budget; set train.steps, train.epochs or train.minutes")
    by_epochs = math.ceil(train.epochs * steps_per_epoch) if train.epochs else math.inf
    return Budget(min(train.steps or math.inf, by_epochs), 60 * (train.minutes or math.inf))


def learning_rate(train: Train, peak: float, progress: float) -> float:
    """Linear warm-up, a hold, then cosine or linear decay to `final_lr`."""
    if progress < train.warmup:
        return peak * progress / train.warmup
    start = max(train.warmup, train.hold)
    decayed = (progress - start) / (1 - start) if progress > start else 0.0
    left = 1 - decayed if train.schedule == "linear" else (1 + math.cos(math.pi * decayed)) / 2
    floor = min(train.final_lr, peak)
    return floor + (peak - floor) * left
