"""The Python client of `covstab serve`. Its names load on first use, since the server shares this package."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
