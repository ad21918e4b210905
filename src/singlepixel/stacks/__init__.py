"""Stacks larger than memory, from file to file, on all cores or on a Dask cluster."""

import lazy_loader

# Dask's threads import these modules at the same time, which fails if the package imports them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
