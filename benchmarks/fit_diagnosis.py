"""Fit the classifier of `zoo fix`, in about four minutes of one core: python benchmarks/fit_diagnosis.py FOLDER

FOLDER holds the sets that `SETS` names, which docs/photos.md credits. A seventh of each is held out, and
the table of its results is all that the settings were chosen by. No test set is read.
"""

import re
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter

from zoo.restoring.diagnosis import CONDITIONS, SIDE, WEIGHTS, features, logits

MEMBERS = 4  # fits whose probabilities are averaged
KEPT = 160  # the side at which photos are kept in memory
# Numbers that show a scene of a test set. Dense-Haze's indoor scenes are I-HAZE's.
SOTS_TEST = {4, 13, 59, 91, 234, 301, 303, *range(0, 501, 10)}
DENSE_INDOOR = {*range(28, 46), 49, 50, 54, 55}
NYU_TEST = {*range(300, 541), *range(1399, 1449)}
# The hazy ones among Pexels's day photos, model-labelled.
VISTAS = """
758919 842687 1465935 1630865 1775685 2002604 2097616 2102619 2265845 2588231 2771744 2830507 2832042 2832065 2832078
2990840 2998786 3012160 3022415 3070671 3121138 3264736 3363314 3389465 3389536 3481026 3536510 3553684 3577388
3653230 3750726 3877679 3881259 3887943
"""
HAZY_DAYS = set(map(int, VISTAS.split()))
SETS = {
    "bsds": ("bsds/**/*.jpg", ()),
    "coco": ("coco/**/*.jpg", ()),
    "flickr": ("flickr/**/*.jpg", ()),
    "imagenet": ("imagenet/**/*.jpg", ()),
    "day": ("pexels/**/day/*", HAZY_DAYS),
    "vistas": ("pexels/**/day/*", ()),
    "night": ("pexels/**/night/*", ()),
    "sice": ("sice/**/*.jpg", ()),
    "lol-low": ("lol/**/our485/low/*.png", ()),
    "lol-high": ("lol/**/our485/high/*.png", ()),
    "nyu": ("nyu/**/*.jpg", NYU_TEST),
    "sots-hazy": ("sots/**/testA/*.png", SOTS_TEST),
    "sots-clear": ("sots/**/testB/*.png", SOTS_TEST),
    "dense-hazy": ("dense/**/hazy/*.png", DENSE_INDOOR),
    "dense-clear": ("dense/**/ground/*.png", DENSE_INDOOR),
    "fog": ("weather/**/foggy/foggy*", ()),
    "ohaze-hazy": ("ohaze/**/dataset/*", ()),
    "ohaze-clear": ("ohaze/**/hazefree/*", ()),
}


def number(path):
    return int((re.findall(r"\d+", path.stem) or [0])[0])


def small(path, mode="RGB", trim=0):
    image = Image.open(path)
    image.draft(mode, (300, 300))
    box = trim, trim, image.width - trim, image.height - trim
    return np.atleast_3d(image.convert(mode).resize((KEPT, KEPT), Image.Resampling.NEAREST, box)).transpose(2, 0, 1)


def load(folder, name):
    """[N,3,KEPT,KEPT], with depth as a fourth channel for NYU."""
    pattern, left_out = SETS[name]
    paths = sorted((path for path in folder.glob(pattern) if number(path) not in left_out), key=number)
    if name == "vistas":
        paths = [path for path in paths if number(path) in HAZY_DAYS]
    if name == "nyu":
        return np.stack([np.r_[small(path, trim=10), small(path.with_suffix(".png"), "L", 10)] for path in paths])
    return np.stack([small(path) for path in paths])


def brightness(photos, share):
    return np.quantile(photos[:, :3, ::4, ::4].max(1), share, axis=(1, 2)) / 255


def field(rng, knots, side=SIDE):
    noise = Image.fromarray(rng.standard_normal((knots, knots), np.float32))
    return np.asarray(noise.resize((side, side), Image.Resampling.BICUBIC))


def blurs(rng, count):
    """Pictures without texture, such as skies and what is out of focus."""
    knots = rng.integers(3, 12, count)
    planes = np.array([[field(rng, size, KEPT) for _ in range(4)] for size in knots])
    return (130 + 42 * planes[:, :3] + rng.uniform(0, 30, (count, 1, 1, 1)) * planes[:, 3:]).clip(0, 255).astype("u1")


def graphics(rng, count):
    """Pages and screenshots, which are pale without being hazy."""
    pages = np.empty((count, 3, KEPT, KEPT), np.uint8)
    for page in pages:
        page[:] = (rng.uniform(140, 290) + rng.normal(0, 8, (3, 1, 1))).clip(0, 255)
        for _ in range(rng.integers(1, 9)):
            top, left, height, width = rng.integers(0, 120, 4)
            block = page[:, top : top + height + 8, left : left + width + 8]
            inked = rng.random(block.shape[1:]) < rng.choice([0.1, 0.2, 1])
            block[:, inked] = rng.integers(0, 80 if inked.mean() < 1 else 256, (3, 1))
    return pages


def view(rng, photo):
    """A random crop, flip and turn of a photo, as floats [C,SIDE,SIDE]."""
    extents = KEPT * np.minimum(rng.uniform(0.7, 1.15, 2), 1)
    rows, columns = ((rng.uniform(0, KEPT - size) + np.arange(SIDE) * size / SIDE).astype(int) for size in extents)
    sample = photo[:, rows][:, :, columns[:: rng.choice([1, -1])]].astype(np.float32) / 255
    grey = sample[:3].mean(0)
    colour = (sample[:3] - grey) * (0 if rng.random() < 0.03 else rng.uniform(0.75, 1.15))
    sample[:3] = ((grey + colour) * rng.normal(1, 0.02, (3, 1, 1)) * rng.uniform(0.88, 1.08)).clip(0, 1)
    return sample


def unchanged(rng, sample):
    return sample[:3]


def matte(rng, sample):
    """Film and many cameras never reach black."""
    lift = rng.uniform(0, 0.09)
    return sample[:3] ** rng.uniform(0.9, 1.1) * (1 - lift) + lift


def underexposed(rng, sample):
    mean = np.exp(rng.uniform(np.log(0.015), np.log(0.2)))
    curved = sample[:3] ** rng.uniform(0.8, 1.8) * np.exp(field(rng, 4) * rng.uniform(0, 0.6))
    dim = curved * min(mean / (curved.mean() + 1e-3), 0.55) * rng.normal(1, 0.08, (3, 1, 1))
    return dim + rng.uniform(0, 0.04) * (rng.random() < 0.4)


def backlit(rng, sample):
    """The brightest part, mostly the sky or a window, keeps its level, and the rest sinks."""
    glow = gaussian_filter(sample[:3].mean(0), rng.uniform(0.5, 3)) + np.linspace(0.1, 0, SIDE)[:, None]
    lit = 1 / (1 + np.exp((np.quantile(glow, rng.uniform(0.38, 0.9)) - glow) * rng.uniform(15, 50)))
    shade = min(rng.uniform(0.04, 0.2) / (np.average(sample[:3].mean(0), weights=1.001 - lit) + 1e-3), 0.5)
    return sample[:3] * (shade + lit * (rng.uniform(0.75, 1.3) - shade)) + rng.uniform(0, 0.03)


def hazed(rng, sample, transmission, airlight):
    transmission = transmission ** np.exp(field(rng, 5) * rng.uniform(0, 0.3))
    tint = 1 + rng.normal(0, 0.015, (3, 1, 1)) + rng.normal(0.01, 0.05) * np.array([-1, 0, 1])[:, None, None]
    gamma = rng.choice([1, 1.5, 2.2])  # real haze mixes in linear light, and RESIDE's in the encoding
    transmission = transmission ** (1 / gamma)
    mixed = (sample[:3] * rng.uniform(0.7, 1)) ** gamma * transmission + (airlight * tint) ** gamma * (1 - transmission)
    return mixed ** (1 / gamma) * rng.uniform(1, 1 + 0.3 * (airlight < 0.8))


def veiled(rng, sample):
    """Haze close by, as in a room."""
    depth = 0.3 + 0.7 * sample[3] / max(sample[3].max(), 0.01) if len(sample) > 3 else np.ones((SIDE, SIDE))
    return hazed(rng, sample, np.exp(-rng.uniform(0.4, 1.5) * depth), rng.uniform(0.45, 0.95))


def distant(rng, sample):
    """Haze that thickens from a clear foreground to the horizon, with the contrast that a camera then adds."""
    if len(sample) > 3:
        depth = (sample[3] / max(sample[3].max(), 0.01)) ** 1.5
    else:
        horizon, nearest = rng.uniform(0, 0.45), rng.uniform(0.03, 0.3)
        depth = nearest ** ((np.linspace(0, 1, SIDE)[:, None] - horizon) / (1 - horizon)).clip(0)
    hazy = hazed(rng, sample, np.exp(-rng.uniform(1, 3.5) * depth), rng.uniform(0.6, 0.95))
    black = np.quantile(hazy, 0.005) * rng.uniform(0, 0.8)
    return (hazy - black) / (1 - black)


def aerial(rng, sample):
    """A far view on a clear day: a thin veil, which scatters blue the most, under a sky that keeps its colour."""
    depth = np.linspace(1, rng.uniform(0.2, 0.9), SIDE)[:, None] * np.exp(0.25 * field(rng, 5))
    density = rng.uniform(0.3, 0.8) * rng.uniform(1, 1.3) ** np.arange(-1, 2)[:, None, None]
    airlight = rng.uniform(0.7, 0.95) * rng.uniform(0.97, 1.1) ** np.arange(-2, 1)[:, None, None]
    return airlight + (sample[:3] - airlight) * np.exp(-density * depth)


def edited(rng, sample):
    """Real haze, after the contrast and colour that an editor adds."""
    black, grey = np.quantile(sample, 0.01) * rng.uniform(0, 0.9) * (rng.random() < 0.7), sample.mean(0)
    return (grey + (sample - grey) * rng.uniform(1, 1.6) - black) / (1 - black)


def parts(sets, rng):
    """Rows of (condition, name, photos, change, how many samples)."""
    lit = {name: photos[brightness(photos, 0.5) > 0.2] for name, photos in sets.items()}
    general = np.concatenate([lit[name] for name in ("bsds", "coco", "flickr", "imagenet")])
    outdoors = np.concatenate([lit[name] for name in ("bsds", "day", "sots-clear", "dense-clear")])
    # Many of SOTS's clear photos are backlit, and would teach that such photos are fine.
    sots = sets["sots-clear"][brightness(sets["sots-clear"], 0.35) > 0.24]
    sice, night, blurred = sets["sice"], sets["night"], blurs(rng, 140)
    top, bottom = sice[:, :, : KEPT // 3], sice[:, :, KEPT // 2 :]
    against_sky = (brightness(top, 0.6) > 0.45) & (brightness(bottom, 0.6) < 0.25)
    return [
        ("fine", "general", general, unchanged, 9000),
        ("fine", "matte", general, matte, 2500),
        ("fine", "day", lit["day"], unchanged, 1200),
        ("fine", "sice", sice[brightness(sice, 0.3) > 0.3], unchanged, 1500),
        ("fine", "lol", sets["lol-high"], unchanged, 2000),
        ("fine", "nyu", sets["nyu"], unchanged, 3000),
        ("fine", "sots", sots, unchanged, 3000),
        ("fine", "ntire", np.r_[sets["dense-clear"], sets["ohaze-clear"]], unchanged, 900),
        ("fine", "blurs", blurred, unchanged, 400),
        ("fine", "graphics", graphics(rng, 280), unchanged, 500),
        ("dark", "lol", sets["lol-low"], unchanged, 2000),
        ("dark", "sice", sice[brightness(sice, 0.35) < 0.16], unchanged, 5000),
        ("dark", "sice-backlit", sice[against_sky], unchanged, 2000),
        ("dark", "night", night[brightness(night, 0.5) < 0.22], unchanged, 1500),
        ("dark", "underexposed", np.r_[general, blurred], underexposed, 3000),
        ("dark", "backlit", np.r_[outdoors, lit["flickr"], lit["nyu"][::2, :3]], backlit, 3500),
        ("hazy", "sots", sets["sots-hazy"], unchanged, 3000),
        ("hazy", "fog", sets["fog"][brightness(sets["fog"], 0.3) > 0.2], edited, 3500),
        ("hazy", "ntire", np.r_[sets["dense-hazy"], sets["ohaze-hazy"]], edited, 1000),
        ("hazy", "vistas", sets["vistas"], unchanged, 800),
        ("hazy", "aerial", outdoors, aerial, 3000),
        ("hazy", "rooms", lit["nyu"], veiled, 2500),
        ("hazy", "deep rooms", lit["nyu"], distant, 1500),
        ("hazy", "veiled", np.r_[general, sets["lol-high"], blurred, blurred], veiled, 3000),
        ("hazy", "distant", np.r_[outdoors, lit["flickr"][::2]], distant, 3500),
    ]


def examples(rng, photos, change, count, training):
    rows = []
    for index in rng.integers(len(photos), size=count):
        sample = change(rng, view(rng, photos[index]) if training else photos[index][:, 16:144:2, 16:144:2] / 255)
        sample = np.rot90(sample, rng.integers(4) * (training and rng.random() < 0.08), (1, 2))
        rows.append(features((sample.clip(0, 1) * 255).round().astype(np.float32) / 255))
    return [torch.tensor(np.stack(column)) for column in zip(*rows, strict=True)]


def fit(local, overall, labels, steps=6000, width=32, noise=0.1):
    shapes = {"cell_1": (local.shape[2], width), "cell_2": (width, width), "whole": (2 * width + overall.shape[1], 64)}
    shapes["output"] = 64, len(CONDITIONS)
    weights = {name: (torch.randn(a + 1, b) / a**0.5).requires_grad_() for name, (a, b) in shapes.items()}
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, steps, pct_start=0.1)
    for _ in range(steps):
        batch = torch.randint(len(labels), (128,))
        # Half of the cells, and noise, so that it cannot lean on the fine marks of synthetic damage.
        cells = local[batch[:, None], torch.randperm(local.shape[1])[::2]]
        inputs = [values + noise * torch.randn_like(values) for values in (cells, overall[batch])]
        loss = torch.nn.functional.cross_entropy(logits(weights, *inputs, torch), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return {name: weight.detach() for name, weight in weights.items()}


def main(sets):
    rng, training, validation = np.random.default_rng(0), [], []
    torch.manual_seed(0)
    for condition, name, photos, change, count in parts(sets, rng):
        # In runs, since neighbouring photos often show one scene.
        held = np.arange(len(photos)) // np.clip(len(photos) // 20, 1, 20) % 7 == 3
        labels = torch.full((count,), CONDITIONS.index(condition))
        training.append((*examples(rng, photos[~held], change, count, True), labels))
        validation.append((condition, name, examples(rng, photos[held], change, count // 10, False)))
    columns = list(map(torch.cat, zip(*training, strict=True)))
    members = [fit(*columns) for _ in range(MEMBERS)]
    np.savez(WEIGHTS, **{name: np.stack([weights[name] for weights in members]) for name in members[0]})
    print("| Held out | Called dark | hazy | fine | Dark over 0.3 | Hazy over 0.3 |\n|---|---|---|---|---|---|")
    for condition, name, inputs in validation:
        probabilities = np.mean([logits(weights, *inputs, torch).softmax(1).numpy() for weights in members], 0)
        shares = [
            *np.bincount(probabilities.argmax(1), minlength=3) / len(probabilities),
            *(probabilities[:, :2] > 0.3).mean(0),
        ]
        print(f"| {condition}: {name} |", " | ".join(f"{share:.2f}" for share in shares), "|")


if __name__ == "__main__":
    main({name: load(Path(sys.argv[1]), name) for name in SETS})
