"""Real spherical harmonics to degree 3, in the order and with the signs of 3DGS."""

from math import pi, sqrt
from typing import Any

from zoo import SH_C0

from .compiling import inlined
from .vectors import Vector

C1 = sqrt(3 / pi) / 2
C2, C2Z = sqrt(15 / pi) / 2, sqrt(5 / pi) / 4
C3, C3XY, C3X, C3Z = sqrt(17.5 / pi) / 4, sqrt(105 / pi) / 4, sqrt(10.5 / pi) / 4, sqrt(7 / pi) / 4


@inlined
def fill_basis(direction: Vector, count: int, basis: Any) -> None:
    x, y, z = direction
    basis[0], basis[1], basis[2], basis[3] = SH_C0, -C1 * y, C1 * z, -C1 * x
    if count > 4:
        xx, yy, zz = x * x, y * y, z * z
        basis[4], basis[5], basis[6] = C2 * x * y, -C2 * y * z, C2Z * (3 * zz - 1)
        basis[7], basis[8] = -C2 * x * z, C2 / 2 * (xx - yy)
        basis[9], basis[10], basis[11] = C3 * y * (yy - 3 * xx), 2 * C3XY * x * y * z, C3X * y * (1 - 5 * zz)
        basis[12], basis[13] = C3Z * z * (5 * zz - 3), C3X * x * (1 - 5 * zz)
        basis[14], basis[15] = C3XY * z * (xx - yy), C3 * x * (3 * yy - xx)


@inlined
def direction_gradient(direction: Vector, count: int, g: Any) -> Vector:
    """From `g`, the gradient of each basis function, which is 0 past `count`."""
    x, y, z = direction
    gx, gy, gz = -C1 * g[3], -C1 * g[1], C1 * g[2]
    if count > 4:
        gx += C2 * (y * g[4] - z * g[7] + x * g[8])
        gy += C2 * (x * g[4] - z * g[5] - y * g[8])
        gz += 6 * C2Z * z * g[6] - C2 * (y * g[5] + x * g[7])
    if count > 9:
        saddle, band = x * x - y * y, C3X * (1 - 5 * z * z)
        gx += 2 * C3XY * z * (y * g[10] + x * g[14]) + band * g[13] - 3 * C3 * (2 * x * y * g[9] + saddle * g[15])
        gy += 2 * C3XY * z * (x * g[10] - y * g[14]) + band * g[11] + 3 * C3 * (2 * x * y * g[15] - saddle * g[9])
        gz += C3XY * (2 * x * y * g[10] + saddle * g[14]) - 10 * C3X * z * (y * g[11] + x * g[13])
        gz += C3Z * (15 * z * z - 3) * g[12]
    return gx, gy, gz
