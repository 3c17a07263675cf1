import json
import shutil
import sys
from dataclasses import replace

import av
import numpy as np
import pytest
import torch
from captures import HELD_OUT, reoriented, true_scene, true_views, write_frames
from PIL import Image
from splats import random_gaussians

import zoo
from zoo.interfaces.pipeline import Shot
from zoo.interfaces.renderer import renderer_for
from zoo.scenes import paths
from zoo.scenes.outputs import write_outputs
from zoo.scenes.painting import Painter
from zoo.scenes.paths import in_sight, looking, orbit
from zoo.scenes.ply import write_ply
from zoo.scenes.shots import Shots
from zoo.scenes.transforms import write_transforms

TESTED = [true_views()[int(name)] for name in HELD_OUT]
TRAINED = [view for view in true_views() if view.name[:-4] not in HELD_OUT]


@pytest.fixture
def run(tmp_path):
    write_ply(true_scene(), tmp_path / "run/scene.ply")
    write_transforms(TRAINED, tmp_path / "run/cameras.json", TESTED)
    return tmp_path / "run"


def pictures(folder):
    return {path.name: np.asarray(Image.open(path), int) for path in sorted(folder.iterdir())}


def assert_are_the_test_photos(folder, capture):
    assert list(pictures(folder)) == [view.name for view in TESTED]
    for name, picture in pictures(folder).items():
        assert np.abs(picture - Image.open(capture / "high" / name)).max() <= 2


def drawn(view):
    return Painter(true_scene(), renderer_for(torch.device("cpu"))).draw(view)


def test_given_cameras_are_drawn_as_their_photos_were(run, capture, tmp_path, cli):
    assert cli("render", run, "--cameras", capture / "transforms_test.json", "--out", tmp_path / "out")[0] == 0
    assert_are_the_test_photos(tmp_path / "out", capture)
    assert "already exists" in cli("render", run, "--out", tmp_path / "out")[2]


@pytest.mark.parametrize("known", ["its own views", "the training file's", "the COLMAP model's"])
def test_cameras_in_another_frame_are_brought_into_the_scenes(known, run, capture, tmp_path):
    cameras = write_frames(tmp_path / "transforms_test.json", reoriented(TESTED))
    if known == "the training file's":  # a run of format 1 lists no held-out views; and these were turned upright
        write_transforms([replace(view, orientation=6) for view in TRAINED], run / "cameras.json")
        write_frames(tmp_path / "transforms_train.json", reoriented(TRAINED))
    elif known == "the COLMAP model's":
        (run / "cameras.json").unlink()
        shutil.copytree(capture / "sparse", tmp_path / "sparse")
    assert_are_the_test_photos(zoo.render(run / "scene.ply", tmp_path / "out", cameras=cameras), capture)


def test_cameras_that_only_share_names_with_the_photos_stay_where_they_are(run, tmp_path):
    views = [replace(true_views()[number], name=f"{name}.png") for name, number in enumerate((5, 0, 11, 2))]
    out = zoo.render(run, tmp_path / "out", cameras=write_frames(tmp_path / "transforms.json", views))
    assert np.abs(pictures(out)["2.png"] - drawn(views[2])).max() <= 1


def test_cameras_that_would_draw_only_black_are_refused_for_a_run(run, tmp_path, caplog):
    views = [replace(view, name="other.png") for view in reoriented(TESTED[:1])]
    with pytest.raises(zoo.ZooError, match=r"no camera of .* faces the scene"):
        zoo.render(run, tmp_path / "out", cameras=write_frames(tmp_path / "path.json", views))
    (run / "cameras.json").unlink()
    assert list(pictures(zoo.render(run, tmp_path / "out", cameras=tmp_path / "path.json"))) == ["other.png"]
    assert "faces the scene" in caplog.text


def test_the_cameras_of_3dgs_and_the_paths_of_nerfstudio_are_drawn(run, tmp_path):
    views = [looking(view.name, view.position, view.ahead, view.up, (64, 48), 24 / np.tan(0.3)) for view in TESTED]
    to_worlds, focal = [np.linalg.inv(view.pose) for view in views], views[0].intrinsics.focal
    listed = [
        {"img_name": str(number), "position": matrix[:3, 3].tolist(), "rotation": matrix[:3, :3].tolist()}
        | {"width": 64, "height": 48, "fx": focal, "fy": focal}
        for number, matrix in zip(HELD_OUT, to_worlds, strict=True)
    ]
    film = [
        {"camera_to_world": (matrix * [1, -1, -1, 1]).ravel().tolist(), "fov": np.degrees(0.6)} for matrix in to_worlds
    ]
    film = {"camera_type": "perspective", "render_width": 64, "render_height": 48, "seconds": 0.5, "camera_path": film}
    for name, content in {"cameras": listed, "camera_path": film}.items():
        (cameras := tmp_path / f"{name}.json").write_text(json.dumps(content))
        found = list(pictures(zoo.render(run, tmp_path / name, cameras=cameras)).values())
        np.testing.assert_allclose(found, list(map(drawn, views)), atol=1)
    with av.open(str(zoo.render(run, tmp_path / "film.mp4", cameras=cameras))) as video:
        assert (video.streams.video[0].frames, video.streams.video[0].average_rate) == (2, 4)


def test_a_size_scales_the_picture_and_another_shape_adds_to_it(run, capture, tmp_path, cli):
    cameras, photo = write_frames(tmp_path / "a.json", TESTED), np.asarray(Image.open(capture / "high/3.png"))
    assert cli("render", run, "--cameras", cameras, "--size", "128x96", "--out", tmp_path / "large")[0] == 0
    assert np.abs(np.asarray(Image.open(tmp_path / "large/3.png").reduce(2), int) - photo).mean() < 4
    wide = pictures(zoo.render(run, tmp_path / "wide", cameras=cameras, size=(84, 48)))["3.png"]
    assert np.corrcoef(wide[:-1, 11:75].ravel(), photo[1:].ravel())[0, 1] > 0.9  # its centre is a pixel off the middle
    assert "1920x1080" in cli("render", run, "--size", "big", "--out", tmp_path / "no")[2]
    assert "8192" in cli("render", run, "--size", "99999x9", "--out", tmp_path / "no")[2]


def test_a_video_glides_through_the_cameras_in_true_colours(run, capture, tmp_path):
    with av.open(str(zoo.render(run, tmp_path / "a.mp4", cameras=capture / "sparse/0", frames=5))) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 5
    np.testing.assert_allclose(frames[4].mean((0, 1)), np.mean(Image.open(capture / "high/11.png"), (0, 1)), atol=3)


def test_another_tools_scene_is_orbited_whole(tmp_path):
    gaussians = random_gaussians(300)
    write_ply(
        gaussians._replace(means=gaussians.means.clamp(-1, 1), scales=torch.full((300, 3), 0.1)), tmp_path / "a.ply"
    )
    for picture in pictures(zoo.render(tmp_path / "a.ply", tmp_path / "out", frames=3, size=(80, 60))).values():
        assert picture[20:40, 30:50].mean() > 30 and picture[[0, -1]].mean() < 3


def test_an_orbit_goes_round_what_the_views_surround_and_stays_before_what_they_face():
    angles = np.random.default_rng(0).permutation(9) * 0.698
    places = np.stack([3 * np.cos(angles), 3 * np.sin(angles), np.ones(9)], 1)
    around = [looking("", place, -place, np.array([0, 0, 1]), (64, 48), 60) for place in places]
    for view in orbit(around, np.zeros((1, 3)), 8):
        np.testing.assert_allclose([np.hypot(*view.position[:2]), view.position[2]], [3, 1], atol=0.02)
        assert view.ahead @ view.position == pytest.approx(-(10**0.5), abs=0.02)
    assert all(view.position[2] < -3.5 for view in orbit(true_views(), true_scene().means.numpy(), 8))


def test_an_orbit_keeps_in_frame_a_nose_that_many_photos_cut_off():
    wall = true_scene(500).means.numpy() * (1, 1, 0)
    head = np.random.default_rng(0).uniform((-0.5, -0.5, -2), (0.5, 0.5, 0), (300, 3))
    places = [4 * np.array([np.sin(angle), 0, -np.cos(angle)]) for angle in np.linspace(-0.8, 0.8, 11)]
    views = [looking("", place, -place, np.array([0, -1, 0]), (48, 64), 60) for place in places]
    assert in_sight(views, head).all(1).mean() < 0.5
    assert in_sight(orbit(views, np.r_[wall, head], 12), head).all()


def test_without_av_a_run_lacks_only_its_orbit_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.setattr(paths, "ORBIT_FRAMES", 2)
    shots = Shots(list(map(Shot, TRAINED)), [], np.zeros((0, 3)), {})
    write_outputs(Painter(true_scene(), renderer_for(torch.device("cpu"))), shots, tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".ply", ".spz", ".splat", ".html", ".json"}
    assert "orbit.mp4 is left out: it needs av" in caplog.text
