import os

import numpy as np
from browsing import browsing, needs_chromium
from PIL import Image
from playwright.sync_api import expect
from samples import dark, save

import zoo

expect.set_options(timeout=90_000)


@needs_chromium
def test_a_photo_is_restored_compared_explained_and_downloaded_on_this_machine_alone(tmp_path):
    photo, scratch = save(tmp_path / "night [1].png", dark(300, 1700)), tmp_path / "scratch"
    (tmp_path / "<b>bad.png").write_text("no picture")
    scratch.mkdir()
    with browsing("ui", env=os.environ | {"TMPDIR": str(scratch)}) as (page, outside):
        button = page.get_by_role("button", name="Download the full-size result")

        def download():
            expect(button).to_be_enabled()
            with page.expect_download() as started:
                button.click()
            return np.asarray(Image.open(started.value.path())).astype(int)

        page.locator("input[type=file]").first.set_input_files(photo)
        assert np.abs(download() - zoo.build("swift-lowlight").restore(dark(300, 1700))).max() <= 1
        expect(page.get_by_test_id("slider")).to_be_visible()

        page.get_by_label("number input for Strength").fill("0")
        page.get_by_label("Model", exact=True).click()
        page.get_by_role("option", name="merid", exact=True).click()
        expect(page.get_by_text("reflectance")).to_be_visible()
        assert np.array_equal(download(), dark(300, 1700))

        page.get_by_label("Clear").first.click()
        page.locator("input[type=file]").first.set_input_files(tmp_path / "<b>bad.png")
        expect(page.get_by_text("bad.png: it is not a JPEG")).to_be_visible()
        expect(button).to_be_disabled()
    assert outside == []
    assert list(scratch.rglob("*.png")) == []
