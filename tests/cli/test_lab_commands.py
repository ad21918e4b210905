import numpy as np
from scipy.linalg import hadamard

import singlepixel as spx
from tests.files.test_spectra import BANDS, CUBE, write_spas


def test_from_the_simulated_bench_to_a_picture(run, tmp_path):
    run("patterns hadamard --size 16 -o p.h5")
    run("bench letters -p p.h5 --trace --lost-triggers 0.02 --noise-std 0.01 --seed 1 -o t.csv")
    printed = run("segment t.csv -p p.h5 --trigger 1 -o y.h5 --plot t.png")
    assert "lost pulses restored" in printed and (tmp_path / "t.png").exists()
    assert np.median(spx.files.read_noise("y.h5", spx.load("p.h5"))) < 0.02
    run("reconstruct y.h5 -p p.h5 --method inverse -o a.npy")
    np.testing.assert_allclose(np.load("a.npy"), spx.scenes.named("letters", (16, 16)), atol=0.05)
    assert "--overwrite" in run("segment t.csv -p p.h5 --trigger 1 -o y.h5", status=2)


def test_export(run, tmp_path):
    run("patterns hadamard --size 4 -o p.h5")
    assert "270×270" in run("export p.h5 --dmd DLP6500 -o frames")
    assert len(list(tmp_path.glob("frames/batch_0/*.bmp"))) == 32


def test_the_measured_trace_in_three_commands(run, data):
    run("patterns hadamard --size 32 --order walsh --column-major -o p.h5")
    (path,) = (data / "light_sensor_trace").glob("*.csv")
    assert "warning" not in run("segment -p p.h5 --column 0 -o y.npy", path)
    run("reconstruct y.npy -p p.h5 --method inverse -o a.png")
    assert "do not fit" not in run("reconstruct y.npy -p p.h5 -o b.png")


def test_the_measured_chart_in_two_commands(run, data):
    run("patterns hadamard --size 64 --order zigzag --coding pairs -o p.h5")
    printed = run("reconstruct -p p.h5 -o a.png -o a.npy", data / "hadamard_dmd/usaf1_271125.txt")
    assert "8 readings left out" in printed and "drift" in printed and "do not fit" not in printed
    chart = np.load("a.npy")
    assert chart[38:49, 7:17].mean() > 10 * chart[20:32, 2:28].mean()  # the chart's solid square


def test_measured_patterns_and_readings_from_one_file(run, data):
    path = data / "explicit_patterns/Car_boat_roi_1_data.mat"
    run("patterns import --size 32 -o p.h5", path)
    assert "do not fit" not in run("reconstruct -p p.h5 -o a.png -o a.npy", path)
    readings, frames = (spx.files.read_array(path, key=key) for key in ("data", "vecs"))
    assert np.corrcoef(np.load("a.npy").ravel(), readings.ravel() @ frames)[0, 1] > 0.9


def test_measured_photon_counts_in_two_commands(run, data):
    (path,) = (data / "photon_counts").glob("*.npy")
    run("patterns hadamard --size 32 --order natural -o p.h5")
    printed = run("reconstruct -p p.h5 --noise poisson -o a.png -o a.npy", path)
    assert not any(word in printed for word in ("left out", "drift", "do not fit"))
    plain = np.load(path) @ [1, -1] @ hadamard(1024)
    assert np.corrcoef(np.load("a.npy").ravel(), plain)[0, 1] > 0.9


def test_an_acquisition_needs_no_patterns_file(run, tmp_path):
    write_spas(tmp_path, range(64))
    run("reconstruct cat_spectraldata.npz --method inverse -o cube.h5")
    cube = spx.load("cube.h5")
    np.testing.assert_allclose(cube.image, CUBE, atol=1e-9)
    assert cube.details["wavelengths"].tolist() == BANDS
    np.save("y.npy", np.ones(8))
    assert "--patterns" in run("reconstruct y.npy -o a.png", status=2)


def test_a_reference_column(run):
    run("patterns hadamard --size 16 --coding signed -o p.h5")
    scene, source = spx.scenes.letters(16), np.linspace(2, 1, 256)
    table = np.c_[spx.simulate(scene, spx.load("p.h5")) * source / 2, source]
    np.savetxt("y.csv", table, delimiter=",", header="signal,laser", comments="")
    assert "50.0%" in run("reconstruct y.csv -p p.h5 --reference laser --method inverse -o a.npy")
    np.testing.assert_allclose(np.load("a.npy"), scene, atol=1e-6)


def test_a_model_from_training_to_a_picture(run):
    np.save("set.npy", [spx.scenes.points(8, 2, seed=seed) for seed in range(60)])
    run("train set.npy --count 30 --steps 20 -o model.h5")
    np.save("y.npy", spx.simulate(np.load("set.npy")[0], spx.load("model.h5").patterns))
    assert "learned" in run(
        "reconstruct y.npy -p model.h5 --method learned --model model.h5 -o a.npy"
    )
    assert np.load("a.npy").shape == (8, 8)
