"""From a capture's files to the shots that a pipeline is given."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from captures import HELD_OUT, true_scene, true_views, write_colmap, write_frames, write_photos
from PIL import Image
from samples import save, tensor
from scipy.ndimage import uniform_filter1d

import zoo
from zoo.media.video import write_video
from zoo.scenes.capture import find_capture
from zoo.scenes.keyframes import keyframes
from zoo.scenes.shots import prepare_shots

DETAILED = true_views((200, 150), 6, 0.05)
TURNED = {3: Image.Transpose.ROTATE_180, 6: Image.Transpose.ROTATE_270, 8: Image.Transpose.ROTATE_90}


@pytest.fixture
def copy(capture, tmp_path):
    return shutil.copytree(capture, tmp_path / "scene")


@pytest.fixture(scope="module")
def detailed(tmp_path_factory):
    write_photos(root := tmp_path_factory.mktemp("detailed"), DETAILED, true_scene(12_000))
    return root


def prepared(scene, images=None, poses=None, enhance=lambda pixels: pixels):
    capture = find_capture(scene, images, None, poses, run := scene.parent / "run")
    return prepare_shots(capture, SimpleNamespace(pixels=250_000, hold_out=0), enhance, run)


def numbers(shots):
    return [int(Path(shot.view.name).stem) for shot in shots]


def edit(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def turn(path, orientation):
    """As an editor does that applies an EXIF orientation and drops it."""
    Image.open(path).transpose(TURNED[orientation]).save(path)


def test_of_several_colmap_models_the_largest_is_taken(copy):
    (copy / "sparse/0").rename(copy / "sparse/1")
    write_colmap(copy / "sparse/0", true_views()[:3], np.ones((60, 3)))
    assert len(prepared(copy).training) == len(prepared(copy, poses=Path("sparse")).training) == 10
    assert len(prepared(copy, poses=Path("sparse/0")).training) == 3


def test_nerfstudios_lists_of_names_split_the_views_even_beside_a_colmap_model(copy):
    (copy / "transforms_test.json").unlink()
    lists = {"train_filenames": range(2, 9), "val_filenames": [2, 9], "test_filenames": [0, 1]}
    lists = {key: [f"./high\\{number}.png" for number in listed] for key, listed in lists.items()}
    edit(write_frames(copy / "transforms.json", true_views()), lambda data: data | lists)
    shots = prepared(copy)
    assert (numbers(shots.training), numbers(shots.unseen)) == (list(range(2, 9)), [0, 1])


@pytest.mark.parametrize("poses", [None, Path("transforms_train.json")])
def test_a_blender_sets_validation_views_are_not_trained_on(poses, capture, tmp_path):
    root = tmp_path / "lego"
    for split, views in {"train": true_views()[:4], "val": true_views()[4:6], "test": true_views()[6:7]}.items():
        frames = []
        for number, view in enumerate(views):
            save(root / split / f"r_{number}.png", np.array(Image.open(capture / "high" / view.name)))
            matrix = np.linalg.inv(view.pose) * [1, -1, -1, 1]
            frames.append({"file_path": f"./{split}/r_{number}", "transform_matrix": matrix.tolist()})
        (root / f"transforms_{split}.json").write_text(json.dumps({"camera_angle_x": 0.73, "frames": frames}))
    shots = prepared(root, poses=poses)
    assert [shot.photo for shot in shots.training] == [root / f"train/r_{number}.png" for number in range(4)]
    assert [(shot.photo, shot.view.size) for shot in shots.unseen] == [(root / "test/r_0.png", (64, 48))]


def test_masks_lie_on_the_pixels_that_were_posed(copy):
    unmasked, kept = find_capture(copy, None, None, None, copy / "run").fingerprint, np.ones((48, 64), np.uint8)
    kept[:10, :20] = 0
    save(copy / "low/masks/1.png", kept)  # among the photos, and with 1 for white
    save(copy / "low/dynamic_mask_2.png", 255 - 255 * kept)
    path = write_frames(copy / "transforms.json", [true_views()[number] for number in (0, 1, 3)])
    edit(path, lambda data: data | {"frames": [frame | {"mask_path": "low/masks/1.png"} for frame in data["frames"]]})
    turn(copy / "low/1.png", 6)
    shots = prepared(copy)
    wanted = np.ones((48, 64), bool)
    wanted[:12, :22] = False
    for shot, mask in zip(
        [*shots.training[:3], shots.unseen[0]], [wanted, np.rot90(wanted, -1), wanted, wanted], strict=True
    ):
        np.testing.assert_array_equal(shot.mask, mask)
    assert shots.training[3].mask is None
    assert shots.counts["photos_without_pose"] == 0
    assert find_capture(copy, None, None, None, copy / "run").fingerprint != unmasked


def test_a_clear_background_is_neither_enhanced_nor_taken_for_darkness(copy):
    alpha = np.zeros((48, 64, 1), np.uint8)
    alpha[10:40, 20:50], alpha[10] = 255, 128
    save(copy / "low/0.png", np.dstack([np.full((48, 64, 3), 30, np.uint8), alpha]))
    cut_out, opaque, *_ = prepared(copy, enhance=lambda pixels: pixels * 0.5 / pixels.mean()).training
    torch.testing.assert_close(cut_out.alpha.float(), tensor(alpha)[0, 0], atol=1e-3, rtol=0)
    torch.testing.assert_close(cut_out.enhanced.float(), 0.5 * tensor(alpha)[0].expand(3, -1, -1), atol=2e-3, rtol=0)
    assert opaque.alpha is None


@pytest.mark.parametrize("orientations", [[1] * 12, [3] * 12, [6] * 12, [1, 3, 6, 8] * 3], ids=str)
def test_photos_that_were_turned_after_posing_are_laid_back_on_their_cameras(orientations, copy):
    for number, orientation in enumerate(orientations):
        if orientation != 1:
            turn(copy / f"low/{number}.png", orientation)
    shots = prepared(copy)
    found = {shot.view.name: shot.view.orientation for shot in shots.training + shots.unseen}
    assert [found[f"{number}.png"] for number in range(12)] == orientations


def test_photos_that_were_posed_upright_are_not_turned_again_by_their_exif(copy):
    exif = Image.Exif()
    exif[0x112] = 3
    for path in (copy / "low").iterdir():
        Image.open(path).transpose(TURNED[3]).save(path, exif=exif)
    assert {shot.view.orientation for shot in prepared(copy).training} == {1}


def test_poses_without_points_are_triangulated_however_the_photos_were_turned(detailed, tmp_path):
    root = shutil.copytree(detailed, tmp_path / "scene")
    write_frames(root / "transforms.json", DETAILED)
    write_frames(root / "transforms_test.json", DETAILED[2:3])
    for number, orientation in enumerate(orientations := [3, 3, 3, 8, 6, 3]):
        turn(root / f"low/{number}.png", orientation)
    shots = prepared(root)
    assert [shot.view.orientation for shot in shots.training[:2] + shots.unseen + shots.training[2:]] == orientations
    x, y, z = shots.points.T
    assert len(x) > 100
    assert np.median(np.abs(z - 0.5 * np.sin(2 * x) * np.cos(2 * y))) < 0.06
    assert all((np.abs(shot.view.project(shots.points[shot.seen])) <= 1).all() for shot in shots.training)


def assert_placed_like(views, true):
    places = (np.array([view.position for view in group]) for group in (views, true))
    gaps = [np.linalg.norm(group - group[0], axis=1) for group in places]
    np.testing.assert_allclose(gaps[0] / gaps[0].max(), gaps[1] / gaps[1].max(), atol=0.03)


def test_dark_photos_alone_are_posed(detailed, tmp_path):
    shots = prepared(shutil.copytree(detailed / "low", tmp_path / "walk"))
    assert_placed_like([shot.view for shot in shots.training], DETAILED)


def test_a_video_is_posed_and_then_resumed_without_pycolmap(detailed, tmp_path, monkeypatch):
    frames = [np.asarray(Image.open(detailed / "low" / view.name)) for view in DETAILED]
    write_video([frame for frame in frames for _ in range(3)], tmp_path / "walk.mp4")
    shots = prepared(tmp_path / "walk.mp4")
    shown = [number // 3 for number in numbers(shots.training)]
    assert set(shown) == set(range(6))
    assert_placed_like([shot.view for shot in shots.training], [DETAILED[number] for number in shown])
    monkeypatch.setitem(sys.modules, "pycolmap", None)
    np.testing.assert_array_equal(prepared(tmp_path / "walk.mp4").points, shots.points)


def test_keyframes_are_sharp_and_evenly_spaced_whatever_the_pace(tmp_path):
    wall = np.kron(np.random.default_rng(0).integers(5, 60, (6, 30, 3), np.uint8), np.ones((12, 12, 1), np.uint8))
    offsets = [0] * 100 + list(range(96)) + list(range(96, 192, 2))  # a pause, a slow pan, and a quick one
    frames = [wall[:, offset : offset + 192] for offset in offsets]
    shaken = [uniform_filter1d(frame, 7, 1) if number % 2 else frame for number, frame in enumerate(frames)]
    write_video(shaken, tmp_path / "pan.mp4")
    files = keyframes(tmp_path / "pan.mp4", tmp_path / "frames", 96 * 36)
    chosen = [int(path.stem) for path in files.values()]
    assert not any(number % 2 for number in chosen)
    assert 20 <= len(chosen) <= 42 and max(np.diff([offsets[number] for number in chosen])) <= 20
    assert sum(number < 100 for number in chosen) <= 3
    assert {Image.open(path).size for path in (tmp_path / "frames").iterdir()} == {(96, 36)}


def test_a_video_from_a_tripod_is_refused(capture, tmp_path):
    write_video([np.asarray(Image.open(capture / "low/0.png"))] * 9, tmp_path / "still.mp4")
    with pytest.raises(zoo.ZooError, match="does not move"):
        prepared(tmp_path / "still.mp4")
    with pytest.raises(zoo.ZooError, match=r"give the file itself: .*still\.mp4"):
        find_capture(tmp_path, None, None, None, tmp_path / "run")


def test_too_few_registered_photos_get_advice(tmp_path):
    for number in range(4):
        save(tmp_path / f"photos/{number}.png", np.full((60, 80, 3), 20, np.uint8))
    with pytest.raises(zoo.ZooError, match=r"only 0 of 4 photos registered\. Take 20 or more"):
        prepared(tmp_path / "photos")


def test_without_pycolmap_only_estimating_is_refused(copy, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycolmap", None)
    assert numbers(prepared(copy).unseen) == list(map(int, HELD_OUT))
    with pytest.raises(zoo.ZooError, match="finding poses needs pycolmap"):
        prepared(copy / "low")
