"""Small pictures, data sets and models for the tests."""

import os
import subprocess
import sys

import numpy as np
import torch
from PIL import Image

import zoo

TINY_GLFS = {"model.width": 4, "model.depth": 1}
TINY_RUN = TINY_GLFS | {"augment.crop": 32, "train.batch": 2, "train.steps": 4, "train.checks": 2}


def scene(height=48, width=64, seed=0):
    """A smooth 8-bit RGB picture that differs with the seed."""
    knots = np.random.default_rng(seed).integers(40, 230, (5, 6, 3), dtype=np.uint8)
    return np.array(Image.fromarray(knots).resize((width, height), Image.Resampling.BICUBIC))


def dark(height=48, width=64, seed=0):
    return scene(height, width, seed) // 6


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def write_pairs(root, count=6):
    for seed in range(count):
        save(root / "low" / f"{seed}.png", dark(seed=seed))
        save(root / "high" / f"{seed}.png", scene(seed=seed))
    return root


def tensor(pixels):
    return torch.tensor(pixels).permute(2, 0, 1)[None] / 255


def tiny_model():
    return zoo.build("glfs", pretrained=False, overrides=TINY_GLFS)


def shaken(module, deviation=0.3):
    """With random weights in float64, so that no gate sits at a start that hides a term."""
    for parameter in module.double().eval().requires_grad_(False).parameters():
        parameter.normal_(0, deviation)
    return module


def words(overrides):
    return [f"{key}={value}" for key, value in overrides.items()]


def python(*arguments, env=None, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, text=True, timeout=600)
