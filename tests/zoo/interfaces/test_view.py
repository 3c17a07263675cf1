import numpy as np
import pycolmap
import pytest
import torch
from PIL import Image, ImageOps
from samples import scene, tensor

from zoo.interfaces.intrinsics import CAMERA_MODELS, Intrinsics
from zoo.interfaces.view import View

MODELS = [model for model in CAMERA_MODELS if model != "EQUIRECTANGULAR"]
PLAIN = {"f": 70, "fx": 70, "fy": 75, "cx": 31, "cy": 25, "omega": 0.6, "alpha": 0.6, "beta": 1.1}
PIXELS = np.dstack(np.meshgrid(np.arange(64) + 0.5, np.arange(48) + 0.5)).reshape(-1, 2)


def random_cameras(model, seed=0):
    """Ours, and the same one as COLMAP's."""
    rng = np.random.default_rng(seed)
    spreads = {name: 0.02 if name[0] in "ps" else 0.2 for name in CAMERA_MODELS[model].split()}
    params = [PLAIN.get(name, rng.uniform(-spread, spread)) for name, spread in spreads.items()]
    return Intrinsics(model, 64, 48, params), pycolmap.Camera(model=model, width=64, height=48, params=params)


def test_the_camera_models_have_colmaps_numbers():
    theirs = {name: int(number) for name, number in pycolmap.CameraModelId.__members__.items()}
    assert [theirs[model] for model in CAMERA_MODELS] == list(range(len(CAMERA_MODELS)))


@pytest.mark.parametrize("model", MODELS)
def test_a_camera_model_agrees_with_colmaps_both_ways(model):
    for seed in range(3):
        ours, theirs = random_cameras(model, seed)
        slopes = theirs.cam_from_img(PIXELS)
        np.testing.assert_allclose(ours.unproject(PIXELS), slopes, atol=1e-5)
        np.testing.assert_allclose(
            ours.project(slopes), theirs.img_from_cam(np.c_[slopes, np.ones(64 * 48)]), atol=1e-4
        )
        assert ours.focal == pytest.approx(theirs.mean_focal_length())


@pytest.mark.parametrize("model", ["PINHOLE", "SIMPLE_RADIAL", "FULL_OPENCV", "OPENCV_FISHEYE", "FOV", "EUCM"])
def test_each_pixel_of_a_photo_lands_where_its_ray_does(model):
    ours, theirs = random_cameras(model)
    view = View("a", np.eye(4), ours)
    camera = view.pinhole()
    slopes = torch.tensor(theirs.cam_from_img(PIXELS), dtype=torch.float32).T.view(2, 48, 64)
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics
    across, down = (torch.arange(camera.width) + 0.5 - cx) / fx, (torch.arange(camera.height) + 0.5 - cy) / fy
    straight = torch.stack(torch.meshgrid(across, down, indexing="xy"))
    undistorted, covered = view.undistort(slopes, camera)
    assert ((undistorted - straight) * fx).abs()[:, covered].mean() < 0.06
    assert ((view.distort(straight, camera, (64, 48)) - slopes) * fx).abs().mean() < 0.06


@pytest.mark.parametrize("model", [model for model in MODELS if "FISHEYE" in model])
def test_a_fisheye_with_no_coefficients_is_used_to_63_degrees(model):
    named = {"f": 120, "fx": 120, "fy": 120, "cx": 160, "cy": 160}  # 76 degrees to an edge, and past 90 to a corner
    intrinsics = Intrinsics(model, 320, 320, [named.get(name, 0) for name in CAMERA_MODELS[model].split()])
    camera = View("a", np.eye(4), intrinsics).pinhole()
    (focal, _, centre), *_ = camera.intrinsics.tolist()
    assert np.degrees(np.arctan([centre / focal, (camera.width - centre) / focal])) == pytest.approx(63.4, abs=0.3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_upright_photo_meets_the_camera_of_its_stored_pixels(orientation):
    stored = Image.fromarray(scene())
    stored.getexif()[0x112] = orientation
    upright = tensor(np.asarray(ImageOps.exif_transpose(stored)))[0]
    view = View("a", np.eye(4), random_cameras("PINHOLE")[0], orientation)
    seen = view.undistort(upright, view.pinhole())[0]
    torch.testing.assert_close(seen, tensor(scene())[0], atol=1e-3, rtol=0)
    torch.testing.assert_close(view.distort(seen, view.pinhole(), view.size), upright, atol=1e-3, rtol=0)
    places = np.array([[0.3, -0.8]])
    np.testing.assert_allclose(view.project(2 * view.rays(places)), places)
