"""A plugin-based model zoo that rescues dark and hazy photos, and makes bright 3D scenes from dark ones.

`__init__.pyi` lists the public names. They load on first use, so that `import zoo` loads no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
