"""Read readings, patterns and scenes from the files that labs have, and write results."""

import lazy_loader

# The names of __init__.pyi load on first use, so that each command imports only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
