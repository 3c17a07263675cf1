"""Run the examples of the README and the docs, a page at a time, and look at what they write.

    python tests/support/run_docs.py SCRATCH [docs/PAGE.md...]

Each page gets a folder with the files that the examples name. Training and scenes are cut to a few steps. Lines that
need what a test cannot have are passed over.
"""

import json
import os
import re
import shlex
import shutil
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch
from captures import HELD_OUT, QUICK, reoriented, true_scene, true_views, write_capture, write_frames, write_photos
from PIL import Image
from samples import dark, save, scene, write_pairs

import zoo
from zoo import cli
from zoo.cli import looking, scenes
from zoo.media.video import write_video
from zoo.scenes import paths, reconstructing

ROOT = Path(__file__).parents[2]
FEW_STEPS = {"train.steps": 2, "train.batch": 2, "train.checks": 1, "augment.crop": 32, "augment.patches": 1}
# Installing and testing, which CI does itself; logging in; launchers, which have tests of their own; benchmarks;
# and importing, whose test needs the test vector.
PASSED_OVER = (
    "python3 -m venv",
    ".venv/",
    "pip install",
    "hf auth",
    "torchrun",
    "accelerate",
    "python bench",
    "zoo import",
)
NEEDS_TEST_SETS = re.compile("--benchmark|--outputs")
STILL_DARK = {"frames", "zoo_originals"}  # folders in which inputs are kept
UNTRAINED = re.compile("-m runs/|pretrained=False|zoo.train|zoo.explain")  # such pictures need only not be blank


def furnish(folder):
    for name in ("dark.jpg", "dark.png", "extra.heic", "roll/2024/a.jpg", "night/a.png"):
        save(folder / name, dark(), format="PNG" if name.endswith("heic") else None)
    for name in ("hazy/a.png", "holiday/a.jpg"):
        save(folder / name, scene() // 2 + 120)
    write_video([dark()] * 3, folder / "clip.mp4")
    write_pairs(folder / "my_pairs")
    for name, side in (("low", "low"), ("high", "high"), ("dark", "low"), ("bright", "high")):
        shutil.copytree(folder / "my_pairs" / side, folder / name)
    write_capture(folder / "room")
    write_frames(folder / "room/transforms_test.json", reoriented([true_views()[int(name)] for name in HELD_OUT]))
    write_photos(folder / "unposed", true_views((200, 150), 6, 0), true_scene(12_000))
    walk = sorted((folder / "unposed/low").rename(folder / "walk").iterdir())
    write_video([np.asarray(Image.open(path)) for path in walk], folder / "walk.mp4")
    zoo.save(zoo.build("glfs"), folder / "runs/earlier")


def shortened(function, changes):
    def call(*arguments, overrides=None, **options):
        headless = ["scene.head_steps"] if options.get("recipe") else []
        kept = {key: value for key, value in changes.items() if key not in headless}
        return function(*arguments, overrides=(overrides or {}) | kept, **options)

    return call


def files():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


@contextmanager
def checking(example):
    before = files()
    yield
    for path, written in files().items():
        if before.get(path) != written and not STILL_DARK & set(path.parts):
            try:
                check_file(path, bright=not UNTRAINED.search(example))
            except AssertionError as error:
                raise AssertionError(f"{path} {error}, after: {example}") from None


def check_file(path, bright):
    if path.suffix == ".json":
        json.loads(path.read_text())
    for picture in pictures_in(path):
        assert picture.std() > 1, "is blank"
        assert not bright or picture.mean() > 45, f"has a mean of {picture.mean():.0f}"
        if (truth := Path("room/high", path.name)).exists() and path.parent.name in ("renders", "views"):
            wanted = Image.open(truth).convert("L").resize(picture.shape[::-1])
            assert np.corrcoef(picture.ravel(), np.ravel(wanted))[0, 1] > 0.4, f"does not show {truth}"


def pictures_in(path):
    """In grey."""
    if path.suffix in (".mp4", ".mov", ".mkv", ".webm"):
        with av.open(str(path)) as video:
            return [np.asarray(frame.to_image().convert("L")) for frame in video.decode(video=0)]
    return [np.asarray(Image.open(path).convert("L"))] if path.suffix in (".png", ".jpg", ".tif", ".webp") else []


def run_line(line):
    words = shlex.split(line, comments=True)
    assert words[0] == "zoo", line
    sys.argv = words
    try:
        cli.main()
    except SystemExit as stopped:
        assert not stopped.code, line


def run_page(page):
    names, count = {}, 0
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if named := re.match(r"# (\S+\.(?:yaml|py))\n", text):
            Path(named[1]).write_text(text)
        elif language == "python":
            with checking(text):
                exec(compile(text, page.name, "exec"), names)
            count += 1
        elif language == "sh":
            for line in text.splitlines():
                if line and not line.startswith(PASSED_OVER) and not NEEDS_TEST_SETS.search(line):
                    with checking(line):
                        run_line(line)
                    count += 1
    return count


if __name__ == "__main__":
    scratch, *pages = (Path(argument).resolve() for argument in sys.argv[1:])
    if not (scratch / "start").exists():
        furnish(scratch / "start")
    zoo.train = shortened(zoo.train, FEW_STEPS)
    zoo.reconstruct = reconstructing.reconstruct = shortened(zoo.reconstruct, QUICK)
    paths.ORBIT_FRAMES = 2
    looking.serve = scenes.serve = partial(print, file=sys.stderr)
    torch.manual_seed(0)
    for page in pages or (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        os.chdir(shutil.copytree(scratch / "start", scratch / page.stem))
        print(f"ran {run_page(page)} examples of {page.name}", flush=True)
    print(f"pycolmap is loaded: {'pycolmap' in sys.modules}", flush=True)
    os._exit(0)  # the viewer's server has threads of its own
