"""Time one full training step of a scene: python benchmarks/splatting.py [RUN_OR_PLY ...]

A step is projection, SH of degree 3, compositing, L1 and D-SSIM, their gradients and Adam, at lom_chair's cameras.
"""

import sys
import time
from pathlib import Path
from statistics import median

import torch
from sets import data_folder
from zoo_plugins.splatting.optimising import Optimisation
from zoo_plugins.splatting.seeding import seed
from zoo_plugins.splatting.splats import Splats

import zoo
from zoo.engines.torch_engine import choose_device
from zoo.interfaces.renderer import renderer_for
from zoo.recipes.schema import load_recipe
from zoo.scenes import read_photo
from zoo.scenes.cameras import find_poses
from zoo.scenes.opening import open_scene

STEPS, DEPTH = 96, 10.0


def time_steps(label, gaussians, targets, points):
    device, settings = choose_device(None), load_recipe("merid-gs").scene.build()
    state = Splats.first_state(gaussians)
    job = zoo.Job([], points, renderer_for(device), device, Path(), zoo.Record({}, 0), state, print)
    optimisation, times = Optimisation(settings.splatter.build(), targets, job, settings), []
    optimisation.splats.raise_degree(3)
    for step in range(STEPS):
        started = time.perf_counter()
        optimisation.fit_view(targets[step % len(targets)], progress=0.5)
        optimisation.loss.item()
        times.append(time.perf_counter() - started)
    print(f"{label}: {len(gaussians.means):,} Gaussians, {1000 * median(times):.1f} ms")


if __name__ == "__main__":
    scene = data_folder() / "scenes/lom_chair"
    poses = find_poses(scene)
    targets = [zoo.Target.of(view, read_photo(scene / "high" / view.name).pixels) for view in poses.views]
    points = torch.from_numpy(poses.points).float()
    time_steps("seeded", seed(targets, points, DEPTH, 100_000).take(torch.arange(100_000)), targets, poses.points)
    for run in sys.argv[1:]:
        time_steps(run, open_scene(run).gaussians, targets, poses.points)
