"""Figures of images. They are made without pyplot, so they need no screen and keep no state.

Matplotlib is imported only once something is drawn: writing plain grey levels need not wait for it.
"""

from singlepixel.plots.figures import amplitude_and_phase, comparison, figure, png_bytes, save
from singlepixel.plots.levels import grey_levels

__all__ = ["amplitude_and_phase", "comparison", "figure", "grey_levels", "png_bytes", "save"]
