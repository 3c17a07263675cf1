"""`zoo.train`: a recipe and its data to a model folder."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate.utils import broadcast

from zoo.errors import ZooError
from zoo.files import remove_drafts
from zoo.interfaces.framing import Example, Framing
from zoo.interfaces.record import Record
from zoo.interfaces.source import DataSource
from zoo.models.building import find_recipe
from zoo.models.folder import save
from zoo.recipes.schema import Recipe, load_untrained
from zoo.training.batches import Batches, mixup
from zoo.training.checkpoint import CHECKPOINT_FILE, check_free, claim, read_checkpoint, write_checkpoint
from zoo.training.loop import Loop
from zoo.training.report import validate, write_history
from zoo.training.schedule import budget_of
from zoo.training.trainer import NotFinite, Trainer, make_accelerator

log = logging.getLogger("zoo")

CURVE_POINTS = 200


def train(recipe: str | Path, out: str | Path, *, overrides: Mapping[str, Any] | None = None) -> Path:
    """Train a recipe into the folder `out`, which ends as a model folder. The same call resumes a killed run."""
    settings = load_untrained(find_recipe(recipe), overrides)
    if settings.data is None:
        raise ZooError("the recipe names no data; add data.type=PairedFolders data.root=DIR")
    if "root" in settings.data.missing():
        raise ZooError("say where the training data is, with data.root=DIR")
    folder = Path(out).expanduser()
    accelerator = make_accelerator(settings.train)
    try:
        check_free(folder)
        run = Run(settings, settings.data.build(), Trainer(settings, accelerator), folder)
        with claim(folder) if accelerator.is_main_process else nullcontext():
            run.resume()
            run.finish()
        accelerator.end_training()
    finally:
        accelerator.state._reset_state(True)  # its precision is global, and the next run's may differ
    return folder


class Run(Loop):
    def __init__(self, recipe: Recipe, source: DataSource, trainer: Trainer, folder: Path) -> None:
        self.recipe, self.source, self.trainer, self.folder = recipe, source, trainer, folder
        self.settings, self.accelerator = recipe.train, trainer.accelerator
        per_step = recipe.train.batch * recipe.train.accumulate * self.accelerator.num_processes
        budget = budget_of(recipe.train, len(source) / per_step)
        super().__init__(Record(recipe.plain, len(source)), budget, recipe.train.checkpoint_minutes)
        self.recent: dict[str, list[float]] = defaultdict(list)
        self.loss = 0.0

    def resume(self) -> None:
        started = (self.folder / CHECKPOINT_FILE).exists()
        remove_drafts([self.folder / CHECKPOINT_FILE])
        self.accelerator.wait_for_everyone()
        if started:
            self.record, state = read_checkpoint(self.folder, self.record)
            if self.record.step:
                self.trainer.restore(state)
                log.info("%s at step %d", "resuming" if self.progress < 1 else "finished", self.record.step)
        else:  # marks the folder as a run's before anything else is written there
            self.checkpoint()

    def finish(self) -> None:
        settings, framing = self.settings, Framing(self.recipe.augment, self.trainer.model.thumbnail)
        examples = Batches(self.source, framing, settings.batch, settings.seed, self.accelerator.process_index)
        self.stream = examples.starting(self.record.step * settings.accumulate, settings.workers)
        self.run("training", self.accelerator.is_main_process)

    def step(self) -> None:
        record, settings = self.record, self.settings
        rng = np.random.default_rng([settings.seed, self.accelerator.process_index, record.step, 1])
        torch.manual_seed(int(rng.integers(2**62)))
        middle = self.budget.progress(record.step + 0.5, record.seconds)
        probability = self.recipe.augment.mixup if middle >= settings.warmup else 0
        self.batches = [mixup(next(self.stream), probability, rng) for _ in range(settings.accumulate)]
        try:
            losses = self.trainer.step(self.batches, record.step, middle)
        except NotFinite as error:
            raise ZooError(f"{error}; {self.folder} keeps its last good checkpoint. Try a lower train.lr") from None
        for name, value in losses.items():
            self.recent[f"loss.{name}"].append(value)

    def agreed(self, seconds: float) -> float:
        return float(broadcast(torch.tensor(seconds, device=self.accelerator.device)))

    def status(self) -> str:
        return f"loss {self.loss:.4f}"

    def after_step(self, before: float) -> bool:
        if self._crossed(before, CURVE_POINTS):
            means = {name: fmean(values) for name, values in self.recent.items()}
            self.record.history.append({"step": self.record.step} | means)
            self.loss = sum(means.values())
            self.recent.clear()
        check = self._crossed(before, self.settings.checks)
        if check and self.accelerator.is_main_process:
            self._check(self.batches[0])
        return check

    def _crossed(self, before: float, parts: int) -> bool:
        return int(self.progress * parts) > int(before * parts)

    def _check(self, batch: Example) -> None:
        """Validate the averaged weights, and keep them as the folder's model if they are the best yet."""
        record, model = self.record, self.trainer.average
        best = max((row["psnr"] for row in record.history if "psnr" in row), default=-np.inf)
        scores = validate(model, self.source, self.folder, batch)
        record.history.append({"step": record.step} | scores)
        write_history(self.folder, record.history)
        log.info("step %d%s", record.step, "".join(f", validation {n} {v:.3f}" for n, v in scores.items()))
        if self.settings.keep == "last" or not scores or scores["psnr"] > best:
            results = {"compute": self._compute(), "validation": scores}
            model.recipe = self.recipe.changed({"results": None}).changed({"results": results})
            save(model, self.folder, overwrite=True)

    def _compute(self) -> str:
        record, device, earlier = self.record, self.accelerator.device, self.trainer.earlier_compute
        threads = torch.get_num_threads()
        where = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{threads} CPU thread(s)"
        spent = f"{record.step:,} steps in {record.seconds / 60:.1f} minutes"
        return f"{earlier and f'{earlier} Then '}{spent}, in {self.accelerator.num_processes} process(es) on {where}."

    def checkpoint(self) -> None:
        state = self.trainer.state()
        if self.accelerator.is_main_process:
            write_checkpoint(self.folder, self.record, state)
