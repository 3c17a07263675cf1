import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from captures import true_scene, true_views
from safetensors.torch import load_file
from splats import random_gaussians, tilted_camera
from zoo_plugins.splatting.adam import BETAS, EPSILON, plain_sparse_adam, sparse_adam
from zoo_plugins.splatting.densification import CloneOrSplit, LongestAxisSplit
from zoo_plugins.splatting.renderers import CpuRenderer

import zoo
from zoo.ops import psnr
from zoo.recipes.schema import load_recipe
from zoo.scenes import paths
from zoo.scenes.ply import read_ply

FORMAT_1 = Path(__file__).parent / "format1"  # saved by 1701b65, whose run was killed at step 230 of 240


@pytest.fixture(autouse=True)
def short_orbit(monkeypatch):
    monkeypatch.setattr(paths, "ORBIT_FRAMES", 3)


def test_a_second_scene_method_needs_nothing_of_merid(capture, tmp_path):
    @zoo.register()
    @dataclass(frozen=True)
    class GainGS(zoo.Pipeline):
        gain: float = 1.0

        def fit(self, job, enhance):
            targets = [job.target(shot).changed(lambda picture: self.gain * picture) for shot in job.shots]
            return self.splat(targets, job), zoo.unchanged

    (recipe := tmp_path / "gain-gs.yaml").write_text(
        "base: 3dgs\n"
        "scene: {type: GainGS, gain: 5, steps: 120, gaussians: 1500, splatter: AdamSplatter,"
        " losses: {photometric: {type: Photometric}}}"
    )
    assert "merid-gs" not in load_recipe(recipe).requires()
    run = zoo.reconstruct(capture, tmp_path / "run", references="high", recipe=recipe, enhance=False)
    assert json.loads((run / "metrics.json").read_text())["psnr"] > 21


@pytest.mark.parametrize("model", [None, FORMAT_1 / "model"])
def test_a_format_1_run_resumes(model, tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    old = load_file(run / "checkpoint.safetensors")
    options = {"images": "high", "enhance": False, "model": model}
    for steps in (231, 232):  # the second time from what this zoo saved
        overrides = {"scene.steps": steps, "scene.gaussians": 150, "scene.degree": 1}
        zoo.reconstruct(FORMAT_1 / "capture", run, overrides=overrides, **options)
        assert json.loads((run / "metrics.json").read_text())["steps"] == steps
    new = read_ply(run / "scene.ply")
    torch.testing.assert_close(new.means, old["means"], atol=0.01, rtol=0)
    torch.testing.assert_close(new.opacities, old["logits"].sigmoid(), atol=0.03, rtol=0)
    torch.testing.assert_close(new.harmonics, torch.cat([old["colours"], old["shine"]], 1), atol=0.02, rtol=0)
    assert new.means.ne(old["means"]).any()
    with pytest.raises(zoo.ZooError, match=r"another scene\.gaussians"):
        zoo.reconstruct(FORMAT_1 / "capture", run, overrides=overrides | {"scene.gaussians": 200}, **options)


def splatted(shots, points, steps):
    job = zoo.Job(shots, points, CpuRenderer(), torch.device("cpu"), Path(), zoo.Record({}, 0), {}, lambda state: None)
    overrides = {"scene.steps": steps, "scene.gaussians": 1500}
    return load_recipe("merid-gs", overrides).scene.build().fit(job, zoo.unchanged)[0]


def drawn(gaussians, view):
    rendering = CpuRenderer().render(gaussians, view.pinhole())
    return rendering.colour.permute(2, 0, 1), rendering.alpha


def test_what_a_mask_hides_has_no_effect_on_the_scene():
    scene, mask = true_scene(), torch.ones(48, 64, dtype=torch.bool)
    mask[8:32, 18:42] = False

    def behind_the_mask(level):
        shots = [zoo.Shot(view, enhanced=drawn(scene, view)[0], mask=mask) for view in true_views(distortion=0)]
        for shot in shots:
            shot.enhanced[:, 10:30, 20:40] = level
        return splatted(shots, scene.means[:300].double().numpy(), 20)

    torch.testing.assert_close(behind_the_mask(0), behind_the_mask(1))


def test_a_small_subject_with_alpha_is_kept_and_its_background_stays_clear():
    wall = true_scene(6000)
    subject, (unseen, *views) = wall.take(wall.means[:, :2].norm(dim=1) < 0.35), true_views(distortion=0)[::-1]
    shots = [zoo.Shot(view, enhanced=colour, alpha=alpha) for view in views for colour, alpha in [drawn(subject, view)]]
    (colour, alpha), (true_colour, true_alpha) = (
        drawn(splatted(shots, np.zeros((0, 3)), 150), unseen),
        drawn(subject, unseen),
    )
    assert alpha[true_alpha == 0].mean() < 0.005
    assert alpha[true_alpha > 0.95].mean() > 0.9
    assert psnr(colour[None], true_colour[None]) > psnr(0 * colour[None], true_colour[None]) + 12


@pytest.mark.parametrize("densifier", [LongestAxisSplit(), CloneOrSplit()])
def test_the_highest_scores_multiply_and_the_picture_hardly_changes(densifier):
    before, scores = random_gaussians(300, size=0.05), torch.rand(300)
    after, sources = densifier.densify(before, scores, 40)
    assert sources.bincount().eq(1 + (scores >= scores.sort().values[-40]).long()).all()
    assert torch.equal(after.harmonics, before.harmonics[sources])
    pictures = [CpuRenderer().render(gaussians, tilted_camera(40, 30)).colour[None] for gaussians in (before, after)]
    assert 24 < psnr(*pictures) < 70


@pytest.mark.parametrize("step", [sparse_adam, plain_sparse_adam])
def test_sparse_adam_is_torchs_on_the_rows_that_were_seen(step):
    values, seen = torch.randn(700, 5), torch.rand(700) < 0.7
    first, moments = values.clone(), (torch.zeros(700, 5), torch.zeros(700, 5))
    dense = torch.optim.Adam([theirs := values.clone().requires_grad_()], 0.1, BETAS, EPSILON)
    dense.state[theirs] = {"step": torch.tensor(1e6), "exp_avg": 0 * values, "exp_avg_sq": 0 * values}
    for _ in range(3):
        theirs.grad = torch.randn(700, 5)
        dense.step()
        step(values, theirs.grad, moments, torch.full([5], 0.1), seen)
    torch.testing.assert_close(values, theirs.detach().where(seen[:, None], first))
