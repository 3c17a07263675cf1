"""The two renderers of Gaussians. Each loads its back end on first use."""

from importlib.util import find_spec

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
        return Rendering(*(plane.to(gaussians.means.device) for plane in rendering))


@register()
class GSplatRenderer(Renderer):
    """gsplat's CUDA rasteriser, which compiles for some minutes at its first use."""

    devices = ("cuda",)

    def render(self, gaussians: Gaussians, camera: Camera) -> Rendering:
        gaussians.check()
        if not gaussians.means.is_cuda:
            raise ZooError("GSplatRenderer needs its Gaussians on a CUDA GPU; without one, use CpuRenderer")
        from gsplat import rasterization

        pose, intrinsics = (matrix.to(gaussians.means.device, torch.float32)[None] for matrix in camera[:2])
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

    def prepare(self) -> None:
        from torch.utils import cpp_extension

        if not find_spec("gsplat.csrc"):  # a prebuilt gsplat compiles nothing
            if not cpp_extension.CUDA_HOME:
                raise ZooError("gsplat needs the CUDA toolkit to compile: install it and set CUDA_HOME")
            if not cpp_extension.is_ninja_available():
                raise ZooError("gsplat needs ninja to compile: pip install ninja")
        one = Gaussians(torch.ones(1, 3), torch.ones(1, 4), torch.ones(1, 3), torch.ones(1), torch.ones(1, 1, 3))
        try:
            self.render(one.to("cuda"), Camera(torch.eye(4), torch.eye(3), 16, 16))
        except Exception as error:  # a failed build raises whatever the compiler, the loader or gsplat does
            reason = str(error).strip().partition("\n")[0]
            raise ZooError(f"gsplat could not be compiled ({type(error).__name__}: {reason:.200})") from error
