import pickle
from io import BytesIO
from tempfile import NamedTemporaryFile

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from samples import dark

import zoo
from zoo.media.metadata import Metadata
from zoo.media.picture import Picture, Storage
from zoo.media.reading import read_picture
from zoo.media.writing import write_picture
from zoo.ops.pixels import to_float
from zoo.restoring.photo import map_photo

P3 = pyvips.Image.black(1, 1, bands=3).icc_transform("p3", input_profile="srgb").get("icc-profile-data")


@pytest.fixture(scope="module")
def model():
    return zoo.build("swift-lowlight")


def photo(path, deep=False):
    tags = Image.Exif()
    tags.update({Base.Make: "Camera Co", IFD.GPSInfo: {GPS.GPSLatitudeRef: "N"}})
    pixels, metadata = dark() * np.uint16(257) if deep else dark(), Metadata(tags.tobytes()[6:], icc=P3)
    write_picture(Picture(pixels, None, metadata, orientation=6, storage=Storage(bits=10)), path)
    return path


@pytest.mark.parametrize(
    ("before", "after", "deep"),
    [(".jpg", ".jpg", False), (".jpg", ".png", False), (".tif", ".tif", True), (".heic", ".jpg", True)],
)
def test_save_writes_what_the_command_writes(model, cli, tmp_path, before, after, deep):
    source = photo(tmp_path / f"a{before}", deep)
    assert cli("enhance", source, "-o", tmp_path / f"command{after}")[0] == 0
    model.restore(source).save(tmp_path / f"python{after}")
    command, python = (read_picture(tmp_path / f"{name}{after}") for name in ("command", "python"))
    assert (python.metadata, python.orientation, python.metadata.icc) == (command.metadata, 6, P3)
    assert python.original.pixels.dtype == command.original.pixels.dtype
    assert np.abs(to_float(python.pixels) - to_float(command.pixels)).mean() < 1 / 255


def test_the_result_is_still_an_upright_pil_image(model, tmp_path):
    result = model.restore(photo(tmp_path / "a.jpg"))
    assert (result.size, ImageOps.exif_transpose(result).size, result.info["icc_profile"]) == ((64, 48), (64, 48), P3)
    assert np.array_equal(pickle.loads(pickle.dumps(result)), result)
    result.save(tmp_path / "a.gif")
    result.save(tmp_path / "b.jpg", exif=result.info["exif"], progressive=True)
    assert ImageOps.exif_transpose(Image.open(tmp_path / "b.jpg")).size == (64, 48)
    result.save(file := BytesIO(), "PNG")
    assert np.array_equal(ImageOps.exif_transpose(Image.open(file)), result)


@pytest.mark.parametrize("deep", [False, True])
def test_an_edit_is_saved(model, tmp_path, deep):
    result = model.restore(photo(tmp_path / "a.png", deep))
    if deep:
        result[:8, :8] = 0
        assert type(result / 2) is np.ndarray
    else:
        result.paste(0, (0, 0, 8, 8))
    result.save(tmp_path / "b.png")
    saved = read_picture(tmp_path / "b.png")
    assert (saved.pixels[:8, :8].max(), to_float(saved.pixels[8:]).mean() > 0.15, saved.metadata.icc) == (0, True, P3)


def test_bytes_and_file_objects_give_what_a_path_gives(model, tmp_path):
    content = (source := photo(tmp_path / "a.jpg")).read_bytes()
    model.restore(source).save(tmp_path / "b.jpg")
    model.restore(BytesIO(content)).save(file := BytesIO())
    assert model.restore(content) == file.getvalue() == (tmp_path / "b.jpg").read_bytes()
    with source.open() as text, pytest.raises(zoo.ZooError, match="rb"):
        model.restore(text)


def test_a_photo_that_needs_nothing_is_saved_byte_for_byte(tmp_path):
    source = photo(tmp_path / "a.jpg")
    map_photo(source, lambda picture: picture).save(tmp_path / "b.jpg")
    assert (tmp_path / "b.jpg").read_bytes() == source.read_bytes()
    result = map_photo(source, lambda picture: picture, strip_location=True)
    result.save(tmp_path / "c.jpg")
    assert all(IFD.GPSInfo not in image.getexif() for image in (result, Image.open(tmp_path / "c.jpg")))


def test_a_private_photos_result_is_private_and_an_open_file_is_filled(model, tmp_path):
    (source := photo(tmp_path / "a.jpg")).chmod(0o600)
    (result := model.restore(source)).save(saved := tmp_path / "b.jpg")
    assert (saved.stat().st_mode, saved.stat().st_mtime) == (source.stat().st_mode, source.stat().st_mtime)
    with NamedTemporaryFile(suffix=".jpg") as file:
        result.save(file.name)
        assert file.read() == saved.read_bytes()
