from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from singlepixel import Result, files

CUBE = np.arange(1, 37).reshape(3, 3, 4) * np.exp(1j * np.arange(4))


def test_a_stored_cube_gives_figures_and_movies(run):
    details = {"frequencies": [0.5, 1, 1.5], "inverse": CUBE}
    files.write_result("r.h5", Result(CUBE, abs(CUBE), 0.1, "bsbl", True, details))
    run(
        "figure r.h5 -o f.svg -o m.gif --pitch 0.5x0.25mm --at 1 --at 1.4 --limits -1 40 --unwrap "
        "--deviation --inverse --fps 5 --no-scale-bar"
    )
    drawn = Path("f.svg").read_text(encoding="utf-8")
    for text in ("1 THz", "1.5 THz", "bsbl", "plain inverse", "standard deviation", "x (mm)"):
        assert f">{text}<" in drawn
    assert "0.5 THz" not in drawn
    with Image.open("m.gif") as movie:
        assert (movie.n_frames, movie.info["duration"]) == (2, 200)


def test_any_array_will_do_and_mistakes_are_named(run):
    np.savez("a.npz", image=CUBE.real, std=abs(CUBE))
    run("figure a.npz -o s.tiff --slices ::2 --flip up-down")
    np.testing.assert_allclose(tifffile.imread("s.tiff"), CUBE.real[::2, ::-1], rtol=1e-6)
    assert "--overwrite" in run("figure a.npz -o s.tiff", status=2)
    assert "reconstruct --inverse" in run("figure a.npz -o f.pdf --inverse", status=2)
    assert ".mp4" in run("figure a.npz -o f.pdf --fps 5", status=2)
    assert "slices like" in run("figure a.npz -o f.pdf --slices 1-2", status=2)
    assert "slices among" in run("figure a.npz -o f.pdf --slices ::0", status=2)
    assert not Path("f.pdf").exists()
