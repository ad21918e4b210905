import shutil

import numpy as np
import pytest
import scipy.linalg

import singlepixel as spx
from singlepixel.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        assert stopped.value.code == 0, capsys.readouterr().err

    return run


@pytest.mark.parametrize("family", ["fourier --size 9x14 --steps 3 --sign -1", "cyclic --size 11"])
def test_a_family_goes_from_patterns_to_a_picture(run, family):
    run(f"patterns {family} -o p.h5")
    run("simulate slits -p p.h5 -o y.csv")
    run("reconstruct y.csv -p p.h5 --method inverse -o x.npy")
    image = np.load("x.npy")
    np.testing.assert_allclose(image, spx.scenes.slits(image.shape), atol=1e-6)


@pytest.mark.parametrize("delimiter", ["\n", ","])
def test_an_order_from_matlab(run, tmp_path, delimiter):
    order = np.random.default_rng(0).permutation(32)
    (tmp_path / "order.csv").write_text(delimiter.join(map(str, order + 1)))
    run(
        "patterns hadamard --size 4x8 --order order.csv --one-based --column-major "
        "--coding signed -o p.h5"
    )
    expected = [row.reshape((4, 8), order="F") for row in scipy.linalg.hadamard(32)[order]]
    np.testing.assert_array_equal(spx.load("p.h5").frames(), expected)


def test_own_frequencies_and_own_stepped_frames(run):
    np.savetxt("f.txt", [[0, 0], [1, -2], [2, 1]], "%d")
    run("patterns fourier --size 8 --frequencies f.txt --dither -o p.h5")
    expected = spx.fourier(8, frequencies=[[0, 0], [1, -2], [2, 1]], dither=True)
    np.testing.assert_array_equal(spx.load("p.h5").frames(), expected.frames())
    run("export p.h5 --dmd 16x16 -o frames")
    np.save("own.npy", spx.hadamard(4, 7, coding="signed").frames())
    run("patterns import own.npy --coding steps-4 -o q.h5")
    np.testing.assert_allclose(
        spx.load("q.h5").frames(), spx.hadamard(4, 7, coding="steps-4").frames()
    )


def test_a_measured_complex_field(run, data):
    folder = data / "complex_field"
    shutil.copy(folder / "data_exp_Dog_1024.csv", "y.csv")
    run("patterns hadamard --size 32 --order natural --coding steps-3 -o p.h5")
    run("reconstruct y.csv -p p.h5 -o field.png -o field.npy")
    i0, i1, i2 = np.loadtxt("y.csv", delimiter=",", skiprows=1)[:, 1:].T
    inverse = scipy.linalg.hadamard(1024) @ ((2 * i0 - i1 - i2) / 3 + 1j * (i2 - i1) / 3**0.5)
    amplitude, phase = (np.loadtxt(folder / n) for n in ("dog_amplitude.csv", "boat_phase.csv"))
    shown = amplitude * np.exp(1j * phase)

    def overlap(field):
        return abs(np.vdot(field, shown)) / np.linalg.norm(field) / np.linalg.norm(shown)

    assert overlap(np.load("field.npy").ravel()) >= overlap(inverse) > 0.55
