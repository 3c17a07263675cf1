"""Training photos in folders. `__init__.pyi` lists the names that a plugin's data source may build on."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
