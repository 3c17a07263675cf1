"""Run the examples of the README and the docs, a page at a time, in a folder with the files that they name.

Training and scenes are cut to a few steps. Lines that need what a test cannot have are passed over.
"""

import os
import re
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import torch
from captures import QUICK, true_scene, true_views, write_capture, write_photos
from samples import dark, save, scene, write_pairs

import zoo
from zoo import cli
from zoo.cli import looking, scenes
from zoo.media.video import write_video
from zoo.scenes import reconstructing, rendering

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
    write_photos(folder / "unposed", true_views((240, 180), 8, 0), true_scene(12_000))
    (folder / "unposed/low").rename(folder / "walk")
    zoo.save(zoo.build("glfs"), folder / "runs/earlier")


def shortened(function, changes):
    return lambda *arguments, overrides=None, **options: function(
        *arguments, overrides=(overrides or {}) | changes, **options
    )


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
            exec(compile(text, page.name, "exec"), names)
            count += 1
        elif language == "sh":
            lines = [line for line in text.splitlines() if line and not line.startswith(PASSED_OVER)]
            count += len([run_line(line) for line in lines])
    return count


if __name__ == "__main__":
    scratch = Path(sys.argv[1])
    furnish(scratch / "start")
    zoo.train = shortened(zoo.train, FEW_STEPS)
    zoo.reconstruct = reconstructing.reconstruct = shortened(zoo.reconstruct, QUICK)
    reconstructing.ORBIT_FRAMES = rendering.ORBIT_FRAMES = 2
    looking.serve = scenes.serve = partial(print, file=sys.stderr)
    torch.manual_seed(0)
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        os.chdir(shutil.copytree(scratch / "start", scratch / page.stem))
        print(f"ran {run_page(page)} examples of {page.name}", flush=True)
    os._exit(0)  # the viewer's server has threads of its own
