"""Reading and checking users' tables.

The names in `__init__.pyi` load on first use, so that specs and the server can import the options without
pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
