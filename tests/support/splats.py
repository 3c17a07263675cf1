"""Random Gaussians, and a plain torch twin of the renderers, built on gsplat's torch references."""

import torch
from gsplat.cuda._torch_impl import _fully_fused_projection, _quat_scale_to_covar_preci, _spherical_harmonics

from zoo.interfaces.renderer import Camera, Gaussians, Rendering


def random_gaussians(count, degree=3, size=0.15, seed=0):
    """Some are behind the camera, past the picture's edge, too faint to draw, or past the cap on alpha."""
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(count, *shape, generator=generator)

    harmonics = normal((degree + 1) ** 2, 3) * 0.5
    return Gaussians(normal(3) * 1.3, normal(4), size * (normal(3) * 0.7).exp(), (normal() * 4).sigmoid(), harmonics)


def tilted_camera(width, height):
    pose = torch.eye(4)
    pose[:3, :3] = torch.linalg.matrix_exp(torch.tensor([[0, -0.3, 0.2], [0.3, 0, -0.1], [-0.2, 0.1, 0]]))
    pose[:3, 3] = torch.tensor([0.1, -0.2, 3.0])
    focal = max(width, height)
    return Camera(
        pose, torch.tensor([[focal, 0, 0.47 * width], [0, 1.1 * focal, 0.55 * height], [0, 0, 1]]), width, height
    )


def project_plainly(gaussians, camera):
    means, quaternions, scales, _, harmonics = (tensor.double() for tensor in gaussians)
    pose, intrinsics = camera.world_to_camera.double(), camera.intrinsics.double()
    covariances = _quat_scale_to_covar_preci(quaternions, scales, compute_preci=False)[0]
    projected = _fully_fused_projection(means, covariances, pose[None], intrinsics[None], camera.width, camera.height)
    radii, centres, depths, conics = (batch[0] for batch in projected[:4])
    degree = round(harmonics.shape[1] ** 0.5) - 1
    colours = (_spherical_harmonics(degree, means - pose.inverse()[:3, 3], harmonics) + 0.5).clamp(min=0)
    return (radii > 0).all(1), centres, conics, colours, depths


def render_plainly(gaussians, camera):
    seen, centres, conics, colours, depths = project_plainly(gaussians, camera)
    order = seen.nonzero()[:, 0][depths[seen].argsort(stable=True)]
    dx = torch.arange(camera.width)[None, :, None] + 0.5 - centres[order, 0]
    dy = torch.arange(camera.height)[:, None, None] + 0.5 - centres[order, 1]
    a, b, c = conics[order].unbind(1)
    alpha = (gaussians.opacities[order] * torch.exp(-(a * dx**2 + c * dy**2) / 2 - b * dx * dy)).clamp(max=0.999)
    alpha = alpha * (alpha >= 1 / 255)
    left = (1 - alpha).cumprod(2)
    weights = alpha * left / (1 - alpha) * (left > 1e-4)
    coverage = weights.sum(2)
    return Rendering(weights @ colours[order], coverage, weights @ depths[order] / coverage.clamp(min=1e-10))
