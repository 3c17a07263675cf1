import io
import shutil

import numpy as np
import pytest
from PIL import Image
from rolls import conditions
from samples import save

import zoo
from zoo import catalogue
from zoo.media.picture import Picture
from zoo.restoring.diagnosis import diagnose
from zoo.restoring.restorer import Restorer, Settings

PHOTOS = conditions()


def judged(picture):
    return Restorer(Settings()).judge([picture]).condition


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "camera"])
def test_photos_are_told_apart_at_any_depth(name):
    for condition, pixels in conditions(name).items():
        pixels = np.atleast_3d(pixels)
        for deep in (pixels, pixels.astype(np.uint16) * 257, (pixels / 255).astype(np.float32)):
            assert judged(Picture(deep)) == condition


@pytest.mark.parametrize("level", [0, 255])
def test_borders_and_hidden_pixels_do_not_count(level):
    disc = np.hypot(*np.indices((96, 96)) - 48)[..., None] < 40
    for condition, pixels in PHOTOS.items():
        assert judged(Picture(np.pad(pixels, ((60, 60), (30, 30), (0, 0)), constant_values=level))) == condition
        assert judged(Picture(np.where(disc, pixels, np.uint8(level)), disc * np.uint8(255))) == condition


def test_any_picture_gets_probabilities():
    rng = np.random.default_rng(0)
    for height, width, channels in ((1, 1, 3), (1, 300, 1), (300, 2, 3), (9, 9, 1)):
        pixels = rng.integers(0, rng.choice([1, 256]), (height, width, channels), np.uint8)
        for alpha in (None, np.zeros((height, width, 1), np.uint8)):
            assert sum(diagnose([Picture(pixels, alpha)]).values()) == pytest.approx(1)


@pytest.mark.parametrize(("function", "condition"), [("fix", "dark"), ("enhance", "dark"), ("dehaze", "hazy")])
def test_every_kind_of_input_gives_the_commands_picture(cli, tmp_path, function, condition):
    source, restore = save(tmp_path / "a.png", PHOTOS[condition]), getattr(zoo, function)
    cli(function, source, "-o", tmp_path / "command.png")
    written = (tmp_path / "command.png").read_bytes()
    restore(source).save(tmp_path / "python.png")
    assert (tmp_path / "python.png").read_bytes() == restore(source.read_bytes()) == written
    for photo in (str(source), io.BytesIO(source.read_bytes()), Image.open(source), PHOTOS[condition]):
        assert np.array_equal(restore(photo), Image.open(io.BytesIO(written)))


def test_a_fine_photo_comes_back_byte_for_byte(tmp_path):
    source = save(tmp_path / "a.jpg", PHOTOS["fine"], quality=70)
    for restore in (zoo.fix, zoo.enhance, zoo.dehaze):
        restore(source).save(tmp_path / "b.jpg")
        assert (tmp_path / "b.jpg").read_bytes() == restore(source.read_bytes()) == source.read_bytes()


def test_a_model_folder_that_changes_is_opened_again(tmp_path):
    shutil.copytree(catalogue.models()["swift-lowlight"], tmp_path / "mine")
    assert np.array_equal(zoo.fix(PHOTOS["dark"], model=tmp_path / "mine"), zoo.enhance(PHOTOS["dark"]))
    shutil.copytree(
        catalogue.models()["swift-dehaze"], tmp_path / "mine", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    with pytest.raises(zoo.ZooError, match="run it with zoo dehaze"):
        zoo.enhance(PHOTOS["dark"], model=tmp_path / "mine")
