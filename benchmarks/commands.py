"""Every command as a whole process, against importing NumPy and SciPy; and a busy machine."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import singlepixel as spx
from benchmarks import cases
from benchmarks.timing import ms, process, show, side_by_side

BASELINE = ["-c", "import numpy, scipy.linalg"]
COMMANDS = """
--help
patterns hadamard --size 64 -o p.h5
patterns hadamard --size 1024 --count 100000 -o large.h5
patterns speckle --size 64 --count 1024 -o speckle.h5
design --scan --size 128 --count 38 -o masks.h5
design --size 32 --count 100 -o designed.h5
train tiles.npy --count 50 --steps 200 -o model.h5
export p.h5 --dmd dlp6500 -o frames
plates masks.h5 --pitch 0.5mm -o plates
simulate chart -p p.h5 --snr 50 -o y.npy
simulate chart -p large.h5 --snr 80 -o large.npy
simulate-pulses -p masks.h5 --snr 70 -o scan.thz
pulses scan.thz -p masks.h5 -f 1 -o scan.h5
bench chart -p p.h5 --trace --noise-std 1 -o trace.npy
segment trace.npy -p p.h5 --column 0 --trigger 1 -o cut.h5
diagnose y.npy --size 64 -o diagnosis
reconstruct y.npy -p p.h5 -o image.h5
reconstruct large.npy -p large.h5 -o large.png
reconstruct scan.h5 -p masks.h5 -o cube.h5
stack many.npy -p p.h5 --method tv -o stack.h5
figure cube.h5 --pitch 0.5mm -o figure.pdf
figure stack.h5 -o movie.mp4
info image.h5
demo -o demo
"""


def command(label, words, folder, rounds=2, **variables):
    words = ["-m", "singlepixel", *words] + ["--overwrite"] * ("-o" in words)
    times = [
        (process(words, folder, **variables), process(BASELINE, folder)[0]) for _ in range(rounds)
    ]
    (seconds, peak), baseline = min(own for own, _ in times), min(own for _, own in times)
    show(label[:45], ms(seconds), f"{seconds / baseline:.1f}×", f"{peak:.0f} MB")


def commands(data):
    show("whole processes", "time", "over imports", "peak memory")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(
            folder / "tiles.npy",
            cases.photos(512).reshape(5, 32, 16, 32, 16).swapaxes(2, 3).reshape(-1, 16, 16),
        )
        np.save(
            folder / "many.npy",
            spx.simulate(cases.photos(64)[np.arange(200) % 5], spx.hadamard(64), snr_db=50),
        )
        for line in COMMANDS.strip().splitlines():
            command(line, line.split(), folder)
        if data:
            chart = Path(data).resolve() / "hadamard_dmd" / cases.MEASURED_FILES["chart"]
            words = ["reconstruct", str(chart), "-p", "p.h5", "-o", "chart.png"]
            command("reconstruct, the measured chart", words, folder, rounds=7)
            command("the same, compiling", words, folder, 1, NUMBA_CACHE_DIR=str(folder / "cache"))


def busy():
    photo, large = cases.photo(256, 0.25), spx.speckle(64, 1024)
    scan = spx.scan_masks(128, 38)
    field = spx.simulate(spx.scenes.thz_shapes(128, 2), scan, snr_db=40, seed=0)
    dense, one = spx.simulate(cases.photos(64), large, snr_db=60, seed=0), photo.readings[0]
    jobs = {
        "auto, Hadamard 256²": lambda: spx.reconstruct(one, photo.patterns),
        "tv, five of those": lambda: photo.solve("tv"),
        "auto, scan 128²": lambda: spx.reconstruct(field, scan),
        "bsbl, scan 128²": lambda: spx.reconstruct(field, scan, "bsbl"),
        "auto, speckle 64²": lambda: spx.reconstruct(dense[0], large),
        "tv, five of those ": lambda: spx.reconstruct(dense, large, "tv"),
        "design, 100 patterns at 32²": lambda: spx.design_patterns(32, 100),
        "design, 38 masks": lambda: spx.design_scan_masks(128, 38),
    }
    show("with another process busy on one core", "alone", "slower by")
    for label, job in jobs.items():
        (alone,) = side_by_side(job, rounds=2)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as other:
            try:
                (shared,) = side_by_side(job, rounds=2)
            finally:
                other.kill()
        show(label, ms(alone), f"{shared / alone:.2f}×")


def run(data):
    commands(data)
    busy()
