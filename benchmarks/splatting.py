"""Time one full training step of a scene: python benchmarks/splatting.py [RUN_OR_PLY ...]

A step is projection, harmonics, compositing, L1 and D-SSIM, their gradients and Adam, at lom_chair's cameras.
"""

import sys
import time
from statistics import median

import torch
from sets import data_folder
from zoo_plugins.merid_gs.optimising import Optimiser
from zoo_plugins.merid_gs.seeding import seed
from zoo_plugins.merid_gs.splats import Splats
from zoo_plugins.merid_gs.targets import Target

from zoo.engines.torch_engine import choose_device
from zoo.interfaces.procedure import Objective
from zoo.interfaces.renderer import Gaussians, renderer_for
from zoo.recipes.schema import load_recipe
from zoo.scenes.capture import find_poses
from zoo.scenes.photos import read_photo
from zoo.scenes.rendering import open_scene

STEPS, DEPTH = 96, 10.0


def time_steps(label, gaussians, targets):
    device = choose_device(None)
    objective = Objective(load_recipe("merid-gs").scene.build().losses, device)
    optimiser = Optimiser(Splats(Splats.start(gaussians.to(device), degree=3), DEPTH), renderer_for(device), objective)
    times = []
    for step in range(STEPS):
        started = time.perf_counter()
        optimiser.step(targets[step % len(targets)], progress=0.5).item()
        times.append(time.perf_counter() - started)
    print(
        f"{label}: {len(gaussians.means):,} Gaussians, {1000 * median(times):.1f} ms; the first took {times[0]:.1f} s"
    )


if __name__ == "__main__":
    scene = data_folder() / "scenes/lom_chair"
    poses = find_poses(scene)
    targets = [Target.of(view, read_photo(scene / "high" / view.name).pixels) for view in poses.views]
    points = torch.from_numpy(poses.points).float()
    time_steps("COLMAP's points", seed(targets, points, DEPTH, extra=0), targets)
    many = seed(targets, points, DEPTH, extra=100_000)
    time_steps("seeded", Gaussians(*(each[:100_000] for each in many)), targets)
    for run in sys.argv[1:]:
        time_steps(run, open_scene(run)[0], targets)
