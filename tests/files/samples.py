"""A small, sound file of each format with its reader, and ways to damage it."""

import gzip
import json
import shutil
import wave
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import tifffile
from nptdms import ChannelObject, TdmsWriter
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

import singlepixel as spx
from singlepixel import files, pulses

STORED = Path(__file__).parents[1] / "stored"
PATTERNS, MASKS = spx.hadamard(4), spx.scan_masks((4, 3), 2, ones=1)
ODD_VALUES = [
    *(0, -1, 2**62, 1.5, np.nan, 1j, "", "text", np.bytes_(b"\xff"), h5py.Empty("f")),
    *([], [3], [1, 2**40], [[1.0, 2.0], [3.0, 4.0]], ["a", "b"], np.zeros(2, "f4,i4")),
]
ODD_SHAPES = [(), (0,), (1,), (3, 0), (2, 2), (16, 1, 3), (2**40,), (2, 2**36), (2**36, 2)]
ODD_TYPES = ["f8", "f2", "c16", "i1", "u8", "?", "S3", "f4,i4"]
WORDS = [b"nan", b"1e999", b"-", b",", b";", b'"', b"\n", b"(", b"9" * 25, b"1+2j", b"\xb5", b"0"]


def write_samples(folder):
    """For each file that is written into `folder`, a function that reads it."""
    random = np.random.default_rng(0)
    values, stack = random.random(32).round(4), random.integers(0, 255, (3, 4, 4), np.uint8)
    trace = random.integers(-999, 999, (100, 2), np.int16)
    readers = {}

    def new(name, read):
        (folder / name).parent.mkdir(exist_ok=True)
        readers[folder / name] = read
        return folder / name

    for stored in sorted(STORED.glob("*.h5")):
        shutil.copy(stored, new(f"stored-{stored.name}", _use_stored))
    PATTERNS.save(folder / "p.h5")
    run = partial(files.read_run, patterns=folder / "p.h5")
    for suffix in ("npy", "csv"):
        files.write_readings(new(f"run.{suffix}", run), values)
    for suffix in ("npz", "mat", "h5"):
        beside = {"noise_std": 0.1, "reference": values + 1, "frequencies": [1]}
        files.write_readings(new(f"run.{suffix}", run), values, **beside)
    rows = [f"{m};{x};{m + x},5;{40 * x + 3 * m + m * x}" for m in range(2) for x in range(3)]
    table = "\n".join(["Title", "Mask;Position;R (mV);Theta (deg)", *rows])
    new("lock-in.txt", partial(files.read_readings, patterns=MASKS)).write_text(table)
    nested = {"s": {"a": csc_array(stack[0] * 1.0), "b": np.array([1, "x"], object)}}
    savemat(new("struct.mat", files.read_scene), nested)
    with h5py.File(new("sparse.mat", files.read_scene), "w") as file:
        file.update({"a/data": [1.0, 2.0], "a/ir": [1, 0], "a/jc": [0, 1, 2]})
        file["a"].attrs.update(MATLAB_class="double", MATLAB_sparse=2)
    np.save(new("frames.npy", files.read_patterns), stack)
    for page in stack:
        tifffile.imwrite(new("pages.tif", files.read_patterns), page, append=True, metadata=None)
    first, *others = map(Image.fromarray, stack)
    first.save(new("pages.gif", files.read_patterns), save_all=True, append_images=others)
    for suffix in ("png", "bmp", "jpg", "pgm"):
        first.save(new(f"scene.{suffix}", partial(files.read_scene, shape=8, resize=True)))
    idx = b"\0\0\x08\x03" + np.array(stack.shape, ">u4").tobytes() + stack.tobytes()
    new("digits.idx", files.read_training_images).write_bytes(idx)
    new("digits.gz", files.read_training_images).write_bytes(gzip.compress(idx, mtime=0))

    channels = partial(files.read_trace, trigger=1)
    np.save(new("trace.npy", channels), trace)
    np.savetxt(new("trace.csv", channels), trace, "%d", ",", header="CH1,CH2")
    with wave.open(str(new("trace.wav", channels)), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(trace.tobytes())
    with TdmsWriter(new("trace.tdms", channels)) as file:
        file.write_segment([ChannelObject("g", f"c{n}", trace[:, n]) for n in range(2)])

    spectra = np.c_[values, values]
    np.savez(new("spas/a_spectraldata.npz", files.read_acquisition), spectral_data=spectra)
    settings = {"patterns": str(list(range(32))), "wavelengths": "[1, 2]", "pattern_dimension_x": 4}
    settings |= {"class_description": "Acquisition parameters"}
    new("spas/a_metadata.json", files.read_acquisition).write_text(json.dumps([settings]))
    labels = [f"H{sign}({j},{k})" for j in range(4) for k in range(4) for sign in ("pos", "neg")]
    for name, array in {
        "spectra": spectra,
        "wavelengths": [1, 2],
        "patterns_order": labels,
    }.items():
        np.save(new(f"one-pix/{name}_1.npy", files.read_acquisition), array)

    scan, to_readings = pulses.simulate(None, MASKS), partial(pulses.to_readings, patterns=MASKS)
    pulses.write_dotthz(new("scan.thz", to_readings), scan)
    times, pulse = scan.times, scan.reference.values.load()
    with h5py.File(new("pulses.h5", to_readings), "w") as file:
        file.update(time=times, field=scan.values.load(), reference=pulse)
    with h5py.File(new("point.thz", pulses.transmission), "w") as file:
        file.update({"a/ds1": np.c_[times, pulse / 2], "a/ds2": np.c_[times, pulse]})
        file["a"].attrs.update(dsDescription="Sample,Reference", mdDescription="mask", md1=1)
    table, header = np.c_[times, pulse / 2, pulse], "Time (ps),Sample,Reference"
    np.savetxt(new("point.csv", pulses.transmission), table, "%.4g", ",", header=header)
    return readers


def _use_stored(path):
    loaded = spx.load(path)
    repr(loaded)
    if isinstance(loaded, spx.Result):
        with files.open_images(path) as result:
            spx.plots.grey_levels(np.asarray(result.image))
        return
    patterns = getattr(loaded, "patterns", loaded)
    if patterns.operator.pixels < 1000:
        assert patterns.forward(np.ones(patterns.shape)).shape == patterns.readings_shape


def damage_bytes(path, random):
    """Cut the file short, or change, add or drop some bytes."""
    data = bytearray(path.read_bytes())
    # HDF5 files are mostly padding, and other formats are described at their start.
    places = np.flatnonzero(data[: random.choice([200, len(data)])])
    for at in random.choice(places, random.integers(1, 4)):
        word = WORDS[random.integers(len(WORDS))]
        changes = [(1, random.bytes(1)), (4, b"\xff\xff\xff\x7f"), (len(word), word), (0, word)]
        changes += [(random.integers(20), b""), (len(data), b"")]
        length, new = changes[random.choice(6, p=[0.4, 0.15, 0.15, 0.1, 0.1, 0.1])]
        data[at : at + length] = new
    path.write_bytes(data)
    return "bytes"


def damage_structure(path, random):
    """Keep an HDF5 or NumPy file valid, but give one part another kind, shape or type."""

    def pick(choices):
        return choices[random.integers(len(choices))]

    shape, dtype = pick(ODD_SHAPES), np.dtype(pick(ODD_TYPES))
    if path.suffix in (".npy", ".npz"):
        arrays = dict(np.load(path)) if path.suffix == ".npz" else {"": np.load(path)}
        name = pick(list(arrays))
        shape = arrays[name].shape if max(shape, default=0) > 99 else shape
        arrays[name] = np.ones(shape, dtype)
        np.savez(path, **arrays) if name else np.save(path, arrays[name])
        return f"{name} as {shape} {dtype}"
    if not h5py.is_hdf5(path):
        return damage_bytes(path, random)
    with h5py.File(path, "r+") as file:
        nodes = ["/"]
        file.visit(nodes.append)
        parts = [(node, key) for node in nodes for key in (None, *file[node].attrs)]
        (name, key), value = pick(parts[1:]), pick(ODD_VALUES)
        if key:
            file[name].attrs[key] = value
            return f"{name} with {key} = {value!r}"
        shape = pick([shape, shape, getattr(file[name], "shape", ())])
        attributes = dict(file.pop(name).attrs)
        way = pick(["array", "array", "array", "value", "group", "link", "gone"])
        if way == "array":
            file.create_dataset(name, shape, dtype, chunks=(all(shape) and bool(shape)) or None)
            file[name].attrs.update(attributes)
        elif way == "group":
            file.create_group(name)
        elif way != "gone":
            file[name] = value if way == "value" else h5py.SoftLink(pick(["/", "/nowhere"]))
        return f"{name} as {way}: {shape} {dtype} or {value!r}"
