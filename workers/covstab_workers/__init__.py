"""Studies on Ray. Its names load on first use, since the HTTP process shares this package."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
