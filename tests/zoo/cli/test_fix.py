import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from rolls import conditions, contents
from samples import save

import zoo
from zoo.media.video import write_video
from zoo.media.video_reading import sample_frames

PHOTOS = conditions()


def error(pixels):
    return np.abs(np.asarray(pixels, float) - PHOTOS["fine"]).mean()


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for condition, pixels in PHOTOS.items():
        save(Path("mixed", f"{condition}.jpg"), pixels, quality=93)
    return Path("mixed")


def test_each_photo_gets_what_it_needs(cli, mixed):
    status, _, errors = cli("fix", mixed, "-o", "out")
    assert (status, errors.partition(", in")[0]) == (0, "1 dark, 1 hazy, 1 fine, 0 already there, 0 failed")
    assert contents(Path("out"))["fine.jpg"] == contents(mixed)["fine.jpg"]
    for condition in ("dark", "hazy"):
        assert error(Image.open(f"out/{condition}.jpg")) < 0.6 * error(PHOTOS[condition])


def test_each_clip_gets_what_it_needs(cli, tmp_path):
    for condition, pixels in PHOTOS.items():
        write_video([pixels] * 3, tmp_path / f"clips/{condition}.mp4")
    assert cli("fix", tmp_path / "clips")[2].startswith("1 dark, 1 hazy, 1 fine")
    assert contents(tmp_path / "clips_fixed")["fine.mp4"] == contents(tmp_path / "clips")["fine.mp4"]
    for condition in ("dark", "hazy"):
        assert error(sample_frames(tmp_path / f"clips_fixed/{condition}.mp4")[0]) < 0.6 * error(PHOTOS[condition])


def test_a_large_jpeg_is_judged_at_a_glance_and_restored_whole(cli, tmp_path):
    noisy = conditions(size=(1100, 700))["dark"] + np.random.default_rng(0).integers(0, 6, (700, 1100, 3), np.uint8)
    source = save(tmp_path / "a.jpg", noisy, quality=100, subsampling=0)
    assert source.stat().st_size > 400_000
    cli("fix", source)
    cli("enhance", source)
    assert (tmp_path / "a_fixed.jpg").read_bytes() == (tmp_path / "a_enhanced.jpg").read_bytes()


@pytest.mark.parametrize(("command", "fault"), [("enhance", "dark"), ("dehaze", "hazy"), ("enhance -m glfs", "dark")])
def test_what_lacks_the_named_fault_is_copied_unless_forced(cli, mixed, command, fault):
    assert cli(*command.split(), mixed, "-o", "out")[2].startswith(f"1 {fault}, 2 fine")
    assert [name for name, content in contents(Path("out")).items() if content != contents(mixed)[name]] == [
        f"{fault}.jpg"
    ]
    assert cli(*command.split(), mixed, "-o", "forced", "--force")[2].startswith(f"3 {fault}, 0 fine")


def test_options_and_inputs_come_in_any_order(cli, mixed):
    save(Path("-a.png"), PHOTOS["dark"])
    words = "fix -o out mixed/dark.jpg --exposure -0.5 mixed/hazy.jpg -- -a.png"
    assert cli(*words.split())[1].split() == ["out/dark.jpg", "out/hazy.jpg", "out/-a.png"]


def test_json_has_a_line_for_each_file(cli, mixed):
    (mixed / "torn.jpg").write_bytes(b"\xff\xd8\xff")
    status, output, _ = cli("fix", mixed, "-o", "out", "--json", "-m", "merid")
    lines = [json.loads(line) for line in output.splitlines()]
    assert [[line[key] for key in ("input", "output", "action", "condition", "model")] for line in lines] == [
        ["mixed/dark.jpg", "out/dark.jpg", "brightened", "dark", "merid"],
        ["mixed/fine.jpg", "out/fine.jpg", "copied", "fine", None],
        ["mixed/hazy.jpg", "out/hazy.jpg", "dehazed", "hazy", "swift-dehaze"],
        ["mixed/torn.jpg", None, "failed", None, None],
    ]
    assert (status, lines[0]["seconds"] > 0, lines[0]["error"], "torn.jpg" in lines[3]["error"]) == (
        1,
        True,
        None,
        True,
    )


def test_the_sheet_shows_before_and_after_and_is_never_an_input(cli, mixed):
    (mixed / "dark.jpg").chmod(0o600)
    for _ in range(2):
        assert cli("fix", mixed, "-o", "out", "--sheet", mixed / "sheet.png")[0] == 0
        row = np.asarray(Image.open(mixed / "sheet.png"))[28:124]
        assert np.array_equal(row[:, 8:104], Image.open(mixed / "dark.jpg"))
        assert np.array_equal(row[:, 108:204], Image.open("out/dark.jpg"))
    assert (len(contents(Path("out"))), (mixed / "sheet.png").stat().st_mode & 0o777) == (3, 0o600)


def test_a_fine_photo_is_converted_with_its_pixels_as_they_are(cli, mixed):
    line = json.loads(cli("fix", mixed / "fine.jpg", "--format", "png", "--json")[1])
    assert (line["action"], Image.open(line["output"]).format) == ("converted", "PNG")
    assert np.array_equal(Image.open(line["output"]), Image.open(mixed / "fine.jpg"))


def test_the_location_is_stripped_from_fine_photos_too(cli, mixed):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "Box"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 7.0)}
    for condition, pixels in PHOTOS.items():
        save(mixed / f"{condition}.jpg", pixels, exif=exif)
    assert cli("fix", mixed, "-o", "out", "--strip-location")[0] == 0
    for path in Path("out").glob("*.jpg"):
        found = Image.open(path).getexif()
        assert (found[ExifTags.Base.Model], found.get_ifd(ExifTags.IFD.GPSInfo)) == ("Box", {})
    assert np.array_equal(Image.open("out/fine.jpg"), Image.open(mixed / "fine.jpg"))


@pytest.mark.parametrize("condition", ["dark", "fine"])
def test_the_controls_are_those_of_python(cli, mixed, condition):
    source = save(Path("a.png"), PHOTOS[condition])
    cli("fix", source, "--exposure", "0.5", "--shadows", "0.4", "--denoise", "0.8")
    expected = zoo.fix(PHOTOS[condition], exposure=0.5, shadows=0.4, denoise=0.8)
    assert np.array_equal(Image.open("a_fixed.png"), expected)
    assert expected.mean() > zoo.fix(PHOTOS[condition]).mean() + 10


@pytest.fixture
def piped(cli, monkeypatch):
    def run(content, *words):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            patch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO()))
            status, _, errors = cli(*words)
        return status, stdout.buffer.getvalue(), errors

    return run


def test_a_dash_is_standard_input_or_output(cli, piped, mixed):
    write_video([PHOTOS["dark"]] * 3, mixed / "dark.mp4")
    cli("fix", mixed, "-o", "out")
    for name, content in contents(mixed).items():
        assert piped(content, "fix", "-")[:2] == (0, contents(Path("out"))[name])
    assert piped(b"", "fix", mixed / "dark.jpg", "-o", "-")[1] == contents(Path("out"))["dark.jpg"]
    status, output, errors = piped(contents(mixed)["dark.jpg"], "enhance", "-", "--format", "png", "--json")
    assert (Image.open(io.BytesIO(output)).format, json.loads(errors)["input"]) == ("PNG", "-")
    assert piped(contents(mixed)["dark.jpg"], "fix", "-", "-o", "b.jpg")[:2] == (0, b"b.jpg\n")
    status, output, errors = piped(b"text", "fix", "-")
    assert (status, output, errors.startswith("error: -: "), Path("-").exists()) == (1, b"", True, False)
