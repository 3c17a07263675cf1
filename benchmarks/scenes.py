"""Run `zoo reconstruct` on the test scenes: python benchmarks/scenes.py RUNS STUDY ... [scene.KEY=VALUE ...]

A study is `references` or `none`, which take the defaults on LOM; `unposed`; `mouse`; or a recipe to run on LOM, as
`RECIPE` or `RECIPE+MODEL`. `STUDY:SCENE` keeps to one scene. Options pass on too, as in --preset=fast.
Prints a JSON line for each run. Each is the whole command, in a process of its own.
"""

import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image
from sets import data_folder
from speed import run, yardstick

LOM = ("lom_buu", "lom_chair", "lom_sofa")
SCORED = ("--references", "high")


def darken(bright, dark):
    """Five stops down, give or take half of one, in linear light with shot and read noise, and saved as JPEG."""
    rng = np.random.default_rng(0)
    dark.mkdir(parents=True, exist_ok=True)
    for path in sorted(bright.iterdir()):
        light = (np.asarray(Image.open(path), np.float32) / 255) ** 2.2 * 2 ** float(rng.uniform(-5.5, -4.5))
        light += np.sqrt(light * 2e-4 + 1e-7) * rng.standard_normal(light.shape, np.float32)
        Image.fromarray((255 * light.clip(0, 1) ** (1 / 2.2) + 0.5).astype(np.uint8)).save(dark / path.name, quality=92)


def commands(study, runs):
    scenes = data_folder() / "scenes"
    if study == "mouse":
        if not (runs / "mouse-photos").exists():
            darken(scenes / "mouse/images", runs / "mouse-photos")
        dark = "--images", runs / "mouse-photos", "--references", "images"
        return {
            "dark": (scenes / "mouse", *dark, "scene.hold_out=8"),
            "bright": (scenes / "mouse", "--no-enhance", "scene.hold_out=8"),
        }
    if study == "unposed":
        for name in LOM:
            for part in ("low", "high"):
                shutil.copytree(scenes / name / part, runs / name / part, dirs_exist_ok=True)
            shutil.copy(scenes / name / "transforms_test.json", runs / name)  # only its names are used
        return {name: (runs / name, *SCORED) for name in LOM}
    if study in ("references", "none"):
        unused = ["scene.references=0"] if study == "none" else []  # so that they are only scored against
        return {name: (scenes / name, *SCORED, *unused) for name in LOM}
    recipe, _, model = study.partition("+")
    return {name: (scenes / name, *SCORED, "--recipe", recipe, "-m", model or "merid-gs") for name in LOM}


if __name__ == "__main__":
    runs, words = Path(sys.argv[1]).absolute(), sys.argv[2:]
    overrides = [word for word in words if "=" in word]
    runs.mkdir(parents=True, exist_ok=True)
    unit = yardstick(runs)
    print(json.dumps({"yardstick_s": round(unit, 2)}), flush=True)
    for study, _, only in (word.partition(":") for word in words if "=" not in word):
        for name, arguments in commands(study, runs).items():
            if only not in ("", name):
                continue
            out, started = runs / f"{study}-{name}", time.perf_counter()
            peak = run("-m", "zoo", "reconstruct", *arguments, *overrides, "--out", out)[1]
            seconds = time.perf_counter() - started
            scores = json.loads((out / "metrics.json").read_text())
            row = {"study": study, "scene": name, "seconds": round(seconds), "yardsticks": round(seconds / unit, 1)}
            row["gb"] = round(peak, 2)
            print(json.dumps(row | {key: value for key, value in scores.items() if key != "views"}), flush=True)
