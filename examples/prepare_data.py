"""Lay out the public sets as the shipped recipes read them. docs/training.md says where to get each.

python examples/prepare_data.py OUT --lol our485 --nyu nyu_datasets --clean bsds imagenet ... --test TESTS
"""

import argparse
import shutil
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter

SIDE, SHORTEST = 512, 256  # good photos are shrunk to the first, and left out if narrower than the second
NYU_TEST_SCENES = {*range(300, 541), *range(1399, 1449)}  # RESIDE's indoor test pairs come from these
NYU_BORDER = 10
SOTS_TEST_TWINS = {4, 13, 59, 91, 234, 301, 303}
SOTS_DEEPEST = 3.2  # the optical thickness that white stands for in a recovered depth map
DENSE_HAZE_OUTDOORS = (*range(1, 28), 46, 47, 48, 51, 52, 53)  # the indoor scenes overlap I-HAZE
TWIN, SAME_BRACKET = 0.97, 0.9  # correlations of layouts

SUFFIXES = (".jpg", ".jpeg", ".png")
TEST_FOLDERS = []


def photos(*folders):
    return sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES)


def read(path, longest=None):
    image = Image.open(path)
    if longest:
        image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    return ImageOps.exif_transpose(image).convert("RGB")


def write(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=96, subsampling=0, compress_level=1)


def picture(values):
    return Image.fromarray(np.uint8(np.round(255 * values.clip(0, 1))))


def layout(image):
    """The ranks of 16x16 cells as a unit vector, which exposure does not change."""
    ranks = np.asarray(image.convert("F").resize((16, 16), Image.Resampling.BOX)).ravel().argsort().argsort() - 127.5
    return ranks / np.linalg.norm(ranks)


@cache
def test_layouts():
    return np.array([layout(read(path, SIDE)) for path in photos(*TEST_FOLDERS)]).reshape(-1, 256)


def is_test_photo(image):
    return (test_layouts() @ layout(image) > TWIN).any()


def lol(sources, out):
    shutil.copytree(sources[0], out, dirs_exist_ok=True)


def good_photos(sources, out):
    for number, path in enumerate(photos(*sources)):
        image = read(path, SIDE)
        if min(image.size) >= SHORTEST and not is_test_photo(image):
            write(image, out / f"{number}.jpg")


def nyu(sources, out):
    for photo in sources[0].glob("*.jpg"):
        if int(photo.stem) not in NYU_TEST_SCENES:
            for path, folder in ((photo, "clear"), (photo.with_suffix(".png"), "depth")):
                write(ImageOps.crop(Image.open(path), NYU_BORDER), out / folder / path.name)


def transmission(hazy, clear, airlight, sigma):
    """By local least squares, and its error. Where the scene is the airlight's colour, a coarse fit stands in."""
    product, square = ((airlight - hazy) * (airlight - clear)).sum(2), ((airlight - clear) ** 2).sum(2)
    coarse = gaussian_filter(product, 20 * sigma, truncate=2) / (gaussian_filter(square, 20 * sigma, truncate=2) + 1e-6)
    found = ((gaussian_filter(product, sigma) + 0.004 * coarse) / (gaussian_filter(square, sigma) + 0.004)).clip(
        0.03, 1
    )
    return found, np.mean(((clear - airlight) * found[..., None] + airlight - hazy) ** 2)


def sots(sources, out):
    """All but the test tenth, with the depth that made each pair, so that haze of any density can be made anew."""
    for path in photos(sources[0] / "testB"):
        number = int(path.name.partition("-")[0])
        if number % 10 and number not in SOTS_TEST_TWINS and not is_test_photo(image := read(path)):
            pair = [np.float32(side) / 255 for side in (read(sources[0] / f"testA/{number}-inputs.png"), image)]
            small = [side[::6, ::6] for side in pair]
            airlight = min((0.8, 0.85, 0.9, 0.95, 1), key=lambda light: transmission(*small, light, 0.5)[1])
            write(image, out / f"clear/{number}.png")
            write(picture(-np.log(transmission(*pair, airlight, 1.2)[0]) / SOTS_DEEPEST), out / f"depth/{number}.png")


def dense_haze(sources, out):
    for path in photos(*sources):
        number, _, role = path.stem.partition("_")
        if int(number) in DENSE_HAZE_OUTDOORS:
            write(read(path, 640), out / ("hazy" if role == "hazy" else "clear") / path.name)


def brackets(folder):
    """SICE's exposures of a scene have numbers in a row, and the same layout."""
    scene, layouts = [], []
    for path in sorted(photos(folder), key=lambda path: int(path.stem)):
        image = read(path)
        if scene and max(np.array(layouts) @ layout(image)) < SAME_BRACKET:
            yield scene
            scene, layouts = [], []
        scene.append((path, np.asarray(image)))
        layouts.append(layout(image))
    yield scene


def sice(sources, out):
    """A scene's dark and backlit exposures, with the fusion of all its exposures (Mertens et al., 2007)."""
    import cv2

    for scene in brackets(sources[0]):
        means = [shot.mean() / 255 for _, shot in scene]
        usable = [shot for (_, shot), mean in zip(scene, means, strict=True) if mean < 0.8]
        if len(scene) < 3 or len(usable) < 2 or max(means) < 0.5 or min(means) > 0.3:
            continue
        fused = cv2.createMergeMertens(1, 1, 1).process(usable)
        black, white = min(np.percentile(fused, 0.3), 0.04), max(np.percentile(fused, 99.7), 0.97)
        fused = 0.96 * ((fused - black) / (white - black)).clip(0, 1)
        if 0.3 < fused.mean() < 0.62 and not is_test_photo(picture(fused)):
            for (path, shot), mean in zip(scene, means, strict=True):
                backlit = np.percentile(shot.mean(2), 30) / 255 < 0.16
                if 0.012 < mean < min(0.42 if backlit else 0.27, fused.mean()):
                    write(picture(fused), out / "high" / f"{scene[0][0].stem}.jpg")
                    (out / "low").mkdir(exist_ok=True)
                    shutil.copy(path, out / "low" / f"{scene[0][0].stem}_{path.name}")


if __name__ == "__main__":
    sets = {"lol": lol, "clean": good_photos, "night": good_photos, "nyu": nyu, "sots": sots, "sice": sice}
    sets |= {"bsds": good_photos, "dense-haze": dense_haze}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--test", type=Path, nargs="+", default=[], help="Folders of test photos, to leave out twins.")
    for name in sets:
        parser.add_argument(f"--{name}", type=Path, nargs="+", dest=name)
    arguments = vars(parser.parse_args())
    TEST_FOLDERS += arguments["test"]
    for name, prepare in sets.items():
        if arguments[name]:
            prepare(arguments[name], arguments["out"] / name)
