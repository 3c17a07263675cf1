"""`zoo.train`: a recipe and its data to a model folder."""

import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from accelerate.utils import broadcast

from zoo.errors import ZooError
from zoo.files import remove_drafts
from zoo.interfaces.framing import Framing
from zoo.interfaces.procedure import Tensors
from zoo.interfaces.record import Record
from zoo.interfaces.source import DataSource
from zoo.models.building import find_recipe
from zoo.models.fingerprints import fingerprint_photos
from zoo.models.folder import save
from zoo.models.licences import check_licence
from zoo.models.lineage import record_training
from zoo.recipes.schema import Recipe, load_untrained
from zoo.training.batches import Batches, mixup
from zoo.training.checkpoint import CHECKPOINT_FILE, check_free, claim, read_checkpoint, write_checkpoint
from zoo.training.loop import Loop
from zoo.training.report import validate, write_history
from zoo.training.schedule import budget_of
from zoo.training.trainer import GRADIENT, Trainer, make_accelerator

log = logging.getLogger("zoo")

CURVE_POINTS = 200
MOST_UNREAD = 50  # steps whose losses may wait on the device


def train(recipe: str | Path, out: str | Path, *, overrides: Mapping[str, Any] | None = None) -> Path:
    """Train a recipe into the folder `out`, which ends as a model folder. The same call resumes a killed run."""
    settings = load_untrained(find_recipe(recipe), overrides)
    if settings.data is None:
        raise ZooError("the recipe names no data; add data.type=PairedFolders data.root=DIR")
    if "root" in settings.data.missing():
        raise ZooError("say where the training data is, with data.root=DIR")
    folder = Path(out).expanduser()
    check_free(folder)
    check_licence({"license": settings.card.license})
    accelerator = make_accelerator()
    trainer = Trainer(settings, accelerator)
    framing = Framing(settings.augment, trainer.model.thumbnail, accelerator.device)
    run = Run(settings, settings.data.build(), framing, trainer, folder)
    with claim(folder) if accelerator.is_main_process else nullcontext():
        run.resume()
        run.finish()
    accelerator.end_training()
    return folder


class Run(Loop):
    def __init__(self, recipe: Recipe, source: DataSource, framing: Framing, trainer: Trainer, folder: Path) -> None:
        self.recipe, self.source, self.trainer, self.folder = recipe, source, trainer, folder
        self.settings, self.accelerator = recipe.train, trainer.accelerator
        self.batches = Batches(source, framing, recipe.train.batch, recipe.train.seed, self.accelerator.process_index)
        per_step = recipe.train.batch * recipe.train.accumulate * self.accelerator.num_processes
        digests = {
            "set of photos": _digest(source.files()),
            "train.init": trainer.parent.weights if trainer.parent else "",
        }
        record = Record(recipe.plain, len(source), digests=digests)
        super().__init__(record, budget_of(recipe.train, len(source) / per_step), recipe.train.checkpoint_minutes)
        self.unread: list[Tensors] = []
        self.recent: dict[str, list[float]] = defaultdict(list)
        self.loss = 0.0

    @cached_property
    def seen(self) -> bytes:
        return fingerprint_photos(self.source.photos())

    def resume(self) -> None:
        started = (self.folder / CHECKPOINT_FILE).exists()
        remove_drafts([self.folder / CHECKPOINT_FILE])
        self.accelerator.wait_for_everyone()
        if started:
            self.record, state = read_checkpoint(self.folder, self.record)
            if self.record.step:
                self.trainer.load_state_dict(state)
                log.info("%s at step %d", "resuming" if self.progress < 1 else "finished", self.record.step)
        else:  # marks the folder as a run's before anything else is written there
            self.checkpoint()

    def finish(self) -> None:
        self.stream = self.batches.starting(self.record.step * self.settings.accumulate, self.settings.workers)
        self.run("training", self.accelerator.is_main_process)

    def step(self) -> None:
        record, settings = self.record, self.settings
        rng = np.random.default_rng([settings.seed, self.accelerator.process_index, record.step, 1])
        torch.manual_seed(int(rng.integers(2**62)))
        middle = self.budget.progress(record.step + 0.5, record.seconds)
        probability = self.recipe.augment.mixup if middle >= settings.warmup else 0
        self.latest = [mixup(next(self.stream), probability, rng) for _ in range(settings.accumulate)]
        self.unread.append(self.trainer.step(self.latest, record.step, middle))

    def agreed(self, seconds: float) -> float:
        if self.accelerator.num_processes == 1:
            return seconds
        return float(broadcast(torch.tensor(seconds, device=self.accelerator.device)))

    def status(self) -> str:
        return f"loss {self.loss:.4f}"

    def after_step(self, before: float) -> bool:
        plot, check = self._crossed(before, CURVE_POINTS), self._crossed(before, self.settings.checks)
        if plot or check or len(self.unread) >= MOST_UNREAD:
            self._read_losses()
        if plot:
            means = {name: fmean(values) for name, values in self.recent.items()}
            self.record.history.append({"step": self.record.step} | means)
            self.loss = sum(means.values())
            self.recent.clear()
        if check and self.accelerator.is_main_process:
            self._check()
        return check

    def checkpoint(self) -> None:
        self._read_losses()
        state = self.trainer.state_dict()
        if self.accelerator.is_main_process:
            write_checkpoint(self.folder, self.record, state)

    def _crossed(self, before: float, parts: int) -> bool:
        return int(self.progress * parts) > int(before * parts)

    def _read_losses(self) -> None:
        """It comes before any write, so that weights which a value that is not finite has reached are never saved."""
        if not self.unread:
            return
        table = self.accelerator.reduce(
            torch.stack([torch.stack(list(terms.values())) for terms in self.unread]), "mean"
        )
        for step, values in enumerate(table.tolist(), self.record.step - len(table) + 1):
            for name, value in zip(self.unread[0], values, strict=True):
                if not math.isfinite(value):
                    what = name if name == GRADIENT else f"the loss {name!r}"
                    raise ZooError(
                        f"{what} is not finite at step {step}; {self.folder} keeps its last good checkpoint. "
                        "Try a lower train.lr"
                    )
                if name != GRADIENT:
                    self.recent[f"loss.{name}"].append(value)
        self.unread.clear()

    def _check(self) -> None:
        """Validate the EMA of the weights, and keep it as the folder's model if it is the best yet."""
        record, model = self.record, self.trainer.ema
        best = max((row["psnr"] for row in record.history if "psnr" in row), default=-np.inf)
        scores = validate(model, self.source, self.folder, self.latest[0])
        record.history.append({"step": record.step} | scores)
        write_history(self.folder, record.history)
        log.info("step %d%s", record.step, "".join(f", validation {n} {v:.3f}" for n, v in scores.items()))
        if self.settings.keep == "last" or not scores or scores["psnr"] > best:
            recipe, parent = self.trainer.model.recipe, self.trainer.parent
            record_training(model, recipe, parent=parent, seen=self.seen, compute=self._compute(), validation=scores)
            save(model, self.folder, overwrite=True)

    def _compute(self) -> str:
        record, device, processes = self.record, self.accelerator.device, self.accelerator.num_processes
        if device.type == "cuda":
            spent = f"{record.seconds / 60:.1f} minutes of {torch.cuda.get_device_name(device)}"
        else:
            spent = f"{record.processor_seconds / 60:.1f} minutes of one CPU core"
        return f"{record.step:,} steps in {spent}" + f", in each of {processes} processes" * (processes > 1) + "."


def _digest(files: Sequence[Path]) -> str:
    """Of their content, so that a run resumes after its photos have moved, and not after they have changed."""
    state = sha256()
    for file in files:
        state.update(file.read_bytes())
    return state.hexdigest()[:16]
