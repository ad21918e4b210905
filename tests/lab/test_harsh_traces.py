"""Traces with many faults at once and no trigger: each is cut right, doubted or refused."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import singlepixel as spx
from singlepixel.lab import Bench, segment

pytestmark = pytest.mark.filterwarnings("ignore::singlepixel.lab.TraceWarning")


def harsh_trace(seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def speckle():
        return spx.speckle(16, pick(128, 256, 600), seed=seed)

    patterns = pick(
        lambda: spx.hadamard(16, order=pick("natural", "walsh", "zigzag")),
        lambda: spx.hadamard(16, coding="plain"),
        speckle,
        speckle,
        lambda: spx.hadamard(16, pick(20, 32, 64)),
        lambda: spx.speckle(16, pick(40, 64), seed=seed),
        lambda: spx.fourier(16),
    )()
    scene = pick(
        lambda: gaussian_filter(random.random((16, 16)), 2) + 0.2 * random.random((16, 16)),
        lambda: spx.scenes.named("chart", (16, 16)),
        lambda: spx.scenes.points(16, pick(2, 3, 5), seed=seed),
    )()
    clean = spx.simulate(scene, patterns)
    bench = Bench(
        noise_std=np.abs(np.diff(clean)).mean() * pick(0.003, 0.03, 0.1),
        samples_per_frame=random.uniform(6, 50),
        gap=pick(0, 0, 0.3, 0.5),
        idle=pick(5, 25, 100, 600),
        repeats=pick(1, 1, 1, 3),
        time_constant=pick(0, 0, 0.1, 0.25),
        clock_drift=pick(0, 0.002, -0.01),
        ac_coupling=pick(None, None, None, 300),
        offset=pick(0, clean.mean()),
        source_drift=pick(0, 0.1),
    )
    trace = bench.trace(scene, patterns, seed=seed)
    hum = pick(0, 0, 0.01, 0.03, 0.1) * clean.mean()
    period = bench.samples_per_frame * np.exp(random.uniform(np.log(0.4), np.log(30)))
    turns = np.arange(len(trace.signal)) / period
    trace.signal[:] += hum * np.sin(2 * np.pi * turns + random.uniform(0, 6))
    if bench.idle >= 25:
        stray = slice(int(0.1 * trace.starts[0]), int(0.7 * trace.starts[0]))
        trace.signal[stray] += pick(0, 0, 0, 0.5, 1.5) * clean.mean()
    return bench, patterns, trace


def outcome(seed):
    bench, patterns, trace = harsh_trace(seed)
    try:
        cut = segment(trace.signal, patterns)
    except spx.InputError:
        return "refused"
    edges = np.append(trace.starts, 2 * trace.starts[-1] - trace.starts[-2])
    lag = 0.7 * bench.time_constant * bench.samples_per_frame
    frames = np.searchsorted(edges + lag, cut.windows.mean(axis=-1)) - 1
    in_step = frames % patterns.frame_count == np.arange(patterns.frame_count)
    is_right = (in_step & (frames >= 0) & (frames < len(trace.starts))).all()
    return ("right" if is_right else "wrong") + ", doubted" * bool(cut.doubts)


RIGHT = {
    "a drifting clock": [538, 1039, 1647, 3535, 3644],
    "edges that show only in wide means": [2215, 3065],
    "stray light as long as a run": [1107, 1401, 4153],
    "speckle over points, with dim frames at the start": [1961],
    "gaps, in a short part of a noisy trace": [82, 276, 715],
    "a loop after stray light": [1457, 1952],
}
NEVER_SILENT = {
    "hum near the frame rate, or near half of it": [742, 1921, 3537, 4223, 4854, 10332],
    "stray light, cut to the rhythm of hum": [2336, 3798, 4902],
    "a half or a third of the period": [1994, 2651],
    "a start among dark frames": [1254, 4123, 4485, 11523],
}


@pytest.mark.parametrize("case", RIGHT)
def test_hard_traces_are_cut_right(case):
    assert {seed: outcome(seed) for seed in RIGHT[case]} == dict.fromkeys(RIGHT[case], "right")


@pytest.mark.parametrize("case", NEVER_SILENT)
def test_harder_traces_are_not_silently_wrong(case):
    assert [seed for seed in NEVER_SILENT[case] if outcome(seed) == "wrong"] == []


@pytest.mark.parametrize("seed", [589, 2168, 4773])
def test_speckle_that_ends_on_a_dark_frame_is_not_one_frame_off(seed):
    assert outcome(seed) == "right, doubted"  # a dark frame cannot be told from a lost one


def test_most_harsh_traces_are_right_and_none_is_silently_wrong():
    outcomes = [outcome(seed) for seed in range(300)]
    assert "wrong" not in outcomes
    assert outcomes.count("right") > 190
