"""3-vectors as tuples, which stay in registers. A matrix is a tuple of rows."""

from typing import Any

import numpy as np

from .compiling import inlined

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]


@inlined
def row(array: Any, index: int) -> Vector:
    return np.float64(array[index, 0]), np.float64(array[index, 1]), np.float64(array[index, 2])


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def times(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def mix(s: float, a: Vector, t: float, b: Vector) -> Vector:
    """s a + t b."""
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]


@inlined
def turn(matrix: Matrix, a: Vector) -> Vector:
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@inlined
def turn_back(matrix: Matrix, a: Vector) -> Vector:
    """By the transpose."""
    return mix(1.0, mix(a[0], matrix[0], a[1], matrix[1]), a[2], matrix[2])


@inlined
def rotation(w: float, v: Vector) -> Matrix:
    """Of the unit quaternion (w, v)."""
    x, y, z = v
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )
