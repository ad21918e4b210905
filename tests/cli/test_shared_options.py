import numpy as np
import pytest
from PIL import Image

import singlepixel as spx


def test_dark_flat_and_field_of_view_are_read_as_reconstruct_reads_them(run):
    patterns = spx.hadamard(8)
    patterns.save("p.h5")
    beam = np.pad(np.linspace(1, 2, 36).reshape(6, 6), 1)
    scenes = np.random.default_rng(0).random((3, 8, 8))
    stray = np.linspace(5, 9, patterns.frame_count)
    spx.files.write_readings("y.npy", spx.simulate(scenes * beam, patterns) + stray)
    spx.files.write_readings("flat.h5", spx.simulate(beam, patterns) + stray, noise_std=0 * stray)
    spx.files.write_readings("dark.csv", stray)
    Image.fromarray(beam > 0).save("view.png")
    options = "--dark dark.csv --flat flat.h5 --field-of-view view.png --method inverse"
    run(f"stack y.npy -p p.h5 --workers 1 {options} -o cube.npy")
    np.testing.assert_allclose(np.load("cube.npy"), scenes * (beam > 0), atol=0.01)


def test_a_thickness_needs_its_unit(run):
    spx.scan_masks(8, 6).save("p.h5")
    assert "unit" in run("simulate-pulses -p p.h5 --thickness 200 -o scan.thz", status=2)


@pytest.mark.parametrize("command", ["reconstruct", "stack"])
def test_a_flat_of_other_frequencies_is_refused(run, command):
    masks = spx.scan_masks(8, 6)
    masks.save("m.h5")
    readings = spx.simulate(np.ones((1, 8, 8), complex), masks)
    for name, frequency in (("y.h5", 1.0), ("flat.h5", 0.5)):
        spx.files.write_readings(name, readings, frequencies=[frequency])
    assert "frequencies [1.0]" in run(f"{command} y.h5 -p m.h5 --flat flat.h5 -o x.h5", status=2)
