"""Read readings, patterns and scenes from the files that labs have, and write results."""

from singlepixel.files.arrays import read_array
from singlepixel.files.companions import read_noise, read_reference
from singlepixel.files.frames import read_patterns, read_scan_masks
from singlepixel.files.pictures import open_images, write_pictures
from singlepixel.files.readings import read_frequencies, read_readings
from singlepixel.files.results import read_result
from singlepixel.files.runs import Run, read_run
from singlepixel.files.scene import find_scene, read_scene
from singlepixel.files.spectra import Acquisition, is_acquisition, read_acquisition
from singlepixel.files.summary import describe, describe_result
from singlepixel.files.text_tables import TextFormat
from singlepixel.files.traces import Trace, read_trace
from singlepixel.files.training import read_training_images
from singlepixel.files.writing import check_outputs, write_readings, write_result

__all__ = [
    "Acquisition",
    "Run",
    "TextFormat",
    "Trace",
    "check_outputs",
    "describe",
    "describe_result",
    "find_scene",
    "is_acquisition",
    "open_images",
    "read_acquisition",
    "read_array",
    "read_frequencies",
    "read_noise",
    "read_patterns",
    "read_readings",
    "read_reference",
    "read_result",
    "read_run",
    "read_scan_masks",
    "read_scene",
    "read_trace",
    "read_training_images",
    "write_pictures",
    "write_readings",
    "write_result",
]
