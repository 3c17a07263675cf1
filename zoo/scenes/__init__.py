"""Captures of a 3D scene, their cameras, and scenes made of Gaussians."""

# pycolmap carries a zlib of its own. Loaded before Pillow's, it corrupts the heap when a PNG is saved.
import zlib  # noqa: F401

import PIL.Image  # noqa: F401
