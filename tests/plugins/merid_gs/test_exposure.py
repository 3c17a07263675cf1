import pytest
import torch
from captures import true_scene, true_views
from zoo_plugins.merid_gs.exposure import exposure_curve, view_gains, was_dark

from zoo import Shot, Target
from zoo.scenes import read_photo


@pytest.fixture(scope="module")
def photos(capture):
    return [read_photo(capture / "high" / view.name).pixels.float() for view in true_views()]


def test_views_are_brought_to_one_exposure(photos):
    gains = torch.exp(0.25 * torch.randn(12, 3))
    targets = list(map(Target.of, true_views(), torch.stack(photos) * gains[..., None, None]))
    left = (view_gains(targets, true_scene().means, [[]] * 12) * gains).log()
    assert left.std(0).max() < 0.03


@pytest.mark.parametrize("white", [0.65, 0.8, 1.0])
def test_the_curve_gives_a_capture_its_whites_and_clips_nothing(white):
    ramp = torch.linspace(0, 1, 64).expand(3, 48, 64)
    curve = exposure_curve([Target.of(true_views(distortion=0)[0], white * ramp)])
    assert float(curve(white * ramp).max()) == pytest.approx(0.88, abs=0.13 if white == 1 else 0.01)
    assert float(curve(white * ramp).mean()) == pytest.approx(0.5, abs=0.02)
    assert (curve(ramp).diff() > 0).all()
    assert curve(torch.tensor([0.0, 1.0])).tolist() == pytest.approx([0, 1])


def test_only_photos_that_the_model_brightened_count_as_dark(capture, photos):
    view = true_views()[0]
    dark, bright = ([Shot(view, capture / folder / view.name, enhanced=photos[0])] for folder in ("low", "high"))
    assert was_dark(dark) and not was_dark(bright)
