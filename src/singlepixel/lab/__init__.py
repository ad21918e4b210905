"""The bench: frames for the modulator, readings from a raw trace, and a simulated rig."""

from singlepixel.lab.bench import Bench, SimulatedReadings, SimulatedTrace
from singlepixel.lab.devices import DEVICES, Device
from singlepixel.lab.exporting import Manifest, export
from singlepixel.lab.segmentation import Segmented, TraceWarning, segment
from singlepixel.lab.trace_plot import plot_segments

__all__ = [
    "DEVICES",
    "Bench",
    "Device",
    "Manifest",
    "Segmented",
    "SimulatedReadings",
    "SimulatedTrace",
    "TraceWarning",
    "export",
    "plot_segments",
    "segment",
]
