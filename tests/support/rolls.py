"""A small camera roll."""

import numpy as np
from PIL import Image
from samples import dark, save
from skimage import data

NAMES = ["a.jpg", "a.png", "trip [2020]/café au lait.JPG", "trip [2020]/deep/b.webp"]


def contents(folder):
    """Every file but the ledgers."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".zoo-results"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_roll(folder, seed=0):
    for number, name in enumerate(NAMES):
        save(folder / name, dark(seed=seed + number))
    for name in ("a.xmp", "._a.jpg", ".DS_Store", "Thumbs.db"):
        (folder / name).write_text("not a picture")
    return folder


def conditions(name="astronaut", size=(96, 96)):
    """One of scikit-image's photos, as each condition."""
    fine = np.asarray(Image.fromarray(getattr(data, name)()).resize(size))
    return {"dark": fine // 7, "hazy": (fine * 0.45 + 115).astype(np.uint8), "fine": fine}
