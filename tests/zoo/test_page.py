"""The page. One visit in Chromium takes every step in turn, since starting it is most of the cost."""

import io
import os
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from browsing import free_port, needs_chromium, serving, tab
from clips import means, write_clip
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from playwright.sync_api import expect
from samples import save
from skimage.data import coffee

import zoo
from zoo.page import visit
from zoo.restoring.options import Options
from zoo.restoring.restorer import Settings

expect.set_options(timeout=40_000)

GOOD = coffee()[::2, ::2]
DARK, HAZY = ((GOOD * share + lift).round().astype(np.uint8) for share, lift in ((0.12, 0), (0.4, 135)))
DOWNLOAD = "Download the full-size result"


class Page:
    def __init__(self, page):
        self.page, self.button = page, page.get_by_role("button", name=DOWNLOAD)
        self.devtools = page.context.new_cdp_session(page)

    def drop(self, *paths):
        """As from a file manager, on the middle of the page, where the last result is."""
        self.page.evaluate("document.querySelector('#status #result')?.remove()")
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 800, "y": 400, "data": data})

    def set(self, label, value):
        self.page.get_by_label(f"number input for {label}").fill(str(value))

    def pick(self, model):
        self.page.get_by_label("Model", exact=True).click()
        self.page.get_by_role("option", name=model).click()

    def download(self):
        with self.page.expect_download() as started:
            self.button.click()  # as soon as it can be pressed
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.download()[1]))).astype(int)

    def says(self, text):
        expect(self.page.get_by_text(text)).to_be_visible()


def choosing(ui, folder):
    ui.page.locator("input[type=file]").first.set_input_files(save(folder / "night [1].png", DARK))
    assert ui.download()[0] == "night [1]_brightened.png"
    ui.says("night [1].png: brightened by swift-lowlight")
    assert np.abs(ui.pixels() - zoo.fix(DARK)).max() <= 1


def controls_and_a_download_at_once(ui, folder):
    ui.set("Strength", 0)
    assert np.array_equal(ui.pixels(), DARK)
    ui.set("Strength", "")
    expect(ui.button).to_be_enabled()
    ui.set("Strength", 7)
    ui.says("strength is from 0 to 1, not 7")
    ui.set("Strength", 1)
    ui.set("Exposure", -1)
    ui.set("Lift shadows", 0.5)
    ui.set("Denoise", 0.2)
    expect(ui.page.get_by_label("Leave denoising to the model")).not_to_be_checked()
    assert np.abs(ui.pixels() - zoo.fix(DARK, exposure=-1, shadows=0.5, denoise=0.2)).max() <= 1
    for label, start in (("Strength", 1), ("Exposure", 0), ("Lift shadows", 0)):
        ui.set(label, start)
    ui.page.get_by_label("Leave denoising to the model").check()


def maps(ui, folder):
    ui.page.get_by_role("button", name="Inside the model").click()
    ui.says("how much of the full correction the photo needs")
    cut_off = "captions => captions.some(caption => caption.scrollWidth > caption.clientWidth)"
    assert not ui.page.locator("figcaption").evaluate_all(cut_off)
    ui.page.get_by_role("button", name="Inside the model").click()


def a_second_photo_replaces_the_first(ui, folder):
    ui.page.locator("input[type=file]").first.set_input_files(save(folder / "fog.png", HAZY))
    assert ui.download()[0] == "fog_dehazed.png"
    ui.drop(fine := save(folder / "fine.jpg", GOOD))
    assert ui.download() == ("fine.jpg", fine.read_bytes())
    ui.says("fine.jpg: looks fine, so it is unchanged")


def a_warning_goes_with_its_cause(ui, folder):
    (folder / "<b>bad.png").write_text("no picture")
    ui.drop(folder / "<b>bad.png")
    ui.says("<b>bad.png: it is not")
    expect(ui.button).to_be_disabled()
    ui.drop(folder / "fog.png")
    ui.says("fog.png: dehazed")
    expect(ui.page.get_by_text("bad.png")).to_have_count(0)


def a_folder_with_a_clip(ui, folder):
    for name, pixels in (("a.png", DARK), ("2024/a.png", DARK), ("2024/b.png", HAZY)):
        save(folder / "roll" / name, pixels)
    write_clip(folder / "roll/c.mp4", [DARK] * 3)
    ui.drop(folder / "roll")
    archive = zipfile.ZipFile(io.BytesIO(ui.download()[1]))
    assert sorted(archive.namelist()) == ["roll/2024/a.png", "roll/2024/b.png", "roll/a.png", "roll/c.mp4"]
    assert means(io.BytesIO(archive.read("roll/c.mp4"))).min() > 3 * DARK.mean()
    ui.says("4 files: 3 brightened, 1 dehazed.")
    ui.page.get_by_text("c.mp4", exact=True).click()
    expect(ui.page.locator("video")).to_have_js_property("videoWidth", DARK.shape[1])


def stopping(ui, folder):
    ui.pick("swift-dehaze: hazy photos, fast")
    ui.says("dehazed by swift-dehaze")
    ui.drop(write_clip(folder / "long.mp4", [HAZY[:32, :32]] * 2000, codecs=("mpeg4", None)))
    ui.page.get_by_role("button", name="Stop").click()
    ui.says("Stopped.")
    expect(ui.button).to_be_disabled()


STEPS = [
    choosing,
    controls_and_a_download_at_once,
    maps,
    a_second_photo_replaces_the_first,
    a_warning_goes_with_its_cause,
    a_folder_with_a_clip,
    stopping,
]


@needs_chromium
def test_a_visit_from_the_first_photo_to_the_closing_of_the_terminal(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    # A proxy of our own, which is closed: the page must not need it.
    environment = os.environ | {"TMPDIR": str(scratch), "NO_PROXY": "", "no_proxy": ""}
    environment |= dict.fromkeys(("HTTP_PROXY", "http_proxy"), f"http://127.0.0.1:{free_port()}")
    with serving("ui", env=environment) as (server, address), tab(address) as (page, outside):
        ui = Page(page)
        for step in STEPS:
            step(ui, tmp_path)
            expect(page.get_by_role("button", name="Share")).to_have_count(0)
        ui.drop(tmp_path / "fog.png")
        expect(ui.button).to_be_enabled()
        assert list(scratch.rglob("fog.png"))
        server.send_signal(signal.SIGHUP)
        assert server.wait(60) == 0
        ui.button.click()
        ui.says("The result is gone")
    assert (outside, list(scratch.glob("zoo-ui-*"))) == ([], [])


@pytest.fixture
def dropped(tmp_path):
    """A visit without a browser, as a function from a file to one that restores it."""
    visits = visit.Visits(tmp_path)
    own = visits.by_tab["tab"]

    def drop(path):
        own.receive([(path.name, path)])

        def restore(**options):
            run = own.start(lambda: Settings(options=Options(**options)), 0)
            run.future.result()
            return own.drop, run.done[0]

        return restore

    yield drop
    visits.close()


def test_a_photo_is_decoded_once_and_its_maps_are_drawn_once(dropped, tmp_path, monkeypatch):
    calls = []
    for name in ("read_picture", "explain_pixels"):
        function = getattr(visit, name)
        monkeypatch.setattr(visit, name, lambda *given, function=function: calls.append(function) or function(*given))
    restore = dropped(save(tmp_path / "a.png", DARK))
    for strength in (1, 0.5):
        drop, done = restore(strength=strength)
        assert "photo" in drop.maps(done.outcome.source, done.outcome.model)
    assert [function.__name__ for function in calls] == ["read_picture", "explain_pixels"]


def test_the_preview_shows_transparency_and_follows_the_profile(dropped, tmp_path):
    alpha = np.full((*GOOD.shape[:2], 1), 255, np.uint8)
    alpha[:, :48] = 0
    levels = GOOD / 255
    light = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    linear = PngInfo()
    linear.add(b"gAMA", (100_000).to_bytes(4))
    photo = save(tmp_path / "a.png", np.dstack([(255 * light).round().astype(np.uint8), alpha]), pnginfo=linear)
    preview = np.asarray(Image.open(dropped(photo)()[1].before)).astype(int)
    assert np.abs(preview - GOOD)[:, 56:].mean() < 5
    assert preview[6, [6, 18], 0] == pytest.approx([204, 255], abs=3)
