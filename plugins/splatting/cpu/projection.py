"""3D Gaussians to splats on the screen, and the gradient of that, with gsplat's conventions.

A splat is a row of FIELDS floats: centre x and y, conic a, b and c, opacity, red, green, blue and depth.
One that cannot be seen is all zeros. `view` is what `flatten` gives, and `gaussians` holds a `Gaussians`' arrays.
"""

from math import sqrt
from typing import Any

import numpy as np
from numba import prange

from zoo import Camera

from .compiling import inlined, kernel, parallel
from .harmonics import direction_gradient, fill_basis
from .vectors import Vector, cross, dot, mix, rotation, row, times, turn, turn_back

FIELDS = 10
OPACITY, RED, DEPTH = 5, 6, 9
NEAR = 0.01
DILATION = 0.3
FAINTEST = 1 / 255
REACH = 3.33  # in deviations, at which an opaque splat fades to FAINTEST
MARGIN = 0.15  # of the picture's side; past it, the projection is linearised as at the margin
CHUNK = 1024


def flatten(camera: Camera) -> np.ndarray:
    """[6,3]: the rotation's rows, the position, then focal length, principal point and size for x and for y."""
    pose, ((fx, _, cx), (_, fy, cy), _) = camera.world_to_camera.double().numpy(force=True), camera.intrinsics.tolist()
    return np.array([*pose[:3, :3], camera.position.tolist(), (fx, cx, camera.width), (fy, cy, camera.height)])


@inlined
def _unpack(view: Any) -> Any:
    return (row(view, 0), row(view, 1), row(view, 2)), row(view, 3), row(view, 4), row(view, 5)


@inlined
def _screen_axes(ray: Vector, view: Any) -> Any:
    """The point in the camera's frame, its clamped slopes, and the rows of the projection's Jacobian in the world's."""
    turned, _, (fx, cx, width), (fy, cy, height) = view
    x, y, z = turn(turned, ray)
    slope_x = min(max(x / z, (-MARGIN * width - cx) / fx), ((1 + MARGIN) * width - cx) / fx)
    slope_y = min(max(y / z, (-MARGIN * height - cy) / fy), ((1 + MARGIN) * height - cy) / fy)
    across = mix(fx / z, turned[0], -fx * slope_x / z, turned[2])
    down = mix(fy / z, turned[1], -fy * slope_y / z, turned[2])
    return (x, y, z), slope_x, slope_y, across, down


@inlined
def _unit_quaternion(quaternions: Any, n: int) -> tuple[float, Vector, float]:
    w, v = (
        np.float64(quaternions[n, 0]),
        (np.float64(quaternions[n, 1]), np.float64(quaternions[n, 2]), np.float64(quaternions[n, 3])),
    )
    shrink = 1 / max(sqrt(w * w + dot(v, v)), 1e-12)
    return w * shrink, mix(shrink, v, 0.0, v), shrink


@kernel
def _project(gaussians: Any, view: Any, splats: Any, start: int, stop: int) -> None:
    means, quaternions, scales, opacities, harmonics = gaussians
    camera = _unpack(view)
    turned, position, (fx, cx, width), (fy, cy, height) = camera
    count, basis = harmonics.shape[1], np.zeros(16)
    for n in range(start, stop):
        ray = mix(1.0, row(means, n), -1.0, position)
        if not (dot(turned[2], ray) > NEAR and opacities[n] >= FAINTEST):
            continue
        (x, y, z), _, _, across, down = _screen_axes(ray, camera)
        w, v, _ = _unit_quaternion(quaternions, n)
        axes, scale = rotation(w, v), row(scales, n)
        p, q = times(scale, turn_back(axes, across)), times(scale, turn_back(axes, down))
        xx, xy, yy = dot(p, p) + DILATION, dot(p, q), dot(q, q) + DILATION
        u, v_, determinant = fx * x / z + cx, fy * y / z + cy, xx * yy - xy * xy
        inside = abs(u - width / 2) < width / 2 + REACH * sqrt(xx)
        if not (inside and abs(v_ - height / 2) < height / 2 + REACH * sqrt(yy) and 0 < determinant < 1e30):
            continue
        splats[n, 0], splats[n, 1], splats[n, OPACITY], splats[n, DEPTH] = u, v_, opacities[n], z
        splats[n, 2], splats[n, 3], splats[n, 4] = yy / determinant, -xy / determinant, xx / determinant
        fill_basis(mix(1 / sqrt(dot(ray, ray)), ray, 0.0, ray), count, basis)
        red = green = blue = 0.5
        for k in range(count):
            red += basis[k] * harmonics[n, k, 0]
            green += basis[k] * harmonics[n, k, 1]
            blue += basis[k] * harmonics[n, k, 2]
        splats[n, RED], splats[n, RED + 1], splats[n, RED + 2] = max(red, 0.0), max(green, 0.0), max(blue, 0.0)


@kernel
def _project_backward(gaussians: Any, view: Any, splats: Any, g: Any, out: Any, start: int, stop: int) -> None:
    means, quaternions, scales, _, harmonics = gaussians
    g_means, g_quaternions, g_scales, g_opacities, g_harmonics = out
    camera = _unpack(view)
    turned, position, (fx, _, _), (fy, _, _) = camera
    count, basis, g_basis = harmonics.shape[1], np.zeros(16), np.zeros(16)
    for n in range(start, stop):
        if g[n, OPACITY] == 0 and g[n, RED] == 0 and g[n, RED + 1] == 0 and g[n, RED + 2] == 0 and g[n, DEPTH] == 0:
            continue  # out of the picture, or hidden
        g_opacities[n] = g[n, OPACITY]
        ray = mix(1.0, row(means, n), -1.0, position)
        (x, y, z), slope_x, slope_y, across, down = _screen_axes(ray, camera)
        w, v, shrink = _unit_quaternion(quaternions, n)
        axes, scale = rotation(w, v), row(scales, n)
        p, q = turn_back(axes, across), turn_back(axes, down)

        # The conic K is the inverse of the 2D covariance, whose gradient is therefore -K G K.
        a, b, c = np.float64(splats[n, 2]), np.float64(splats[n, 3]), np.float64(splats[n, 4])
        g_conic = np.float64(g[n, 2]), np.float64(g[n, 3]), np.float64(g[n, 4])
        g_xx, g_yy = -dot((a * a, a * b, b * b), g_conic), -dot((b * b, b * c, c * c), g_conic)
        g_xy = -dot((2 * a * b, a * c + b * b, 2 * b * c), g_conic)
        g_p, g_q = times(scale, mix(2 * g_xx, p, g_xy, q)), times(scale, mix(g_xy, p, 2 * g_yy, q))
        g_scales[n, 0], g_scales[n, 1], g_scales[n, 2] = mix(1.0, times(g_p, p), 1.0, times(g_q, q))
        g_across, g_down = turn(axes, times(scale, g_p)), turn(axes, times(scale, g_q))

        # A small turn by the vector r adds (0, r / 2) * quaternion, so the gradient is 2 (0, torque) * quaternion.
        torque = mix(2 * shrink, cross(g_across, across), 2 * shrink, cross(g_down, down))
        g_quaternions[n, 0] = -dot(torque, v)
        g_quaternions[n, 1], g_quaternions[n, 2], g_quaternions[n, 3] = mix(w, torque, 1.0, cross(torque, v))

        # The centre moves with the slopes x / z and y / z, and so does the Jacobian unless they were clamped.
        g_slope_x = fx * (g[n, 0] - (dot(g_across, turned[2]) / z if abs(slope_x - x / z) < 1e-12 else 0.0))
        g_slope_y = fy * (g[n, 1] - (dot(g_down, turned[2]) / z if abs(slope_y - y / z) < 1e-12 else 0.0))
        g_z = g[n, DEPTH] - ((g_slope_x * x + g_slope_y * y) / z + dot(g_across, across) + dot(g_down, down)) / z
        g_mean = turn_back(turned, (g_slope_x / z, g_slope_y / z, g_z))

        nearness = 1 / sqrt(dot(ray, ray))
        direction = mix(nearness, ray, 0.0, ray)
        fill_basis(direction, count, basis)
        red = g[n, RED] * (splats[n, RED] > 0)
        green, blue = g[n, RED + 1] * (splats[n, RED + 1] > 0), g[n, RED + 2] * (splats[n, RED + 2] > 0)
        for k in range(count):
            g_harmonics[n, k, 0], g_harmonics[n, k, 1] = basis[k] * red, basis[k] * green
            g_harmonics[n, k, 2] = basis[k] * blue
            g_basis[k] = harmonics[n, k, 0] * red + harmonics[n, k, 1] * green + harmonics[n, k, 2] * blue
        g_direction = direction_gradient(direction, count, g_basis)
        sideways = mix(1.0, g_direction, -dot(g_direction, direction), direction)
        g_means[n, 0], g_means[n, 1], g_means[n, 2] = mix(1.0, g_mean, nearness, sideways)


@parallel
def project(gaussians: Any, view: Any, splats: Any, workers: int) -> None:
    """Fill `splats` [N,FIELDS], which start as zeros."""
    for worker in prange(workers):
        for start in range(worker * CHUNK, len(splats), workers * CHUNK):
            _project(gaussians, view, splats, start, min(start + CHUNK, len(splats)))


@parallel
def project_backward(gaussians: Any, view: Any, splats: Any, g_splats: Any, out: Any, workers: int) -> None:
    """Fill `out`, which is laid out as `gaussians` and starts as zeros."""
    for worker in prange(workers):
        for start in range(worker * CHUNK, len(splats), workers * CHUNK):
            _project_backward(gaussians, view, splats, g_splats, out, start, min(start + CHUNK, len(splats)))
