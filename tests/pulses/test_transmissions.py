import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.pulses import Pulses, Window, transmission


@pytest.mark.parametrize(("window", "tolerance"), [(Window(taper=0), 1e-7), (None, 0.005)])
def test_pvdf_gives_the_ratio_of_ffts(data, window, tolerance):
    path = data / "dotthz" / "PVDF_520um.thz"
    found = transmission(path, window=window)
    assert found.names == ("1:PVDF_T01", "2:PVDF_T02")
    assert found.frequencies[0] < 0.1
    assert 3 < found.frequencies[-1] < 4
    band = (found.frequencies > 0.15) & (found.frequencies < 2)
    with h5py.File(path) as file:
        for name, values, phase in zip(found.names, found.values, found.phase, strict=True):
            (times, sample), (_, reference) = (file[name][key][()].T for key in ("ds1", "ds2"))
            bins = np.round(found.frequencies * len(times) * (times[1] - times[0])).astype(int)
            ratio = (np.fft.rfft(sample) / np.fft.rfft(reference))[bins]
            np.testing.assert_allclose(values[band], ratio.conj()[band], atol=tolerance)
            index = 1 + phase * 299792458 / (2e12 * np.pi * found.frequencies * 520e-6)
            assert (abs(index[band] - 1.57) < 0.1).all()


def test_an_image_whose_time_axis_does_not_match_is_refused(data):
    with pytest.raises(spx.InputError, match=r"4001 samples, while .*\(10×10×100\) have 100"):
        transmission(data / "dotthz" / "test_image.thz")


@given(st.floats(0, 60), st.sampled_from([None, [1.3], [0.4, 1.1]]))
def test_no_turn_of_the_phase_is_lost(delay, frequencies):
    times = np.arange(-5, 10, 0.05)
    field = times * np.exp(-((times / 0.3) ** 2))
    noise = np.random.default_rng(0).normal(0, 1e-4, (2, len(times)))
    reference = Pulses.from_arrays(times, field + noise[0])
    sample = Pulses.from_arrays(times + delay, field / 2 + noise[1], reference=reference)
    found = transmission(sample, frequencies=frequencies)
    np.testing.assert_allclose(found.phase[0], 2 * np.pi * found.frequencies * delay, atol=1)
