"""The test sets behind the cards' scores, in the folder that ZOO_TEST_DATA names."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import zoo
from zoo.data.pairing import match, pictures

SETS = {"lowlight": ("lol_eval15", "lom", "good_photos"), "dehaze": ("hsts", "reside_indoor", "i_haze", "good_photos")}


def data_folder():
    return Path(os.environ["ZOO_TEST_DATA"]).resolve() / "data"


def pairs(name):
    data = data_folder()
    if name == "good_photos":
        return [(photo, photo) for photo in pictures(data / "photos/bright")]
    if name == "lom":
        scenes = sorted(data.glob("scenes/lom_*"))
        return [pair for scene in scenes for pair in match(scene / "low", scene / "high").pairs[::10]]
    inputs, targets = ("low", "high") if name == "lol_eval15" else ("hazy", "clear")
    return match(data / name / inputs, data / name / targets).pairs


def score(model, name):
    with TemporaryDirectory() as scratch:
        folders = Path(scratch, "inputs"), Path(scratch, "targets")
        for side, folder in enumerate(folders):
            folder.mkdir()
            for number, pair in enumerate(pairs(name)):
                (folder / f"{number}{pair[side].suffix}").symlink_to(pair[side])
        mean = zoo.evaluate(model, *folders)[0].mean
    return {"psnr": round(mean["psnr"], 2), "ssim": round(mean["ssim"], 3)}
