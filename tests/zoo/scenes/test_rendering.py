import io
import time

import av
import numpy as np
import pytest
import torch
from browsing import browsing, needs_chromium
from captures import true_scene, true_views
from gsplat import export_splats
from PIL import Image
from splats import random_gaussians

import zoo
from zoo.scenes.paths import looking, orbit
from zoo.scenes.ply import read_ply, write_ply
from zoo.scenes.transforms import write_transforms


def theirs(gaussians):
    means, quaternions, scales, opacities, harmonics = gaussians
    return export_splats(means, scales.log(), quaternions, opacities.logit(1e-7), harmonics[:, :1], harmonics[:, 1:])


@pytest.fixture
def run(tmp_path):
    write_ply(true_scene(), tmp_path / "run/scene.ply")
    write_transforms(true_views(), tmp_path / "run/cameras.json")
    return tmp_path / "run"


@pytest.mark.parametrize("degree", range(4))
def test_our_ply_and_gsplats_read_alike(degree, tmp_path):
    gaussians = random_gaussians(50, degree)
    gaussians = gaussians._replace(quaternions=torch.nn.functional.normalize(gaussians.quaternions))
    write_ply(gaussians, tmp_path / "ours.ply")
    (tmp_path / "theirs.ply").write_bytes(theirs(gaussians))
    header, table = (tmp_path / "ours.ply").read_bytes().split(b"end_header\n")
    rows = np.frombuffer(table, "<f4").reshape(50, 62)
    with (tmp_path / "text.ply").open("wb") as file:
        np.savetxt(
            file,
            rows,
            newline="\r\n",
            header=header.decode().replace("binary_little_endian", "ascii") + "end_header",
            comments="",
        )
    for name in ("ours", "theirs", "text"):
        torch.testing.assert_close(read_ply(tmp_path / f"{name}.ply"), gaussians)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:-9], "cut short, at 49 of 50"),
        (lambda content: content[:200], "not a PLY file"),
        (lambda content: content.replace(b"scale_0", b"red"), "no 'scale_0'"),
        (lambda content: content.replace(b"vertex 50", b"vertex 99999999999"), "limit"),
    ],
)
def test_a_bad_ply_is_explained(change, message, tmp_path):
    (tmp_path / "a.ply").write_bytes(change(theirs(random_gaussians(50))))
    with pytest.raises(zoo.ZooError, match=message):
        zoo.render(tmp_path / "a.ply", tmp_path / "out")


def test_given_cameras_are_drawn_as_their_photos_were(run, capture, tmp_path, cli):
    assert cli("render", run, "--cameras", capture / "transforms_test.json", "--out", tmp_path / "out")[0] == 0
    for path in (tmp_path / "out").iterdir():
        assert np.abs(np.asarray(Image.open(path), int) - Image.open(capture / "high" / path.name)).max() <= 1
    assert "already exists" in cli("render", run, "--out", tmp_path / "out")[2]


def test_a_video_glides_through_the_cameras_in_true_colours(run, capture, tmp_path):
    with av.open(str(zoo.render(run, tmp_path / "a.mp4", cameras=capture / "sparse/0", frames=5))) as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
    assert len(frames) == 5
    np.testing.assert_allclose(frames[4].mean((0, 1)), np.mean(Image.open(capture / "high/11.png"), (0, 1)), atol=3)


def test_another_tools_ply_is_orbited(tmp_path):
    (tmp_path / "a.ply").write_bytes(theirs(random_gaussians(300)))
    pictures = [
        np.asarray(Image.open(path)) for path in zoo.render(tmp_path / "a.ply", tmp_path / "out", frames=3).iterdir()
    ]
    assert [each[200:280, 280:360].mean() > 30 for each in pictures] == [True] * 3


def test_an_orbit_goes_round_what_the_views_surround_and_stays_before_what_they_face():
    places = [
        np.array([3 * np.cos(angle), 3 * np.sin(angle), 1]) for angle in np.random.default_rng(0).permutation(9) * 0.698
    ]
    around = [looking("", place, -place, np.array([0, 0, 1]), (64, 48), 60) for place in places]
    for view in orbit(around, np.zeros((1, 3)), 8):
        np.testing.assert_allclose([np.hypot(*view.position[:2]), view.position[2]], [3, 1], atol=0.02)
        assert view.ahead @ view.position == pytest.approx(-(10**0.5), abs=0.02)
    assert all(view.position[2] < -3.5 for view in orbit(true_views(), true_scene().means.numpy(), 8))


@needs_chromium
def test_the_viewer_shows_the_scene_from_this_machine_alone(run):
    with browsing("view", run) as (page, outside):
        deadline, middle = time.monotonic() + 90, np.zeros(1)
        while middle.std() < 15 and time.monotonic() < deadline:
            page.wait_for_timeout(1000)
            middle = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"))[300:700, 300:700]
    assert middle.std() >= 15 and 70 < middle.mean() < 170
    assert outside == []
