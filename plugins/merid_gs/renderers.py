"""The two renderers of Gaussians. Each loads its back end on first use."""

from importlib import import_module

import torch

from zoo import Camera, Gaussians, Renderer, Rendering, ZooError, register


@register()
class CpuRenderer(Renderer):
    """Numba kernels with hand-derived gradients for the Gaussians. They are compiled once, and cached."""

    devices = ("cpu",)

    def render(self, gaussians: Gaussians, camera: Camera) -> Rendering:
        from .cpu.rasterising import Rasterise

        gaussians.check()
        colour, depth, alpha = Rasterise.apply(camera, *gaussians.to("cpu"))
        rendering = colour.permute(1, 2, 0), alpha, depth / alpha.clamp(min=1e-10)
        return Rendering(*(each.to(gaussians.means.device) for each in rendering))


@register()
class GSplatRenderer(Renderer):
    """gsplat's CUDA rasteriser, which compiles for some minutes at its first use."""

    devices = ("cuda",)

    def render(self, gaussians: Gaussians, camera: Camera) -> Rendering:
        gaussians.check()
        if not gaussians.means.is_cuda:
            raise ZooError("GSplatRenderer needs its Gaussians on a CUDA GPU; without one, use CpuRenderer")
        require_toolkit()
        from gsplat import rasterization

        pose, intrinsics = (each.to(gaussians.means.device, torch.float32)[None] for each in camera[:2])
        picture, alpha, _ = rasterization(
            *gaussians,
            pose,
            intrinsics,
            camera.width,
            camera.height,
            sh_degree=round(gaussians.harmonics.shape[1] ** 0.5) - 1,
            render_mode="RGB+ED",
            packed=False,
        )
        return Rendering(picture[0, ..., :3], alpha[0, ..., 0], picture[0, ..., 3])


def require_toolkit() -> None:
    # Without a toolkit, gsplat prints that it is disabled and then fails on a None.
    if import_module("gsplat.cuda._backend")._C is None:
        raise ZooError("gsplat needs the CUDA toolkit to compile: install it and set CUDA_HOME, or use --device cpu")
