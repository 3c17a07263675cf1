"""The loop that every optimisation runs in: steps until a budget is spent, with checkpoints on the way."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass

from zoo.interfaces.record import Record
from zoo.progress import progress_bar

STATUS_EVERY = 10  # steps; a status may read a loss, which makes a GPU wait


@dataclass(frozen=True)
class Budget:
    """A run ends at whichever of these it reaches first."""

    steps: float = math.inf
    seconds: float = math.inf

    def progress(self, step: float, seconds: float) -> float:
        return min(max(step / self.steps, seconds / self.seconds), 1.0)


class Loop(ABC):
    """Subclasses write `step` and `checkpoint`. It counts steps and their seconds in `record`, from where that is."""

    def __init__(self, record: Record, budget: Budget, checkpoint_minutes: float) -> None:
        self.record, self.budget, self.checkpoint_minutes = record, budget, checkpoint_minutes

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.budget.progress(self.record.step, self.record.seconds)

    @abstractmethod
    def step(self) -> None:
        """Take the step whose number, from 0, is `record.step`."""

    @abstractmethod
    def checkpoint(self) -> None:
        """Save `record`, and all else that the next step depends on."""

    def status(self) -> str:
        """A few words beside the progress bar."""
        return ""

    def after_step(self, before: float) -> bool:
        """Work that is off the clock, given the progress before the step. True asks for a checkpoint now."""
        return False

    def agreed(self, seconds: float) -> float:
        """A step's duration, which processes that must stop together first make the same."""
        return seconds

    def run(self, title: str, shown: bool = True) -> None:
        record, saved_at = self.record, self.record.seconds
        with progress_bar(title, 1.0, shown) as show:
            while (before := self.progress) < 1:
                started, processor = time.monotonic(), time.process_time()
                self.step()
                record.processor_seconds += time.process_time() - processor
                record.seconds += self.agreed(time.monotonic() - started)
                record.step += 1
                if record.step % STATUS_EVERY == 0:
                    show(self.progress, f"step {record.step}, {self.status()}")
                due = self.progress >= 1 or record.seconds - saved_at >= 60 * self.checkpoint_minutes
                if self.after_step(before) or due:
                    self.checkpoint()
                    saved_at = record.seconds
