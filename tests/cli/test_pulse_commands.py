import numpy as np
import pytest

import singlepixel as spx


@pytest.fixture
def masks(tmp_path):
    """As many masks as columns, so that the shape alone cannot tell them apart."""
    rows = np.tril(np.ones((12, 12)))
    spx.Patterns.from_scan_masks(rows, columns=12).save(tmp_path / "p.h5")


def test_a_slab_gives_its_phase(run, masks):
    run("simulate-pulses -p p.h5 --index 1.54 --thickness 1mm --snr 80 --seed 0 -o scan.thz")
    assert "Scan" in run("info scan.thz")
    assert "singlepixel pulses scan.thz" in run("reconstruct scan.thz -p p.h5 -o a.h5", status=2)
    frequencies = np.array([0.2, 0.4, 0.6, 0.8, 1.0])
    run("pulses scan.thz -p p.h5 -o r.h5", *(f"--frequency={each}" for each in frequencies))
    np.testing.assert_array_equal(spx.files.read_run("r.h5", "p.h5").frequencies, frequencies)
    run("reconstruct r.h5 -p p.h5 -o cube.h5")
    cube = spx.load("cube.h5").image
    slab = cube[:, 4:8, 4:8].mean(axis=(1, 2))
    # The first phase is below π and so is each step, while the last is nearly two turns.
    expected = 0.54 * 2e12 * np.pi * frequencies * 1e-3 / 299792458
    np.testing.assert_allclose(np.unwrap(np.angle(slab)), expected, rtol=0.02)
    np.testing.assert_allclose(abs(slab), 4 * 1.54 / 2.54**2, rtol=0.02)
    np.testing.assert_allclose(cube[:, :2].mean(axis=(1, 2)), 1, atol=0.02)


def test_a_sample_and_its_empty_scan_share_their_faults(run, masks):
    faults = spx.ScanFaults(gain=0.1, phase=10, back_and_forth=True)
    run(
        "simulate-pulses -p p.h5 --empty --gain-error .1 --phase-error 10 --back-and-forth -o e.thz"
    )
    run("pulses e.thz -p p.h5 -f 0.8 -o e.mat")
    expected = spx.simulate(np.ones((1, 12, 12)), spx.load("p.h5"), faults=faults)
    np.testing.assert_allclose(spx.files.read_run("e.mat", "p.h5").readings, expected, rtol=0.005)


def test_point_measurements_give_a_table(run, data):
    path = data / "dotthz" / "PVDF_520um.thz"
    assert "Ref 5000×2" in run("info", path)
    run("pulses -o t.csv", path)
    found, table = spx.pulses.transmission(path), spx.files.read_array("t.csv")
    expected = [found.frequencies, abs(found.values[0]), found.phase[0]]
    np.testing.assert_array_equal(table.T[:3], expected)
    assert "exists already" in run("pulses -o t.csv", path, status=2)
    assert "4001 samples" in run("info", data / "dotthz" / "test_image.thz")
