"""Imaging with one detector: from patterns and readings to a picture."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that the command line starts without NumPy, SciPy or Numba.
_HOMES = {
    "InputError": "errors",
    "Patterns": "patterns.patterns",
    "Result": "result",
    "Model": "solvers.model",
    "train": "design.training",
    "design_patterns": "design.designs",
    "design_scan_masks": "design.designs",
    "design_mdf": "design.mdf",
    "cyclic": "patterns.families",
    "diagnose": "diagnosis",
    "fourier": "patterns.families",
    "hadamard": "patterns.families",
    "load": "api",
    "prepare": "api",
    "reconstruct": "api",
    "report_progress": "progress",
    "scan_masks": "patterns.families",
    "simulate": "simulation",
    "speckle": "patterns.families",
    "ScanFaults": "lab.scan.faults",
    "Stream": "live.stream",
    "reconstruct_stack": "stacks",
}
_MODULES = ("files", "lab", "metrics", "plots", "pulses", "scenes")

if TYPE_CHECKING:
    from singlepixel import files as files
    from singlepixel import lab as lab
    from singlepixel import metrics as metrics
    from singlepixel import plots as plots
    from singlepixel import pulses as pulses
    from singlepixel import scenes as scenes
    from singlepixel.api import load as load
    from singlepixel.api import prepare as prepare
    from singlepixel.api import reconstruct as reconstruct
    from singlepixel.design.designs import design_patterns as design_patterns
    from singlepixel.design.designs import design_scan_masks as design_scan_masks
    from singlepixel.design.mdf import design_mdf as design_mdf
    from singlepixel.design.training import train as train
    from singlepixel.diagnosis import diagnose as diagnose
    from singlepixel.errors import InputError as InputError
    from singlepixel.lab.scan.faults import ScanFaults as ScanFaults
    from singlepixel.live.stream import Stream as Stream
    from singlepixel.patterns.families import cyclic as cyclic
    from singlepixel.patterns.families import fourier as fourier
    from singlepixel.patterns.families import hadamard as hadamard
    from singlepixel.patterns.families import scan_masks as scan_masks
    from singlepixel.patterns.families import speckle as speckle
    from singlepixel.patterns.patterns import Patterns as Patterns
    from singlepixel.progress import report_progress as report_progress
    from singlepixel.result import Result as Result
    from singlepixel.simulation import simulate as simulate
    from singlepixel.solvers.model import Model as Model
    from singlepixel.stacks import reconstruct_stack as reconstruct_stack
else:
    __all__ = [*_HOMES, *_MODULES]

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"singlepixel.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'singlepixel' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"singlepixel.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted(__all__)
