"""Bands of rows that a scan's masks open or close whole."""

from dataclasses import replace

import numpy as np

from singlepixel.design.flips import Goal
from singlepixel.errors import Array


def even_bands(height: int, count: int) -> Array:
    """(count, height), with a one where a row belongs to a band."""
    return 1.0 * (np.arange(height) * count // height == np.arange(count)[:, None])


def on_bands(goal: Goal, bands: Array) -> Goal:
    """The goal for masks over these bands."""
    return replace(goal, moments=bands @ goal.moments @ bands.T)
