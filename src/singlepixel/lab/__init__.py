"""The bench: frames and plates to modulate with, readings from a raw trace, and a simulated rig."""

import lazy_loader

# The names of __init__.pyi load on first use, so that each command imports only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
