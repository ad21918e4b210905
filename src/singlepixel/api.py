"""`prepare`, `reconstruct` and `load`."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from singlepixel.patterns.patterns import Patterns
from singlepixel.patterns.storage import load_patterns
from singlepixel.prepared import Prepared as Prepared
from singlepixel.prepared import Settings as Settings
from singlepixel.result import Result
from singlepixel.solvers.readings import checked_readings
from singlepixel.store import FilePath, stored_content


def prepare(patterns: Patterns, method: str = "auto", **settings: Unpack[Settings]) -> Prepared:
    """Do the work that depends on the patterns alone, for any number of reconstructions.

    The arguments are those of `reconstruct`, but `reference` and `missing` go with each call.

    Examples
    --------
    >>> import numpy as np, singlepixel as spx
    >>> patterns = spx.hadamard((8, 8))
    >>> solve = prepare(patterns, method="inverse")
    >>> solve(spx.simulate(np.ones((3, 8, 8)), patterns)).image.shape
    (3, 8, 8)
    """
    return Prepared(patterns, method, **settings)


def reconstruct(
    readings: ArrayLike,
    patterns: Patterns,
    method: str = "auto",
    *,
    reference: ArrayLike | None = None,
    missing: ArrayLike | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """The image behind these readings.

    Parameters
    ----------
    readings : (..., frames), or (..., frames, columns) for a scan
        One value for each frame shown, in any units. Leading axes are a batch.
    method : str
        "auto" needs no tuning. docs/methods.md lists the others and their `options`.
    noise_std : float or array, optional
        Of one raw reading; estimated by default. Infinity leaves a reading out.
    noise : {"gaussian", "poisson"}
        "poisson" takes the readings as photon counts.
    field : {"real", "complex"}, optional
        By default the image is complex when the readings are.
    check : bool
        Also predict held-back readings, for `r2` and `fits`. "auto" always does.
    correct : bool
        Undo drift and a dark offset, and leave out dropped and saturated readings, where the
        readings show them. On by default; `details["corrections"]` reports what was done.
    inverse : bool
        Also give the plain inverse of the corrected readings, as `details["inverse"]`.
    dark : float, (...) or readings, optional
        What the detector reads in the dark: a level, or a whole run with the beam blocked.
    flat : readings, optional
        A run without the sample. The image is then a transmission, and a scan's gains are known.
    field_of_view : (height, width) of bool, optional
        The scene is known to be dark outside it.
    fit_rig, back_and_forth, backlash, margins, leakage, blur
        The faults of a scan; see docs/scans.md. "auto" finds most of them unasked.
    saturation : float, optional
        Readings of this size or more are left out.
    reference : array, optional
        A reference detector's value at each reading.
    missing : array of bool, optional
        Readings to leave out.

    Examples
    --------
    >>> import numpy as np, singlepixel as spx
    >>> scene = np.zeros((32, 32))
    >>> scene[5:20, 9:27] = 1
    >>> patterns = spx.hadamard((32, 32), count=256)
    >>> result = reconstruct(spx.simulate(scene, patterns, noise_std=0.1, seed=0), patterns)
    >>> bool(np.abs(result.image - scene).mean() < 0.02)
    True
    """
    if isinstance(patterns, Patterns):  # a wrong count is refused before any long preparation
        readings = checked_readings(readings, patterns)
    return Prepared(patterns, method, **settings)(readings, reference=reference, missing=missing)


def load(path: FilePath) -> Any:
    """The `Patterns`, `Model` or `Result` in one of our HDF5 files."""
    content = stored_content(path)
    if content == "model":
        from singlepixel.solvers.model import load_model

        return load_model(path)
    if content == "result":
        from singlepixel.files import read_result

        return read_result(path)
    return load_patterns(path)
