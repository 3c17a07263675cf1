"""Lay out the public sets as the shipped recipes read them. docs/training.md says where to get each.

python examples/prepare_data.py OUT --lol our485 --nyu nyu_datasets --bsds BSDS500/data/images --dense-haze Dense_Haze
"""

import argparse
import shutil
from pathlib import Path

import pyvips

NYU_TEST_SCENES = {*range(300, 541), *range(1399, 1449)}  # RESIDE's indoor test pairs come from these
NYU_BORDER = 10
DENSE_HAZE_OUTDOORS = (*range(1, 28), 46, 47, 48, 51, 52, 53)  # the indoor scenes overlap I-HAZE


def write(image, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.write_to_file(path, **options)


def lol(source, out):
    shutil.copytree(source, out, dirs_exist_ok=True)


def bsds(source, out):
    out.mkdir(parents=True, exist_ok=True)
    for photo in source.rglob("*.jpg"):
        shutil.copy(photo, out)


def nyu(source, out):
    for photo in source.glob("*.jpg"):
        if int(photo.stem) not in NYU_TEST_SCENES:
            for path, folder, options in ((photo, "clear", {"Q": 97}), (photo.with_suffix(".png"), "depth", {})):
                image = pyvips.Image.new_from_file(path)
                inner = image.crop(NYU_BORDER, NYU_BORDER, image.width - 2 * NYU_BORDER, image.height - 2 * NYU_BORDER)
                write(inner, out / folder / path.name, **options)


def dense_haze(source, out):
    for path in source.rglob("*.png"):
        number, _, role = path.stem.partition("_")
        if int(number) in DENSE_HAZE_OUTDOORS:
            write(pyvips.Image.thumbnail(path, 640), out / ("hazy" if role == "hazy" else "clear") / path.name)


if __name__ == "__main__":
    sets = {"lol": lol, "bsds": bsds, "nyu": nyu, "dense-haze": dense_haze}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    for name in sets:
        parser.add_argument(f"--{name}", type=Path, dest=name)
    arguments = vars(parser.parse_args())
    for name, prepare in sets.items():
        if arguments[name]:
            prepare(arguments[name], arguments["out"] / name)
