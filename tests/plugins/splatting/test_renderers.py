import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from splats import project_plainly, random_gaussians, render_plainly, tilted_camera
from torch.utils import cpp_extension
from zoo_plugins.common.losses import L1, SSIM
from zoo_plugins.splatting import renderers
from zoo_plugins.splatting.cpu import projection
from zoo_plugins.splatting.cpu.compiling import workers
from zoo_plugins.splatting.photometric import Photometric
from zoo_plugins.splatting.renderers import CpuRenderer, GSplatRenderer

import zoo
from zoo.interfaces.renderer import Gaussians, renderer_for


def values_and_gradients(render, gaussians, camera, device="cpu"):
    leaves = Gaussians(*(tensor.to(device, copy=True).requires_grad_() for tensor in gaussians))
    rendering = [tensor.cpu().double() for tensor in render(leaves, camera)]
    generator = torch.Generator().manual_seed(0)
    sum((tensor * torch.randn(tensor.shape, generator=generator)).sum() for tensor in rendering).backward()
    return [tensor.detach() for tensor in rendering] + [tensor.grad.cpu().double() for tensor in leaves]


def assert_alike(ours, theirs, tolerance):
    for name, a, b in zip(("colour", "alpha", "depth", *Gaussians._fields), ours, theirs, strict=True):
        assert (a - b).norm() <= tolerance * b.norm() + 1e-6, name


@pytest.mark.parametrize("degree", range(4))
def test_projection_and_harmonics_equal_gsplats_references(degree):
    gaussians, camera = random_gaussians(3000, degree), tilted_camera(80, 60)
    splats = np.zeros((3000, projection.FIELDS), np.float32)
    projection.project(tuple(tensor.numpy() for tensor in gaussians), projection.flatten(camera), splats, workers())
    seen, centres, conics, colours, depths = project_plainly(gaussians, camera)
    drawn = torch.from_numpy(splats[:, projection.OPACITY] > 0)
    expected = torch.cat([centres, conics, gaussians.opacities[:, None], colours, depths[:, None]], 1)
    assert 1000 < drawn.sum() < 2900 and seen[drawn].all()
    np.testing.assert_allclose(splats[drawn], expected[drawn], rtol=1e-4, atol=1e-5)


@given(
    st.integers(1, 45), st.integers(1, 45), st.integers(0, 3), st.sampled_from([0.01, 0.15, 0.8]), st.integers(0, 99)
)
def test_values_and_gradients_equal_the_plain_twins(width, height, degree, size, seed):
    scene = random_gaussians(150, degree, size, seed), tilted_camera(width, height)
    assert_alike(values_and_gradients(CpuRenderer().render, *scene), values_and_gradients(render_plainly, *scene), 2e-3)


def test_nothing_is_drawn_of_no_gaussians_or_of_broken_ones():
    camera, broken = tilted_camera(20, 10), random_gaussians(4, size=1)
    broken.means[0], broken.scales[1], broken.quaternions[2], broken.opacities[3] = np.nan, np.inf, np.nan, np.nan
    for gaussians in (random_gaussians(0), broken):
        assert not any(tensor.any() for tensor in CpuRenderer().render(gaussians, camera))
    with pytest.raises(zoo.ZooError, match="shapes"):
        CpuRenderer().render(broken._replace(opacities=torch.ones(3)), camera)


@given(st.integers(11, 60), st.integers(11, 230), st.sampled_from([0, 0.2, 1]))
def test_the_fused_loss_equals_l1_and_ssim(width, height, share):
    target = torch.rand(1, 3, height, width)
    output = (target + 0.2 * torch.randn_like(target)).requires_grad_()
    fused = Photometric(share).distance(output, target)
    plain = (1 - share) * L1().distance(output, target) + share * SSIM().distance(output, target)
    assert fused.item() == pytest.approx(plain.item(), rel=1e-4)
    ours, theirs = (torch.autograd.grad(tensor, output)[0] for tensor in (fused, plain))
    assert (ours - theirs).norm() < 1e-4 * theirs.norm()


def test_the_device_chooses_the_renderer(monkeypatch):
    monkeypatch.setattr(GSplatRenderer, "prepare", lambda self: None)
    assert isinstance(renderer_for(torch.device("cpu")), CpuRenderer)
    assert isinstance(renderer_for(torch.device("cuda")), GSplatRenderer)
    with pytest.raises(zoo.ZooError, match="CUDA GPU"):
        GSplatRenderer().render(random_gaussians(3), tilted_camera(8, 8))


@pytest.mark.parametrize(
    ("toolkit", "ninja", "message"),
    [
        (None, True, "CUDA toolkit"),
        ("cuda", False, "pip install ninja"),
        ("cuda", True, "RuntimeError: Error building"),
    ],
)
def test_the_cpu_draws_if_gsplat_cannot_compile(toolkit, ninja, message, monkeypatch, caplog):
    def failing(*arguments):
        raise RuntimeError("Error building extension\nand pages of the compiler's output")

    monkeypatch.setattr(renderers, "find_spec", lambda name: None)
    monkeypatch.setattr(cpp_extension, "CUDA_HOME", toolkit)
    monkeypatch.setattr(cpp_extension, "is_ninja_available", lambda: ninja)
    monkeypatch.setattr(Gaussians, "to", lambda self, device: self)
    monkeypatch.setattr(GSplatRenderer, "render", failing)
    assert isinstance(renderer_for(torch.device("cuda")), CpuRenderer)
    assert message in caplog.text and "pages" not in caplog.text


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("degree", range(4))
def test_gsplat_equals_the_cpu_renderer(degree):
    scene = random_gaussians(2000, degree, 0.05), tilted_camera(200, 150)
    on_gpu = values_and_gradients(GSplatRenderer().render, *scene, "cuda")
    assert_alike(on_gpu, values_and_gradients(CpuRenderer().render, *scene), 1e-2)
