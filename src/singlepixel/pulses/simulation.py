"""The pulses that a time-domain rig would record, and their dotTHz file."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from singlepixel import simulation
from singlepixel.errors import Array, InputError, finite_array, positive_number, require_memory
from singlepixel.files.dotthz import dotthz_file, is_dotthz
from singlepixel.lab.scan.faults import ScanFaults
from singlepixel.patterns.codings import ReferenceSteps
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.pulses.readings import open_pixels
from singlepixel.pulses.records import Pulses
from singlepixel.store import FilePath, atomic_write, require_writable, write_hdf5

_LIGHT = 0.299792458  # mm/ps
_STEP, _ARRIVAL, _TAIL = 0.1, 6.0, 14.0  # ps
_WIDTH = 0.2  # ps: of the Gaussian whose slope is the pulse; its spectrum peaks at 0.8 THz


@dataclass(frozen=True, kw_only=True)
class Slab:
    """A flat piece of one material.

    Attributes
    ----------
    index : float
        Refractive, the same at all frequencies.
    thickness : float
        In mm.
    absorption : float
        Of power, per cm.
    outline : (height, width), optional
        The share of each pixel that it covers; by default the middle half of each side.
    """

    index: float = 1.5
    thickness: float = 0.2
    absorption: float = 0.0
    outline: ArrayLike | None = None

    def __post_init__(self) -> None:
        positive_number(self.thickness, "the thickness")
        positive_number(self.absorption, "the absorption", zero=True)
        if positive_number(self.index, "the index") < 1:
            raise InputError(f"Expected a refractive index of at least 1, found {self.index}.")

    @property
    def delay(self) -> float:
        """(n − 1)·d/c, in ps."""
        return (self.index - 1) * self.thickness / _LIGHT

    def transmission(self, frequencies: Array) -> Array:
        """Of the field, at frequencies in THz: both faces and one pass, with no echoes."""
        faces = 4 * self.index / (1 + self.index) ** 2
        loss = self.absorption * self.thickness / 20
        return faces * np.exp(2j * np.pi * frequencies * self.delay - loss)

    def cover(self, shape: tuple[int, int]) -> Array:
        """The share of each pixel that the slab covers."""
        if self.outline is None:
            cover = np.zeros(shape)
            cover[tuple(slice(side // 4, side - side // 4) for side in shape)] = 1
            return cover
        cover = abs(finite_array(self.outline, "the outline"))
        if cover.shape != shape or cover.max() > 1 + 1e-9:
            raise InputError(
                f"Expected an outline of shape {shape} with values from 0 to 1, found shape "
                f"{cover.shape} and values up to {cover.max():.3g}. Resize or scale it."
            )
        return cover


def simulate(
    slab: Slab | None,
    patterns: Patterns,
    *,
    snr_db: float | None = None,
    faults: ScanFaults | None = None,
    seed: int | None = None,
) -> Pulses:
    """One single-cycle pulse for each reading, with the pulse through the open aperture.

    Parameters
    ----------
    slab : Slab or None
        None gives the empty scan.
    patterns : Patterns
    snr_db : float, optional
        The reference pulse's peak over the deviation of one sample's noise, in dB.
    faults : ScanFaults, optional
        They are the same at every frequency.
    seed : int, optional
        Of the noise.
    """
    if isinstance(patterns.coding, ReferenceSteps):
        raise InputError("Expected patterns without steps of a reference beam: pulses need none.")
    samples = 2 * int(np.ceil((_ARRIVAL + (slab.delay if slab else 0) + _TAIL) / _STEP / 2))
    size = 24.0 * samples * np.prod(patterns.readings_shape, dtype=float)
    require_memory(size, "Simulating these pulses", "Use fewer patterns, or a thinner slab.")
    times = _STEP * np.arange(samples)
    phase = (times - _ARRIVAL) / _WIDTH
    pulse = -phase * np.exp((1 - phase**2) / 2)
    if faults is not None and faults.seed is None:
        faults = replace(faults, seed=int(np.random.default_rng().integers(2**32)))
    # Readings are linear in the scene, so two scenes give those of every frequency.
    cover = slab.cover(patterns.shape) if slab else np.zeros(patterns.shape)
    beside, through = simulation.simulate([1 - cover, cover], patterns, faults=faults)
    frequencies = np.fft.rfftfreq(samples, _STEP)
    ratio = (slab or Slab()).transmission(frequencies)
    spectrum = np.fft.rfft(pulse) / open_pixels(patterns)
    random = np.random.default_rng(seed)
    noise = 0.0 if snr_db is None else 10 ** (-float(finite_array(snr_db, "snr_db")) / 20)
    field = np.empty((*patterns.readings_shape, samples))
    for row in track(range(len(field)), "Simulating the pulses"):
        readings = beside[row][..., None] + through[row][..., None] * ratio
        # NumPy's transform has the other sign.
        field[row] = np.fft.irfft(readings.conj() * spectrum, samples)
        field[row] += random.normal(0, noise, field[row].shape)
    reference = Pulses.from_arrays(times, pulse + random.normal(0, noise, samples))
    return Pulses.from_arrays(times, field, reference=reference)


def check_dotthz_output(path: FilePath, *, overwrite: bool = False) -> None:
    """Refuse a path that `write_dotthz` could not write, before the work of filling it starts."""
    if not is_dotthz(path):
        raise InputError(f"Expected a name ending in .thz, found {path}. Change its suffix.")
    require_writable(path, overwrite=overwrite)


def write_dotthz(path: FilePath, pulses: Pulses, *, overwrite: bool = False) -> None:
    """Write pulses as the dotTHz image "Scan", and their reference as the point "Reference"."""
    check_dotthz_output(path, overwrite=overwrite)
    field = np.moveaxis(pulses.values.load(), pulses.axis, -1)
    with (
        atomic_write(path, overwrite=overwrite) as draft,
        write_hdf5(draft, opener=dotthz_file) as file,
    ):
        scan = file["Scan"]
        scan["time"] = pulses.times
        scan["dataset"] = field.reshape(*(1, 1, *pulses.shape)[-2:], -1).astype(np.float32)
        scan.metadata["layout"] = "frames-last"
        if reference := pulses.reference:
            file["Reference"]["Reference"] = np.column_stack(
                [reference.times, next(reference.pieces()).mean(axis=0)]
            )
        for group in file.values():
            group.attrs.update(thzVer="1.00", mode="THz-TDS/Transmission")
