"""`zoo.reconstruct`: a capture to a run's folder with the scene, its renders and its scores."""

import json
import logging
import time
from collections.abc import Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from torch import Tensor

from zoo.engines.torch_engine import choose_device
from zoo.errors import ZooError
from zoo.files import remove_drafts, write_atomic
from zoo.interfaces.backbone import Backbone
from zoo.interfaces.pipeline import Job, unchanged
from zoo.interfaces.record import Record
from zoo.interfaces.renderer import renderer_for
from zoo.media.video import write_video
from zoo.models.building import build, find_recipe
from zoo.models.folder import digest
from zoo.recipes.inheritance import overridden
from zoo.recipes.schema import Recipe, load_recipe, make_recipe
from zoo.scenes.capture import Capture, find_capture
from zoo.scenes.paths import orbit
from zoo.scenes.ply import write_ply, write_splat
from zoo.scenes.rendering import CAMERAS_FILE, ORBIT_FRAMES, SCENE_FILE, Painter
from zoo.scenes.scoring import render_and_score
from zoo.scenes.shots import prepare
from zoo.scenes.transforms import write_transforms
from zoo.training.checkpoint import CHECKPOINT_FILE, claim, read_checkpoint, write_checkpoint

log = logging.getLogger("zoo")

DEFAULT = "merid-gs"
BUDGET_KEYS = ("steps", "minutes", "checkpoint_minutes", "renderer")  # these may differ when a run resumes

Place = str | Path | None


def reconstruct(
    scene: str | Path,
    out: str | Path,
    *,
    images: Place = None,
    references: Place = None,
    poses: Place = None,
    model: Backbone | str | Path | None = None,
    recipe: Place = None,
    preset: str | None = None,
    enhance: bool = True,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Path:
    """Make a 3D scene from the capture in the folder `scene`. The same call resumes a killed run.

    images, references, poses: where they are, inside `scene` or elsewhere. docs/scenes.md has the defaults.
    model: the 2D model that enhances the views, unless `enhance` is False.
    recipe: whose `scene` settings to use, if not the model's own. `overrides` changes them: {"scene.steps": 100}.
    """
    started, folder, chosen = time.perf_counter(), Path(out).expanduser(), choose_device(device)
    places = [None if each is None else Path(each).expanduser() for each in (images, references, poses)]
    capture = find_capture(Path(scene).expanduser(), places[0], places[1], places[2], folder)
    network = model if isinstance(model, Backbone) else build(model or DEFAULT).to(chosen)
    settings = _settings(network, recipe, overrides or {})
    assert settings.scene is not None
    pipeline = settings.scene.build()
    restore = network.restore if enhance else unchanged
    renderer = pipeline.renderer.build() if pipeline.renderer else renderer_for(chosen)
    identity = {f"scene.{key}": each for key, each in settings.plain["scene"].items() if key not in BUDGET_KEYS}
    identity |= {"model": enhance and digest(network), "capture": (fingerprint := _fingerprint(capture))}
    record, state = Record(identity, len(capture.photos)), dict[str, Tensor]()
    with claim(folder):
        if (folder / CHECKPOINT_FILE).exists():
            remove_drafts([folder / name for name in (CHECKPOINT_FILE, SCENE_FILE, "orbit.mp4")])
            record, state = read_checkpoint(folder, record)
        if not record.step:
            write_checkpoint(folder, record, state)
        shots = prepare(capture, pipeline, restore, folder / "poses" / fingerprint)
        job = Job(
            shots.training,
            shots.points,
            renderer,
            chosen,
            folder,
            record,
            state,
            partial(write_checkpoint, folder, record),
        )
        gaussians, finish = pipeline.fit(job, restore)
        painter = Painter(gaussians, renderer, finish)
        write_ply(gaussians, folder / SCENE_FILE)
        write_splat(gaussians, folder / "scene.splat")
        views = [shot.view for shot in shots.training]
        write_transforms(views, folder / CAMERAS_FILE)
        scores = render_and_score(shots, painter, folder, own=not enhance and not capture.references)
        write_video(painter.frames(orbit(views, gaussians.means.cpu().numpy(), ORBIT_FRAMES)), folder / "orbit.mp4")
        if scores:
            facts = {"gaussians": len(gaussians.means), "steps": record.step, "counts": shots.counts}
            write_atomic(folder / "metrics.json", json.dumps(scores | facts, indent=1))
            log.info("%s views: PSNR %.2f dB, SSIM %.3f", scores["split"], scores["psnr"], scores["ssim"])
    log.info("%d Gaussians after %d steps, in %.0f s", len(gaussians.means), record.step, time.perf_counter() - started)
    return folder


def _settings(network: Backbone, recipe: Place, overrides: Mapping[str, Any]) -> Recipe:
    if stray := [key for key in overrides if key.partition(".")[0] != "scene"]:
        raise ZooError(f"a scene's settings start with 'scene.'; did you mean 'scene.{stray[0].rpartition('.')[2]}'?")
    own = network.recipe if recipe is None and network.recipe and network.recipe.scene else None
    settings = make_recipe(overridden((own or load_recipe(find_recipe(recipe or DEFAULT))).plain, overrides))
    if settings.scene is None:
        raise ZooError(f"{recipe} has no 'scene' settings; start it with 'base: {DEFAULT}'")
    return settings


def _fingerprint(capture: Capture) -> str:
    """Of the capture's content, so that a run resumes after its files have moved, and not after they changed."""
    state = sha256(json.dumps([list(capture.photos), list(capture.references), capture.held_out]).encode())
    for path in (*capture.photos.values(), *capture.references.values()):
        state.update(path.read_bytes())
    for view in capture.poses.views if capture.poses else ():
        state.update(view.pose.round(6).tobytes() + view.lens.params.round(6).tobytes())
    return state.hexdigest()[:12]
