from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import dark, scene

import zoo
from zoo.restoring.borders import Box, find_content
from zoo.restoring.transparency import fill_hidden

ROWS, COLUMNS = np.mgrid[:120, :160]


def framed(photo, depths, level):
    top, bottom, left, right = depths
    pixels = np.pad(photo, ((top, bottom), (left, right), (0, 0)), constant_values=level)
    return pixels, Box.whole(pixels).inset(*depths)


def through_jpeg(pixels, quality=75):
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", quality=quality)
    return np.array(Image.open(file))


def noisy(pixels, deviation=2):
    return (pixels + np.random.default_rng(0).normal(0, deviation, pixels.shape)).round().clip(0, 255).astype(np.uint8)


@given(
    st.tuples(*[st.integers(0, 30)] * 4), st.sampled_from([0, 255]), st.sampled_from([scene, dark]), st.integers(0, 9)
)
def test_any_flat_frame_is_found(depths, level, draw, seed):
    pixels, content = framed(draw(120, 160, seed), depths, level)
    for version in (pixels, pixels * np.uint16(257), pixels / 255, pixels[..., 1:2]):
        assert find_content(version) == content


@pytest.mark.parametrize("depths", [(27, 27, 0, 0), (0, 0, 45, 44), (5, 5, 3, 3), (13, 42, 13, 13)])
@pytest.mark.parametrize(("level", "draw"), [(0, scene), (16, scene), (255, dark), (0, dark)])
def test_a_border_is_found_through_ringing(depths, level, draw):
    pixels, content = framed(noisy(draw(120, 160)), depths, level)
    assert find_content(through_jpeg(pixels)) == content


def test_a_frame_inside_bars_is_found():
    inner, _ = framed(dark(120, 160), (9, 9, 9, 9), 255)
    assert find_content(framed(inner, (0, 0, 30, 30), 0)[0]) == Box(9, 129, 39, 199)


def test_a_bar_is_found_behind_subtitles_and_against_a_black_sky():
    lettered, content = framed(scene(120, 160), (30, 30, 0, 0), 0)
    night = lettered.copy()
    lettered[160:170, 40:120:2] = 255
    content.of(night)[SKYLINE[..., 0]] = 0
    assert find_content(lettered) == find_content(night) == content


SKYLINE = (25 + 12 * np.sin(COLUMNS / 9) + 9 * (COLUMNS // 20 % 2) > ROWS)[..., None]
VIGNETTE = (1.3 - np.hypot(ROWS / 40 - 1.5, COLUMNS / 53 - 1.5)).clip(0)[..., None]
NO_BORDERS = {
    "a night sky": np.where(SKYLINE, 0, dark(120, 160)),
    "a blown-out sky": np.where(SKYLINE, 255, scene(120, 160)),
    "a blown-out sky over the sea": np.where(ROWS[..., None] < 50, 255, scene(120, 160)),
    "a noisy night sky over the sea": noisy(np.where(ROWS[..., None] < 20, 4, dark(120, 160))),
    "crushed corners": (dark(120, 160) * VIGNETTE).astype(np.uint8),
    "crushed edges": (dark(120, 160) * (1 - abs(ROWS[..., None] - 60) / 45).clip(0)).astype(np.uint8),
    "the moon": np.where(np.hypot(ROWS - 60, COLUMNS - 80)[..., None] < 45, scene(120, 160), 0),
    "a lit window": framed(scene(24, 24), (48, 48, 68, 68), 0)[0],
    "a gradient": np.dstack([2 * ROWS] * 3).astype(np.uint8),
    "black": 0 * scene(120, 160),
}


@pytest.mark.parametrize("name", NO_BORDERS)
def test_a_flat_part_of_the_scene_is_no_border(name):
    for pixels in (NO_BORDERS[name], np.rot90(NO_BORDERS[name]), through_jpeg(NO_BORDERS[name], 90)):
        assert find_content(pixels) == Box.whole(pixels)


@pytest.mark.parametrize("name", ["swift-lowlight", "swift-dehaze", "glfs", "merid", "fi-gaussian"])
def test_borders_and_hidden_pixels_sway_no_model_and_come_back_unchanged(name):
    model = zoo.build(name)
    photo = scene() // 2 + 100 if model.task == "dehaze" else dark()
    expected, content = framed(model.restore(photo), (9, 9, 5, 5), 255)
    assert np.array_equal(model.restore(framed(photo, (9, 9, 5, 5), 255)[0]), expected)

    cutout = np.dstack([scene(*expected.shape[:2], seed=5), np.zeros(expected.shape[:2], np.uint8)])
    content.of(cutout)[:] = np.dstack([photo, np.full(photo.shape[:2], 200)])
    wanted = cutout.copy()
    content.of(wanted)[..., :3] = content.of(expected)
    assert np.array_equal(model.restore(cutout), wanted)

    disc = np.hypot(ROWS[:48, :64] - 24, COLUMNS[:48, :64] - 32) < 26
    on_black, on_white = (
        model.restore(np.dstack([np.where(disc[..., None], photo, level), np.uint8(255) * disc])) for level in (0, 255)
    )
    assert np.array_equal(on_black[disc], on_white[disc])
    assert (on_black[~disc] == 0).all()
    assert (on_white[~disc] == (255, 255, 255, 0)).all()
    assert abs(on_black[disc][:, :3].mean() - content.of(expected)[disc].mean()) < 20


def test_a_wholly_transparent_picture_is_unchanged():
    hidden = np.dstack([dark(), np.zeros((48, 64), np.uint8)])
    assert np.array_equal(zoo.build("swift-lowlight").restore(hidden), hidden)


@given(st.integers(0, 9), st.integers(0, 9), st.integers(0, 30), st.integers(0, 30))
def test_hidden_pixels_are_filled_by_reflection(top, bottom, left, right):
    photo, depths = scene(7, 11), ((top, bottom), (left, right), (0, 0))
    visible = np.pad(np.ones((7, 11), bool), depths[:2])
    assert np.array_equal(fill_hidden(np.pad(photo, depths), visible), np.pad(photo, depths, "symmetric"))
