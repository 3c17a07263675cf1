"""Deciding what a photo needs, and giving it that."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Literal, NamedTuple

from zoo.engines.engine import Engine
from zoo.errors import ZooError
from zoo.media.picture import Picture
from zoo.restoring.diagnosis import Condition, diagnose
from zoo.restoring.options import Options
from zoo.restoring.provenance import hash_file, hash_text

DEFAULT_MODELS: dict[Condition, str] = {"dark": "swift-lowlight", "hazy": "swift-dehaze"}
CURES: dict[str, Condition] = {"lowlight": "dark", "dehaze": "hazy"}
COMMANDS = {"lowlight": "enhance", "dehaze": "dehaze"}
# The probability at which a photo is treated. Under a half, since a model does a fine photo little harm; and lower
# still when the user has named the fault.
SUSPECTED, SUSPECTED_WHEN_NAMED = 0.4, 0.1

_opening = Lock()


@dataclass(frozen=True)
class Settings:
    """task: `auto` cures both faults, and None the one that the model is for.
    model: one or, for `auto`, several; each takes the place of the default for its own task.
    force: treat a photo even if it looks fine.
    """

    task: Literal["auto", "lowlight", "dehaze"] | None = "auto"
    model: str | tuple[str, ...] | None = None
    options: Options = field(default_factory=Options)
    force: bool = False
    quality: int = 95
    strip_location: bool = False
    device: str | None = None


class Verdict(NamedTuple):
    """`condition` is None under a model for some other task, and `model` is None if the pixels stay as they are."""

    condition: Condition | None
    model: str | None

    @property
    def action(self) -> str:
        actions = {"dark": "brightened", "hazy": "dehazed", "fine": "adjusted", None: "restored"}
        return actions[self.condition] if self.model else "copied"


class Restorer:
    """A model that the user chose is opened at once, to refuse a mistake; a default, when a photo needs it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models: dict[Condition | None, str] = {}
        self._fingerprints: dict[str, str] = {}
        task = settings.task
        for model in [settings.model] if isinstance(settings.model, str) else settings.model or ():
            its_task = self.engine(model).task
            if task in CURES and its_task in CURES and its_task != task:
                raise ZooError(f"{model} is a {its_task} model; run it with zoo {COMMANDS[its_task]}")
            if task == "auto" and its_task not in CURES:
                raise ZooError(f"{model} is neither for dark nor for hazy photos; run it with zoo enhance")
            if (rival := self.models.setdefault(CURES.get(its_task), model)) != model:
                raise ZooError(f"{rival} and {model} are both {its_task} models; choose one")
        if task == "auto" or not self.models:
            self.models = {
                condition: self.models.get(condition, model)
                for condition, model in DEFAULT_MODELS.items()
                if task not in CURES or CURES[task] == condition
            }
        if settings.device:
            self.engine(next(iter(self.models.values())))

    def judge(self, pictures: Sequence[Picture]) -> Verdict:
        """Of one photo, or of some frames of a clip. Reduced ones will do."""
        faults = [condition for condition in self.models if condition]
        if not faults or (self.settings.force and len(faults) == 1):
            return self.verdict(next(iter(self.models)))
        probabilities = diagnose(pictures)
        likeliest = max(faults, key=lambda fault: probabilities[fault])
        least = 0 if self.settings.force else SUSPECTED if len(faults) > 1 else SUSPECTED_WHEN_NAMED
        return self.verdict(likeliest if probabilities[likeliest] >= least else "fine")

    def verdict(self, condition: Condition | None) -> Verdict:
        if condition == "fine" and self.settings.options.adjusts:
            return Verdict(condition, next(iter(self.models.values())))
        return Verdict(condition, self.models.get(condition))

    def options(self, verdict: Verdict) -> Options:
        """A fine photo gets the controls alone."""
        return replace(self.settings.options, strength=0) if verdict.condition == "fine" else self.settings.options

    def restore(
        self, picture: Picture, verdict: Verdict | None = None, report: Callable[[float], None] = lambda share: None
    ) -> Picture:
        """Gives back the very picture if it needs nothing. `report` is told the share that is done, and may raise."""
        verdict = verdict or self.judge([picture])
        if verdict.model is None:
            return picture
        from zoo.restoring.pixels import restore_picture

        engine, turn = self.shared_engine(verdict.model)
        with turn if engine.workers == 1 else nullcontext():
            return restore_picture(engine, picture, self.options(verdict), report)

    def engine(self, model: str) -> Engine:
        return self.shared_engine(model)[0]

    def shared_engine(self, model: str) -> tuple[Engine, Lock]:
        """With a lock, for a clip, or for an engine that runs one tile at a time."""
        folder = Path(model).expanduser()
        # So that a folder that was trained again is opened again.
        files = [entry for entry in os.scandir(folder) if entry.is_file()] if folder.is_dir() else []
        version = frozenset((entry.inode(), entry.stat().st_mtime_ns) for entry in files)
        with _opening:
            return _open(model, self.settings.device, version)

    def fingerprint(self, verdict: Verdict) -> str:
        """A hash of all that shapes a file of this verdict. A model counts by its content, and not by its name."""
        settings, model = self.settings, verdict.model
        if model and model not in self._fingerprints:
            from zoo.models.layout import WEIGHTS_FILE
            from zoo.recipes.inheritance import RECIPE_FILE
            from zoo.restoring.opening import model_folder

            folder = model_folder(model)
            self._fingerprints[model] = " ".join(hash_file(folder / name) for name in (WEIGHTS_FILE, RECIPE_FILE))
        options = [None if value is None else float(value) for value in astuple(replace(settings.options, tile=None))]
        parts = list(self.models), settings.force, settings.quality, settings.strip_location
        return hash_text(repr((*parts, options, model and self._fingerprints[model])))


@lru_cache(maxsize=4)
def _open(model: str, device: str | None, version: object) -> tuple[Engine, Lock]:
    from zoo.restoring.opening import open_engine

    return open_engine(model, device), Lock()
