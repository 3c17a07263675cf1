import json
from dataclasses import replace

import numpy as np
import pytest
from captures import true_views, write_colmap, write_frames
from hypothesis import given
from hypothesis import strategies as st

import zoo
from zoo.interfaces.intrinsics import Intrinsics
from zoo.naming import assign, short_names
from zoo.scenes.cameras import find_poses
from zoo.scenes.transforms import read_transforms

PARAMETERS = {
    "SIMPLE_PINHOLE": [70, 31, 25],
    "PINHOLE": [70, 75, 31, 25],
    "SIMPLE_RADIAL": [70, 31, 25, -0.2],
    "RADIAL": [70, 31, 25, 0.2, -0.1],
    "OPENCV": [70, 75, 31, 25, 0.2, -0.1, 0.01, -0.02],
    "FULL_OPENCV": [70, 75, 31, 25, 0.2, -0.1, 0.01, -0.02, 0.05, 0.1, 0, 0],
    "OPENCV_FISHEYE": [50, 52, 31, 25, 0.05, 0.01, 0, 0],
    "FOV": [70, 75, 31, 25, 0.6],
}
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no blank lines": lambda text: text.replace("\n\n", "\n").encode(),
}


def assert_same_views(ours, theirs):
    assert len(ours) == len(theirs)
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a.pose, b.pose, atol=1e-9)
        np.testing.assert_allclose(a.intrinsics.params, b.intrinsics.params)
        assert (a.name.removeprefix("high/"), a.size, a.intrinsics.model) == (b.name, b.size, b.intrinsics.model)


@pytest.mark.parametrize("saving", [None, *SAVED_AS])
def test_a_colmap_model_reads_as_pycolmap_wrote_it(saving, tmp_path):
    views = [
        replace(view, name=f"café {number}/a {number}.JPG", intrinsics=Intrinsics(model, 64, 48, PARAMETERS[model]))
        for number, (view, model) in enumerate(zip(true_views(), PARAMETERS, strict=False))
    ]
    points = np.random.default_rng(0).normal(size=(5, 3))
    folder = write_colmap(
        tmp_path / "sparse/0", [replace(v, name=v.name.replace("/", "\\")) for v in views], points, bool(saving)
    )
    for path in folder.glob("*.txt"):
        path.write_bytes(SAVED_AS[saving](path.read_text("utf-8")))
    poses = find_poses(tmp_path)
    assert_same_views(poses.views, views)
    np.testing.assert_allclose(poses.points, points)


@given(st.sampled_from(["cameras", "images", "points3D"]), st.floats(0, 0.97))
def test_a_model_that_is_cut_short_is_named(tmp_path_factory, stem, share):
    path = write_colmap(tmp_path_factory.mktemp("model"), true_views(), np.ones((4, 3))) / f"{stem}.bin"
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(zoo.ZooError, match=f"{stem}.bin is damaged or cut short"):
        find_poses(path.parent)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_transforms_file_reads_however_it_was_saved(encoding, tmp_path):
    path = write_frames(tmp_path / "transforms.json", true_views())
    path.write_bytes(path.read_text().replace("/", "\\\\").replace("\n", "\r\n").encode(encoding))
    assert_same_views(read_transforms(path), true_views())


def test_a_field_of_view_stands_for_the_focal_length(tmp_path):
    frames = [{"file_path": "./train/r_0", "transform_matrix": np.diag([2, 2, 2, 1]).tolist()}]
    (tmp_path / "t.json").write_text(json.dumps({"camera_angle_x": np.pi / 2, "frames": frames}))
    (view,) = read_transforms(tmp_path / "t.json", lambda name: (80, 60))
    np.testing.assert_allclose(view.intrinsics.params[:4], [40, 40, 40, 30])
    np.testing.assert_allclose([view.ahead, view.up], [[0, 0, -1], [0, 1, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "not JSON"),
        ('{"frames": [{"file_path": "images\\1.jpg"}]}', "write paths with /"),
        ('{"frames": 3}', "no list of 'frames'"),
        ('{"w": 4, "h": 4, "fl_x": null, "frames": [{}]}', "no focal length"),
        ('{"w": 4, "h": 4, "fl_x": 4, "frames": [{}]}', "no 'transform_matrix'"),
        ('{"w": 4e9, "h": 4, "fl_x": 4, "frames": [{"transform_matrix": [[1,0,0,0],[0,1,0,0],[0,0,1,0]]}]}', "limit"),
        ('{"w": 4, "h": 4, "fl_x": 4, "frames": [{"transform_matrix": [[1,1,0,0],[0,1,0,0],[0,0,1,0]]}]}', "rotation"),
    ],
    ids=range(7),
)
def test_a_bad_transforms_file_is_explained(text, message, tmp_path):
    (tmp_path / "t.json").write_text(text)
    with pytest.raises(zoo.ZooError, match=message):
        read_transforms(tmp_path / "t.json")


def test_names_find_their_photos():
    assert assign(["high/1.JPG", "./a.b", "2.png"], ["1.png", "a.b.jpg"]) == {"high/1.JPG": "1.png", "./a.b": "a.b.jpg"}
    assert assign(["./train/r_0", "./test/r_0"], ["train/r_0.png"]) == {"./train/r_0": "train/r_0.png"}
    assert assign(["a.jpg"], ["a.jpg", "a.png"]) == {"a.jpg": "a.jpg"}
    with pytest.raises(zoo.ZooError, match="ambiguous"):
        assign(["0.png"], ["left/0.png", "right/0.png"])
    assert short_names(["x/left/0.png", "../../right/0.png"]) == ["left/0", "right/0"]
    assert short_names(["../0.png", "/0.png"]) == ["0-0", "0-1"]
