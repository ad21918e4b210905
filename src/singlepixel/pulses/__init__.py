"""Time-domain terahertz pulses: from an instrument's file to complex readings or a spectrum.

Times are in ps and frequencies in THz. A spectrum is ∫E(t)·exp(+iωt)dt, so a delay is a positive
phase.
"""

from singlepixel.pulses.readings import PulseReadings, to_readings
from singlepixel.pulses.records import PulseFormat, Pulses
from singlepixel.pulses.simulation import Slab, simulate, write_dotthz
from singlepixel.pulses.spectra import Window
from singlepixel.pulses.transmissions import Transmission, transmission

__all__ = [
    "PulseFormat",
    "PulseReadings",
    "Pulses",
    "Slab",
    "Transmission",
    "Window",
    "simulate",
    "to_readings",
    "transmission",
    "write_dotthz",
]
