"""Captures of a 3D scene, their cameras, and scenes made of Gaussians. `__init__.pyi` lists the public names."""

# pycolmap carries a zlib of its own. Loaded before Pillow's, it corrupts the heap when a PNG is saved.
import zlib  # noqa: F401

import lazy_loader
import PIL.Image  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
