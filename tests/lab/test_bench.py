import numpy as np
import pytest

import singlepixel as spx
from singlepixel.lab import Bench

PATTERNS = spx.hadamard((16, 16))
SCENE = np.random.default_rng(0).random((16, 16))
CLEAN = (PATTERNS.frames() * SCENE).sum(axis=(1, 2))


def test_a_faultless_trace_holds_each_reading_for_a_frame():
    trace = Bench(samples_per_frame=4, idle=2, gap=0.25).trace(SCENE, PATTERNS)
    expected = np.r_[np.zeros(8), np.kron(CLEAN, [1, 1, 1, 0]), np.zeros(8)]
    np.testing.assert_allclose(trace.signal, expected, atol=1e-9)
    assert (np.flatnonzero(np.diff(trace.trigger) > 0) + 1 == trace.starts).all()


def test_faults_of_readings():
    bench = Bench(source_drift=0.3, offset=5, step=0.5, saturation=100, dropped=0.05)
    run = bench.readings(SCENE, PATTERNS, seed=0)
    assert run.gain[[0, -1]] == pytest.approx([1, 0.7])
    assert 10 < run.dropped.sum() < 45
    assert (run.readings[run.dropped] == 5).all()
    assert (run.readings[run.saturated] == 100).all() and run.saturated.any()
    fine = ~run.dropped & ~run.saturated
    assert np.abs(run.readings - 5 - CLEAN * run.gain)[fine].max() <= 0.25


def test_noise_is_that_of_a_whole_frame():
    trace = Bench(noise_std=2, idle=0).trace(SCENE, PATTERNS, seed=0)
    assert np.std(trace.signal.reshape(-1, 20).mean(axis=1) - CLEAN) == pytest.approx(2, rel=0.1)


def test_the_detector_follows_its_time_constants():
    slow = Bench(time_constant=0.25, idle=0).trace(SCENE, PATTERNS).signal
    assert slow[4] == pytest.approx(CLEAN[0] * (1 - 1 / np.e))
    coupled = Bench(ac_coupling=0.5, idle=0).trace(SCENE, PATTERNS).signal
    assert coupled[9] == pytest.approx(CLEAN[0] / np.e)


def test_a_percentage_is_refused():
    with pytest.raises(spx.InputError, match=r"0\.05"):
        Bench(source_drift=30)
