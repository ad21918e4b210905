"""The bench: frames for the modulator, readings from a raw trace, and a simulated rig."""

from singlepixel.lab.bench import Bench, SimulatedReadings, SimulatedTrace

__all__ = [
    "Bench",
    "SimulatedReadings",
    "SimulatedTrace",
]
