"""The bench: frames and plates to modulate with, readings from a raw trace, and a simulated rig."""

from singlepixel.lab.bench import Bench, SimulatedReadings, SimulatedTrace
from singlepixel.lab.devices import DEVICES, Device
from singlepixel.lab.exporting import Manifest, export
from singlepixel.lab.plates import Plates, export_plates
from singlepixel.lab.segmentation import Segmented, TraceWarning, segment
from singlepixel.lab.trace_plot import plot_segments

__all__ = [
    "DEVICES",
    "Bench",
    "Device",
    "Manifest",
    "Plates",
    "Segmented",
    "SimulatedReadings",
    "SimulatedTrace",
    "TraceWarning",
    "export",
    "export_plates",
    "plot_segments",
    "segment",
]
