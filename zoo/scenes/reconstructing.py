"""`zoo.reconstruct`: a capture to a run's folder with the scene, its renders and its scores."""

import json
import logging
import shutil
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from zoo.engines.torch_engine import choose_device
from zoo.errors import ZooError
from zoo.files import remove_drafts, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.pipeline import Job, Pipeline, unchanged
from zoo.interfaces.record import Record
from zoo.interfaces.renderer import renderer_for
from zoo.models.building import build
from zoo.models.folder import digest
from zoo.scenes.capture import find_capture
from zoo.scenes.enhanced import remembering
from zoo.scenes.outputs import ORBIT_FILE, PAGE_FILE, WRITERS, write_outputs
from zoo.scenes.painting import Painter
from zoo.scenes.scoring import render_and_score
from zoo.scenes.settings import MODEL_WITH_REFERENCES, default_model, preset_for, scene_recipe
from zoo.scenes.shots import prepare_shots
from zoo.training.checkpoint import CHECKPOINT_FILE, claim, read_checkpoint, stored_record, write_checkpoint

log = logging.getLogger("zoo")

BUDGET_KEYS = ("steps", "minutes", "checkpoint_minutes", "renderer")  # these may differ when a run resumes
UNFINISHED = "unfinished"  # a folder that a run has until its last file is written

Place = str | Path | None


def reconstruct(
    scene: str | Path,
    out: str | Path,
    *,
    images: Place = None,
    references: Place = None,
    poses: Place = None,
    model: Backbone | Place = None,
    recipe: Place = None,
    preset: str | None = None,
    enhance: bool = True,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Path:
    """Make a 3D scene from a video, or from the capture in the folder `scene`. The same call resumes a killed run.

    images, references, poses: where they are, inside `scene` or elsewhere. docs/scenes.md has the defaults.
    model: the 2D model that enhances the views, unless `enhance` is False; by default, the best for the capture.
    recipe: whose `scene` settings to use, if not the model's own. `overrides` changes them: {"scene.steps": 100}.
    preset: "fast", "good" or "best". Without it or a recipe, a GPU gets a larger budget than "good".
    """
    started, folder, overrides = time.perf_counter(), Path(out).expanduser(), overrides or {}
    places = [None if place is None else Path(place).expanduser() for place in (images, references, poses)]
    capture = find_capture(Path(scene).expanduser(), places[0], places[1], places[2], folder)
    format_1 = _began_in_format_1(folder)
    model = model or (MODEL_WITH_REFERENCES if format_1 else default_model(capture, recipe, overrides))
    network = model if isinstance(model, Backbone) else build(model)
    if format_1 and not (recipe or (network.recipe and network.recipe.scene)):
        recipe = MODEL_WITH_REFERENCES
    preset = preset or ("good" if recipe or format_1 else None)

    def settings_on(where: torch.device) -> tuple[Pipeline, dict[str, Any]]:
        settings = scene_recipe(network, recipe, preset_for(preset, where), overrides)
        if settings.scene is None:
            raise ZooError("'scene' cannot be removed; change its settings one by one, as in scene.steps=100")
        return settings.scene.build(), settings.plain["scene"]

    chosen = choose_device(device)
    if not isinstance(model, Backbone):
        network.to(chosen)
    pipeline, plain = settings_on(chosen)
    renderer = pipeline.renderer.build() if pipeline.renderer else renderer_for(chosen)
    if pipeline.renderer:
        renderer.prepare()
    if chosen.type != "cpu" and renderer.devices == ("cpu",):
        chosen = torch.device("cpu")
        pipeline, plain = settings_on(chosen)

    weights = enhance and digest(network)
    identity = _identity(plain, format_1) | {"model": weights, "capture": capture.fingerprint}
    record, state = Record(identity, len(capture.photos)), dict[str, Tensor]()
    restore = network.restore if enhance else unchanged
    with claim(folder):
        if (folder / CHECKPOINT_FILE).exists():
            remove_drafts([folder / CHECKPOINT_FILE])
            record, state = read_checkpoint(folder, record)
        if _finished(folder, record, pipeline):
            log.info("%s is finished; raise its budget to train on", folder)
            return folder
        if not record.step:
            write_checkpoint(folder, record, state)
        (folder / UNFINISHED).mkdir(exist_ok=True)
        enhanced = remembering(restore, folder / UNFINISHED / weights) if weights else unchanged
        shots = prepare_shots(capture, pipeline, enhanced, folder)
        checkpoint = partial(write_checkpoint, folder, record)
        job = Job(shots.training, shots.points, renderer, chosen, folder, record, state, checkpoint)
        gaussians, finish = pipeline.fit(job, restore)
        if _out_of_time(record, pipeline):
            planned = f" of {pipeline.steps:,}" if pipeline.steps else ""
            log.warning(
                "scene.minutes=%g ended the run after %s%s steps", pipeline.minutes, f"{record.step:,}", planned
            )
        painter = Painter(gaussians, renderer, finish)
        write_outputs(painter, shots, folder)
        if scores := render_and_score(shots, painter, folder, own=not enhance and not capture.references):
            facts = {"gaussians": len(gaussians.means), "steps": record.step, "counts": shots.counts}
            write_atomic(folder / "metrics.json", json.dumps(scores | facts, indent=1))
            log.info("%s views: PSNR %.2f dB, SSIM %.3f", scores["split"], scores["psnr"], scores["ssim"])
        shutil.rmtree(folder / UNFINISHED)
    log.info("%d Gaussians after %d steps, in %.0f s", len(gaussians.means), record.step, time.perf_counter() - started)
    return folder


def _began_in_format_1(folder: Path) -> bool:
    """Such a run goes on with the defaults that it began with."""
    if not (folder / CHECKPOINT_FILE).exists():
        return False
    record = stored_record(folder)
    return record.step > 0 and "format" not in record.recipe


def _identity(scene: Mapping[str, Any], format_1: bool) -> dict[str, Any]:
    """The settings that a run must keep. Format 1 had one splatter, and did not name it."""
    free = (*BUDGET_KEYS, "splatter") if format_1 else BUDGET_KEYS
    settings = {f"scene.{key}": value for key, value in scene.items() if key not in free}
    return settings if format_1 else settings | {"format": 2}


def _out_of_time(record: Record, pipeline: Pipeline) -> bool:
    spent = pipeline.minutes is not None and record.seconds >= 60 * pipeline.minutes
    return spent and (pipeline.steps is None or record.step < pipeline.steps)


def _finished(folder: Path, record: Record, pipeline: Pipeline) -> bool:
    spent = (pipeline.steps is not None and record.step >= pipeline.steps) or _out_of_time(record, pipeline)
    written = all((folder / name).exists() for name in (*WRITERS, PAGE_FILE, ORBIT_FILE))
    return spent and written and not (folder / UNFINISHED).exists()
