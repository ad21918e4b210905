"""A full disk or a kill during any write leaves the earlier file whole.

A limit on the size of files stands for the full disk. With the default action of its signal, the
same limit kills the writer in the middle of a write. Both happen in a process of their own.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import singlepixel as spx

resource = pytest.importorskip("resource", reason="Windows cannot limit the size of a file")

RESULTS = [
    f"result.{suffix}" for suffix in ["h5", "mat", "npy", "png", "tiff", "gif", "mp4", "svg", "pdf"]
]
READINGS = [f"readings.{suffix}" for suffix in ["h5", "mat", "npy", "npz", "csv"]]
OTHERS = ["one.tiff", "patterns.h5", "model.h5", "scan.thz", "spectrum.csv", "frames", "plates"]
STACKS = ["stack.h5", "stack.npy"]


def writers():
    """For each name, a function that writes to a path."""
    patterns, masks = spx.hadamard(8), spx.scan_masks((8, 4), 4, ones=2)
    images = np.random.default_rng(0).random((4, 8, 8))
    readings = spx.simulate(images, patterns)
    np.save("source.npy", readings)
    result = spx.reconstruct(readings, patterns, "inverse")
    point = spx.pulses.simulate(spx.pulses.Slab(), spx.Patterns.from_scan_masks([[1]], 1))
    stack = partial(
        spx.reconstruct_stack, "source.npy", patterns, method="inverse", workers=1, chunk=2
    )
    return {
        **dict.fromkeys(RESULTS, partial(spx.files.write_result, result=result)),
        **dict.fromkeys(READINGS, partial(spx.files.write_readings, readings=readings)),
        **dict.fromkeys(("result.svg", "result.pdf"), partial(spx.plots.save, _small_figure())),
        "one.tiff": partial(spx.files.write_result, result=replace(result, image=np.eye(40))),
        "patterns.h5": spx.speckle(16, 40, grey=True).save,
        "model.h5": spx.load(Path(__file__).parent / "stored" / "model.h5").save,
        "scan.thz": partial(spx.pulses.write_dotthz, pulses=spx.pulses.simulate(None, masks)),
        "spectrum.csv": spx.pulses.transmission(point).save,
        "frames": partial(spx.lab.export, patterns[:2], device="64x48"),
        "plates": partial(spx.lab.export_plates, masks[:1], pitch="1mm"),
        **dict.fromkeys(STACKS, stack),
    }


def _small_figure():
    from matplotlib.figure import Figure

    figure = Figure()
    figure.figimage(np.eye(4))
    return figure


def contents(path):
    files = path.rglob("[!.]*") if path.is_dir() else [path]
    return {file: file.read_bytes() for file in files if file.is_file()}


def write_within(size, write, path):
    """The message with which a write fails, if files may not grow past `size`."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        write(path, overwrite=True)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    return "written"


def try_writer(path, write, shares=(0.05, 0.5, 0.95)):
    write(path)
    earlier, facts = contents(path), {"messages": [], "whole": []}
    size = max(map(len, earlier.values()))
    for share in shares:
        facts["messages"].append(write_within(int(share * size), write, path))
        facts["whole"].append(contents(path) == earlier)
        shutil.rmtree(f"{path}.unfinished", ignore_errors=True)
    facts["litter"] = [str(each) for each in path.parent.rglob(".*")]
    if not (child := os.fork()):
        with suppress(BaseException):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            write_within(size // 2, write, path)
        os._exit(0)
    facts["killed"] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ
    facts["whole"].append(contents(path) == earlier)
    facts["again"] = write_within(2**30, write, path)
    return facts


@cache
def outcomes(*names):
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-B", __file__, *names]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", RESULTS + READINGS + OTHERS + STACKS)
def test_a_full_disk_or_a_kill_leaves_the_earlier_file_whole(name):
    facts = outcomes(*RESULTS, *READINGS, *OTHERS, *STACKS)[name]
    for message in facts["messages"]:
        assert message.startswith("InputError: Could not write")
        assert name in message
    assert all(facts["whole"])
    assert not facts["litter"]
    assert facts["killed"] or name == "result.mp4"  # there it is the encoder that is killed
    assert facts["again"] == "written"


if __name__ == "__main__":
    known = writers()
    print(json.dumps({n: try_writer(Path(f"{n}.d", n), known[n]) for n in sys.argv[1:]}))
