import numpy as np
import pytest
from samples import dark, scene
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2xyz

import zoo
from zoo.restoring import controls


@pytest.fixture(scope="module", params=["swift-lowlight", "glfs"])
def model(request):
    return zoo.build(request.param)


@pytest.fixture(scope="module")
def swift():
    return zoo.build("swift-lowlight")


def noisy(values, deviation):
    return (values + np.random.default_rng(0).normal(0, deviation, values.shape)).clip(0, 1)


def grain(values):
    return (values - gaussian_filter(values, (2, 2, 0)))[4:-4, 4:-4].std()


@pytest.mark.parametrize("stops", [-2, -0.5, 1])
def test_a_stop_of_exposure_doubles_the_light(model, stops):
    plain, exposed = (model.restore(dark() / 255, exposure=exposure) for exposure in (0, stops))
    midtones = (plain.min(2) > 0.1) & (plain.max(2) < 0.57)
    assert midtones.any()
    np.testing.assert_allclose(rgb2xyz(exposed)[midtones], 2**stops * rgb2xyz(plain)[midtones], rtol=2e-3)


def test_more_exposure_clips_nothing(swift):
    ramp = np.tile(np.linspace(0, 1, 64), (4, 1))
    exposed = swift.restore(ramp, strength=0, exposure=3)[0]
    assert (np.diff(exposed) > 0).all()
    np.testing.assert_allclose(exposed[[0, -1]], [0, 1], atol=1e-5)


def test_shadows_lift_a_backlit_subject_with_its_texture_and_no_halo(swift):
    rows, columns = np.mgrid[:192, :192]
    distance = np.hypot(rows - 96, columns - 96)
    subject, sky = distance < 48, distance >= 50
    photo = np.where(sky, 0.85, 0.15 + 0.02 * np.sin(columns / 1.5))
    half, full = (swift.restore(photo, strength=0, shadows=shadows) for shadows in (0.5, 1))
    assert 0.15 < 0.18 < half[subject].mean() < 0.25 < full[subject].mean()
    assert full[distance < 30].std() > 1.3 * photo[distance < 30].std()
    assert np.abs(full - photo)[sky].max() < 1 / 255
    assert abs(full[subject & (distance > 44)].mean() - full[distance < 30].mean()) < 0.02


def test_denoise_changes_the_grain_and_not_the_brightness(model):
    photo = noisy(dark(96, 128) / 255, 0.012)
    plain, none, half, full = (model.restore(photo, denoise=denoise) for denoise in (None, 0, 0.5, 1))
    assert grain(none) > 1.5 * grain(half) > 2.25 * grain(full)
    assert grain(full) < grain(plain)
    np.testing.assert_allclose([none.mean(), half.mean(), full.mean()], plain.mean(), atol=1.5 / 255)


@pytest.mark.parametrize("channels", [1, 3])
def test_denoise_works_without_brightening_and_keeps_edges(swift, channels):
    clean = scene(96, 128)[..., :channels] / 255 * np.where(np.arange(128) // 32 % 2, 1, 0.4)[:, None]
    photo = noisy(clean, 0.03)
    np.testing.assert_allclose(swift.restore(photo, strength=0, denoise=0), photo, atol=1e-6)
    assert (swift.restore(photo, strength=0, denoise=1) - clean).std() < 0.55 * 0.03


def test_the_controls_show_no_seams_and_keep_grey_and_borders(swift, monkeypatch):
    photo = np.pad(noisy(dark(96, 128)[..., :1] / 255, 0.01).repeat(3, 2), ((9, 9), (0, 0), (0, 0)), constant_values=1)
    asked = {"strength": 0.8, "exposure": -0.5, "shadows": 0.7, "denoise": 0.8}
    whole = swift.restore(photo, **asked)
    monkeypatch.setattr(controls, "TILE", 40)
    np.testing.assert_allclose(swift.restore(photo, **asked), whole, atol=1e-5)
    assert (whole == whole[..., :1]).all()
    assert (whole[:9] == 1).all()


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (3, 2)])
def test_the_controls_take_any_size_and_keep_black(swift, shape):
    assert not swift.restore(np.zeros(shape), strength=0, exposure=2, shadows=1, denoise=1).any()


@pytest.mark.parametrize("wrong", [{"exposure": 5}, {"shadows": -1}, {"denoise": float("nan")}, {"strength": None}])
def test_a_control_out_of_range_is_refused(swift, wrong):
    with pytest.raises(zoo.ZooError, match=f"{next(iter(wrong))} is from"):
        swift.restore(dark(), **wrong)
