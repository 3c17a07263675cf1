import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
import torch
from captures import HELD_OUT, QUICK, true_scene, true_views, write_colmap, write_frames, write_photos
from PIL import Image
from samples import save, words
from skimage.metrics import peak_signal_noise_ratio

import zoo
from zoo import catalogue
from zoo.recipes.parsing import read
from zoo.recipes.schema import load_recipe
from zoo.scenes import paths, reconstructing, settings
from zoo.scenes.capture import find_capture
from zoo.scenes.ply import read_ply

LONGER = QUICK | {"scene.steps": 400, "scene.gaussians": 3500, "scene.head_steps": 200}


@pytest.fixture(autouse=True)
def short_orbit(monkeypatch):
    monkeypatch.setattr(paths, "ORBIT_FRAMES", 3)


@pytest.fixture
def copy(capture, tmp_path):
    return shutil.copytree(capture, tmp_path / "scene")


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def test_dark_photos_become_a_bright_scene_that_fits_the_held_out_views(capture, tmp_path, cli):
    run = tmp_path / "run"
    status, output, errors = cli("reconstruct", capture, "--images", "low", "--references", "high", "--out", run,
        *words({key: value for key, value in LONGER.items() if value}))  # fmt: skip
    assert (status, output) == (0, f"{run}\n"), errors
    assert "10 views to train on, 2 held out" in errors
    pairs = [
        [np.asarray(Image.open(folder / f"{name}.png")) for folder in (capture / "high", run / "renders")]
        for name in HELD_OUT
    ]
    assert metrics(run)["psnr"] == pytest.approx(np.mean([peak_signal_noise_ratio(*pair) for pair in pairs]), abs=0.01)
    assert metrics(run)["psnr"] > 27
    count = len(read_ply(run / "scene.ply").means)
    assert 1500 < count <= 3500
    assert (run / "scene.splat").stat().st_size == 32 * count
    with av.open(str(run / "orbit.mp4")) as video:
        assert [70 < frame.to_ndarray(format="rgb24").mean() < 170 for frame in video.decode(video=0)] == [True] * 3


def test_held_out_views_never_reach_training_or_adaptation(capture, copy, tmp_path):
    for name in HELD_OUT:
        save(copy / "high" / f"{name}.png", np.full((48, 64, 3), 255, np.uint8))
    (copy / "low" / f"{HELD_OUT[0]}.png").unlink()
    save(copy / "low" / f"{HELD_OUT[1]}.png", np.zeros((48, 64, 3), np.uint8))
    model = zoo.build("merid-gs")
    runs = [
        model.reconstruct(scene, tmp_path / f"run-{n}", references="high", overrides=QUICK)
        for n, scene in enumerate((capture, copy))
    ]
    for name in ("scene.ply", *(f"renders/{stem}.png" for stem in HELD_OUT)):
        assert (runs[0] / name).read_bytes() == (runs[1] / name).read_bytes()


def test_the_test_file_beside_a_given_pose_file_holds_its_views_out(copy, tmp_path):
    (copy / "transforms_test.json").rename(tmp_path / "transforms_test.json")
    poses = write_frames(tmp_path / "transforms_train.json", [v for v in true_views() if v.name[:-4] not in HELD_OUT])
    run = zoo.reconstruct(copy, tmp_path / "run", references="high", poses=poses, overrides=QUICK)
    assert (metrics(run)["counts"]["training"], sorted(metrics(run)["views"])) == (10, list(HELD_OUT))


def test_a_killed_run_resumes_to_the_same_scene(capture, tmp_path, monkeypatch):
    options = {"references": "high", "overrides": QUICK | {"scene.steps": 160, "scene.checkpoint_minutes": 0}}
    whole, write = zoo.reconstruct(capture, tmp_path / "whole", **options), reconstructing.write_checkpoint

    def killed(folder, record, state):
        if record.step in (40, 130):
            write(folder, record, state)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(reconstructing, "write_checkpoint", killed)
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                zoo.reconstruct(capture, tmp_path / "broken", **options)
    monkeypatch.setattr(zoo.Backbone, "restore", lambda *arguments: pytest.fail("a view was enhanced again"))
    resumed = zoo.reconstruct(capture, tmp_path / "broken", **options)
    assert (resumed / "scene.ply").read_bytes() == (whole / "scene.ply").read_bytes()
    written = (resumed / "scene.ply").stat().st_mtime_ns
    assert (zoo.reconstruct(capture, resumed, **options) / "scene.ply").stat().st_mtime_ns == written
    with pytest.raises(zoo.ZooError, match="another model"):
        zoo.reconstruct(capture, resumed, model="merid", enhance=False, recipe="merid-gs", **options)


def test_a_time_limit_that_ends_a_run_is_reported_and_there_is_none_by_default(capture, tmp_path, caplog):
    zoo.reconstruct(capture, tmp_path, enhance=False, overrides=QUICK | {"scene.minutes": 1e-9})
    assert "ended the run after 1 of 12 steps" in caplog.text
    assert settings.scene_recipe(None, None, {}, {}).scene.build().minutes is None


@pytest.mark.parametrize(
    ("references", "recipe", "overrides", "model"),
    [
        ("", None, {}, "swift-lowlight"),
        ("358", None, {}, "merid-gs"),
        ("38", None, {}, "swift-lowlight"),  # those of the held-out views
        ("358", None, {"scene.references": 0}, "swift-lowlight"),
        ("", "merid-gs-no-head", {}, "merid-gs"),
        ("", "3dgs", {}, "swift-lowlight"),
    ],
)
def test_the_default_model_suits_the_capture(references, recipe, overrides, model, capture, tmp_path):
    found = find_capture(capture, None, Path("high"), None, tmp_path)
    found = replace(found, references={f"{stem}.png": found.references[f"{stem}.png"] for stem in references})
    assert settings.default_model(found, recipe, overrides) == model


def test_presets_and_a_gpu_set_the_budget_and_overrides_have_the_last_word(monkeypatch):
    def budget(preset, device, **overrides):
        chosen = settings.preset_for(preset, torch.device(device))
        scene = settings.scene_recipe(None, None, chosen, overrides).scene.build()
        return np.array([scene.pixels, scene.gaussians, scene.steps])

    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: SimpleNamespace(total_memory=8 * 2**30))
    fast, good, best = (budget(name, "cpu") for name in ("fast", "good", "best"))
    assert (fast < good).all() and (good < best).all() and best[0] >= 1920 * 1080
    assert (budget(None, "cpu") == good).all() and (budget("good", "cuda") == good).all()
    assert budget(None, "cuda").tolist() == [1_000_000, 400_000, 15_000]
    assert budget("best", "cpu", **{"scene.steps": 7})[2] == 7


def test_photos_without_poses_and_poses_without_photos_are_counted(copy, tmp_path):
    (copy / "low/5.png").rename(copy / "low/stray.png")
    run = zoo.reconstruct(copy, tmp_path / "run", references="high", overrides=QUICK | {"scene.pixels": 1024})
    assert metrics(run)["counts"] == {"training": 9, "held_out": 2, "photos_without_pose": 1, "poses_without_photo": 1}
    assert {path.stem: Image.open(path).size for path in (run / "renders").iterdir()} == dict.fromkeys("358", (64, 48))


def test_without_references_the_scene_is_still_well_exposed(capture, tmp_path):
    run = zoo.reconstruct(capture, tmp_path, overrides=QUICK | {"scene.steps": 60})
    assert 110 < np.mean(Image.open(run / "renders/3.png")) < 170
    assert not (run / "metrics.json").exists()


def test_a_bright_capture_with_transforms_alone_is_its_own_reference(copy, tmp_path):
    shutil.rmtree(copy / "sparse")
    write_frames(copy / "transforms_train.json", [view for view in true_views() if view.name[:-4] not in HELD_OUT])
    run = zoo.reconstruct(copy, tmp_path / "run", images="high", enhance=False, overrides=LONGER)
    assert metrics(run)["split"] == "held-out"
    assert metrics(run)["psnr"] > 24


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--images absent", "exists"),
        ("--images low --references low", "cannot be both"),
        ("--poses low", "neither a COLMAP model"),
        ("steps=3", "did you mean 'scene.steps'"),
        ("scene.gausians=3", "did you mean 'gaussians'"),
        ("--preset god", "'good'"),
        ("--recipe glfs", "no 'scene' settings"),
        ("scene.hold_out=1", "at least 2 photos"),
        ("--images turned", "48x64 but its camera is 64x48"),
        ("--out sparse", "is not empty"),
    ],
)
def test_a_mistake_is_named_in_the_last_line(arguments, message, copy, cli, monkeypatch):
    monkeypatch.chdir(copy)
    for number in range(12):
        save(copy / f"turned/{number}.png", np.zeros((64, 48, 3), np.uint8))
    status, output, errors = cli("reconstruct", ".", "--out", "run", *arguments.split())
    assert (status, output) == (1, "")
    assert message in errors.splitlines()[-1]


VARIANTS = [name for name, path in catalogue.recipes().items() if path.match("variants/merid-gs-*")]


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_makes_another_scene_than_its_base(name, wide):
    def scene(name):
        if not (run := wide.parent / f"run-{name}").exists():
            torch.manual_seed(0)
            overrides = {
                "scene.steps": 3,
                "scene.gaussians": 400,
                "scene.head_steps": load_recipe(name).scene.build().head_steps // 200,
            }
            zoo.build(name, pretrained=False, overrides={"model.width": 4}).reconstruct(
                wide, run, references="high", overrides=overrides
            )
        return (run / "scene.ply").read_bytes()

    assert scene(name) != scene(read(catalogue.recipes()[name])["base"])


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Enough views for 30 references."""
    root, views = tmp_path_factory.mktemp("wide"), true_views((32, 24), 33)
    write_photos(root, views, true_scene())
    write_colmap(root / "sparse", views, true_scene().means[:100].double().numpy())
    return root
