import io
import time

import numpy as np
import pytest
import torch
from browsing import CHROMIUM, QUIET, needs_chromium, serving
from captures import true_scene, true_views
from PIL import Image
from playwright.sync_api import sync_playwright

from zoo.interfaces.renderer import renderer_for
from zoo.scenes.opening import Scene, open_scene
from zoo.scenes.painting import Painter
from zoo.scenes.paths import looking, orbit
from zoo.scenes.spz import write_spz
from zoo.scenes.transforms import write_transforms
from zoo.scenes.viewing import write_page

SCENE = Scene("<b>Zoë's & wall</title>", true_scene(), true_views(), [])
SORTED = 11  # levels of error; Gaussians that are drawn in the wrong order give 15
MIDDLE = np.s_[150:260, 300:420]  # of a window of 640x400, clear of the captions and of viser's notices


def error_reached(page, enough, scene=SCENE):
    """How far the page's middle is from the orbit's first frame, once `enough` says so or time is up."""
    start = orbit(scene.training, scene.points, 1)[0]
    wide = start.intrinsics.focal * 400 / start.size[1]
    start = looking("", start.position, start.ahead, start.up, (640, 400), wide)
    wanted = Painter(scene.gaussians, renderer_for(torch.device("cpu"))).draw(start)[MIDDLE]
    deadline = time.monotonic() + 60
    while True:
        shown = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))[MIDDLE]
        if enough(error := np.abs(shown.astype(int) - wanted).mean()) or time.monotonic() > deadline:
            return error
        page.wait_for_timeout(300)


@pytest.fixture
def page():
    """A small window, since software draws it."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 640, "height": 400})
        page.set_default_timeout(90_000)
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        yield page


@needs_chromium
def test_the_page_opens_from_disk_names_the_scene_and_orbits_it(page, tmp_path, capsys):
    write_page(SCENE, tmp_path / "scene.html")
    assert capsys.readouterr().out == ""
    page.goto(address := (tmp_path / "scene.html").as_uri())
    assert error_reached(page, lambda error: error < SORTED) < SORTED
    assert page.title() == SCENE.name
    assert f"{SCENE.name}\nDrag to orbit" in page.inner_text("body")
    page.mouse.move(450, 200)
    page.mouse.down()
    page.mouse.move(490, 200)
    assert error_reached(page, lambda error: error > 20) > 20
    assert [url for url in page.asked if not url.startswith(("blob:", "data:"))] == [address]


@needs_chromium
def test_the_viewer_shows_and_names_the_scene_from_this_machine_alone(page, tmp_path):
    write_spz(SCENE.gaussians, tmp_path / "my wall/scene.spz")
    write_transforms(SCENE.training, tmp_path / "my wall/cameras.json")
    with serving("view", tmp_path / "my wall/scene.spz") as (_, address):
        page.goto(address)
        page.get_by_text("my wall").wait_for()
        assert error_reached(page, lambda error: error < SORTED, open_scene(tmp_path / "my wall/scene.spz")) < SORTED
        assert "Drag to orbit" in page.locator("body").text_content()
    assert [url for url in page.asked if not url.startswith(("blob:", "data:", address))] == []
