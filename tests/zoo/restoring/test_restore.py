import numpy as np
import pytest
import pyvips
import torch
from PIL import Image
from samples import dark, save, scene, tensor

import zoo


@pytest.fixture(scope="module")
def model():
    return zoo.build("swift-lowlight")


def degraded(model, pixels):
    return pixels * 0.5 + 0.42 if model.task == "dehaze" else pixels / 7


@pytest.mark.parametrize("name", zoo.list_models())
def test_every_model_takes_any_size(name):
    model = zoo.build(name)
    for size in ((1, 1), (1, 40), (17, 3), (33, 47)):
        image = torch.rand(2, 3, *size)
        output = model(image)
        assert output.shape == image.shape
        assert 0 <= output.min() <= output.max() <= 1
        torch.testing.assert_close(output[1:], model(image[1:]), atol=2e-3, rtol=0)
    assert all(values.ndim == 4 for values in model.explain(image).values())


def test_restore_returns_the_like(model, tmp_path):
    expected = model(tensor(dark()))[0].permute(1, 2, 0).detach().numpy()
    for photo, peak in (
        (dark(), 255),
        (dark() * np.uint16(257), 65535),
        (dark() / 255, 1),
        (dark() / np.float32(255), 1),
    ):
        result = model.restore(photo)
        assert result.dtype == photo.dtype
        np.testing.assert_allclose(result / peak, expected, atol=0.51 / max(peak, 10_000 * (peak == 1)) + 1e-5)
    path = save(tmp_path / "a.png", dark())
    for photo in (path, str(path), Image.open(path)):
        assert np.array_equal(model.restore(photo), model.restore(dark()))
        assert isinstance(model.restore(photo), Image.Image)
    np.testing.assert_allclose(model.restore(tensor(dark())[0]).permute(1, 2, 0), expected, atol=1e-5)


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "CMYK", "I;16", "F"])
def test_a_pil_image_keeps_its_mode(model, mode):
    image = Image.fromarray(dark()).convert("L" if mode == "I;16" else "RGB").convert(mode)
    assert model.restore(image.point(lambda value: value / 255) if mode == "F" else image).mode == mode


def test_a_16_bit_colour_file_comes_back_as_an_array(model, tmp_path):
    pixels = dark() * np.uint16(201)
    pyvips.Image.new_from_array(pixels, interpretation="rgb16").write_to_file(tmp_path / "a.png")
    np.testing.assert_array_equal(model.restore(tmp_path / "a.png"), model.restore(pixels), strict=True)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (tensor(dark()) * 255, "255"),
        (tensor(dark()).byte(), "float"),
        (tensor(dark()).permute(0, 2, 3, 1), r"\[B,3,H,W\]"),
        (tensor(dark()) * torch.nan, r"in \[0, 1\]"),
    ],
)
def test_a_wrong_tensor_gets_a_clear_error(model, wrong, message):
    for call in (model, model.restore):
        with pytest.raises(zoo.ZooError, match=message):
            call(wrong)


@pytest.mark.parametrize("wrong", [dark() * 1.0, dark().astype(int), dark().transpose(2, 0, 1), dark()[:0], [1]])
def test_a_wrong_array_gets_a_clear_error(model, wrong):
    with pytest.raises(zoo.ZooError):
        model.restore(wrong)


def test_strength_blends_from_no_change(model):
    photo = dark() / 255
    assert np.array_equal(model.restore(dark(), strength=0), dark())
    np.testing.assert_allclose(
        model.restore(photo, strength=0.25), 0.75 * photo + 0.25 * model.restore(photo), atol=1e-6
    )
    with pytest.raises(zoo.ZooError, match="from 0 to 1"):
        model.restore(photo, strength=50)


def test_test_time_augmentation_makes_the_result_turn_with_the_photo(model):
    photo = dark() / 255
    np.testing.assert_allclose(
        model.restore(np.rot90(photo), tta=True), np.rot90(model.restore(photo, tta=True)), atol=1e-5
    )


def test_restoring_leaves_a_model_in_training_as_it_was():
    model = zoo.build("fi-gaussian")
    expected = model.restore(scene())
    assert np.array_equal(model.train().restore(scene()), expected)
    assert model.training


@pytest.mark.parametrize("name", ["swift-lowlight", "fi-gaussian", "glfs", "merid"])
def test_every_shipped_architecture_compiles_whole(name):
    model, image = zoo.build(name), tensor(dark(32, 32))
    with torch.no_grad():
        torch.testing.assert_close(torch.compile(model, fullgraph=True, backend="eager")(image), model(image))
    torch.compiler.reset()
