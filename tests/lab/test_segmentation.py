import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import singlepixel as spx
from benchmarks.lab import trace_correlation
from singlepixel.lab import Bench, TraceWarning, plot_segments, segment

pytestmark = pytest.mark.filterwarnings("error::singlepixel.lab.TraceWarning")

PAIRS = spx.hadamard((16, 32))
RNG = np.random.default_rng(0)
SCENE = gaussian_filter(RNG.random((16, 32)), 2) + 0.2 * RNG.random((16, 32))
NOISE = 0.05


def record(patterns=PAIRS, seed=0, **faults):
    bench = Bench(**{"noise_std": NOISE, "samples_per_frame": 17.37} | faults)
    return bench.trace(SCENE, patterns, seed=seed)


def error(cut, trace):
    return np.sqrt(np.mean((cut.readings - trace.clean) ** 2))


def pair_error(cut, trace):
    return np.std(np.diff((cut.readings - trace.clean).reshape(-1, 2))) / 2**0.5


@given(
    period=st.floats(8, 90),
    gap=st.sampled_from([0, 0.3, 0.5]),
    drift=st.floats(-0.01, 0.01),
    idle=st.floats(1, 300),
    unit=st.sampled_from([1e-6, 1, 1e4]),
    triggered=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_clock_gives_the_readings(period, gap, drift, idle, unit, triggered, seed):
    trace = record(seed=seed, samples_per_frame=period, gap=gap, clock_drift=drift, idle=idle)
    cut = segment(unit * trace.signal, PAIRS, trigger=trace.trigger if triggered else None)
    assert np.std(cut.readings / unit - trace.clean) < 3 * NOISE


@pytest.mark.parametrize("gap", [0, 0.4])
@pytest.mark.parametrize(
    "patterns",
    [spx.hadamard((16, 32), coding="plain"), spx.speckle((16, 32), 400), PAIRS[:32], PAIRS[100:]],
)
def test_the_start_is_found_for_other_patterns_and_in_stray_light(patterns, gap):
    trace = record(patterns, gap=gap, idle=100)
    trace.signal[200:1400] += 1.5 * np.median(trace.clean)
    assert error(segment(trace.signal, patterns), trace) < 3 * NOISE


def test_the_noise_is_that_of_the_readings_even_when_it_is_filtered_or_uneven():
    trace = record(noise_std=0, samples_per_frame=60)
    noise = np.convolve(RNG.normal(size=trace.signal.size), np.ones(4), "same")
    noise[len(noise) // 2 :] *= 3
    cut = segment(trace.signal + 0.1 * noise, PAIRS, trigger=trace.trigger)
    for half in np.split((cut.readings - trace.clean) / cut.noise_std, 2):
        assert half.std() == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("triggered", [False, True])
def test_a_slow_tail_is_undone(triggered):
    trace = record(time_constant=0.3)
    trigger = trace.trigger if triggered else None
    cut = segment(trace.signal, PAIRS, trigger=trigger)
    assert cut.time_constant == pytest.approx(0.3 * 17.37, rel=0.1)
    assert error(cut, trace) < error(segment(trace.signal, PAIRS, correct=False), trace) / 5


@pytest.mark.parametrize("gap", [0, 0.4])
def test_ac_coupling_is_undone(gap):
    trace = record(ac_coupling=40, offset=30, gap=gap)
    cut = segment(trace.signal, PAIRS)
    assert pair_error(cut, trace) < 3 * NOISE
    assert cut.readings.mean() == pytest.approx(trace.clean.mean(), rel=0.03)


def test_gaps_show_the_dark_level_and_the_sign():
    trace = record(gap=0.3, offset=7)
    assert error(segment(-trace.signal, PAIRS), trace) < 2 * NOISE


@pytest.mark.parametrize("lost", [[0], [1023], [0, 1, 1023], [5, 300, 301, 302]])
def test_lost_and_stray_pulses_shift_nothing(lost):
    trace = record(clock_drift=0.02)
    for start in trace.starts[lost].astype(int):
        trace.trigger[start - 1 : start + 12] = 0
    trace.trigger[int(trace.starts[700]) + 12] = 1
    with warnings.catch_warnings(action="ignore", category=TraceWarning):
        cut = segment(trace.signal, PAIRS, trigger=trace.trigger)
    assert error(cut, trace) < 2 * NOISE
    np.testing.assert_allclose(cut.restored_triggers, trace.starts[lost], atol=2)
    assert len(cut.ignored_triggers) == 1


@pytest.mark.parametrize("triggered", [False, True])
def test_a_frame_shown_twice_is_reported(triggered):
    trace = record(samples_per_frame=20, gap=0.3)
    at = int(trace.starts[400])
    signal, trigger = (np.r_[x[: at + 20], x[at:]] for x in (trace.signal, trace.trigger))
    with pytest.warns(TraceWarning) as caught:
        segment(signal, PAIRS, trigger=trigger if triggered else None)
    assert any("out of step from about frame" in str(each.message) for each in caught)


def test_frames_timed_by_software_follow_their_trigger():
    clean, lengths = record().clean, RNG.integers(12, 40, 1024)
    toggle = np.repeat(np.arange(1, 1025) % 2, lengths)
    signal, trigger = (np.pad(x, 50) for x in (np.repeat(clean, lengths), toggle))
    np.testing.assert_allclose(segment(signal, PAIRS, trigger=trigger, edge="both").readings, clean)


@pytest.mark.parametrize("triggered", [False, True])
def test_repeats_are_averaged_or_kept_with_or_without_pauses(triggered):
    looped, parts = record(repeats=3, lost_triggers=0.01), [record(seed=i) for i in range(3)]
    paused = [np.concatenate([getattr(p, name) for p in parts]) for name in ("signal", "trigger")]
    for signal, trigger in ((looped.signal, looped.trigger), paused):
        trigger = trigger if triggered else None
        assert error(segment(signal, PAIRS, trigger=trigger), looped) < 0.8 * NOISE
        assert segment(signal, PAIRS, trigger=trigger, average=False).readings.shape == (3, 1024)


def test_a_free_running_display_is_read_from_its_first_frame():
    trace = record(repeats=3)
    part = slice(int(trace.starts[333]) - 3, int(trace.starts[2500]) - 3)
    with pytest.warns(TraceWarning, match="looping"):
        cut = segment(trace.signal[part], PAIRS, trigger=trace.trigger[part])
    assert error(cut, trace) < 2 * NOISE


def test_clipped_readings_get_infinite_noise():
    trace = record(saturation=250)
    noise = segment(trace.signal, PAIRS).noise_std
    assert (np.isinf(noise) == (trace.clean > 250)).all() and np.isinf(noise).any()


def test_a_coarse_converter_and_jitter():
    trace = record(step=8, noise_std=0.3, jitter=0.05, gap=0.4, samples_per_frame=11.3)
    cut = segment(trace.signal.astype(">i2"), PAIRS)
    assert error(cut, trace) < 8 / 12**0.5 * 1.1


def test_choices_by_hand():
    trace = record()
    options = {"trigger": trace.trigger, "window": (0.25, 0.75), "reference": 2 * trace.signal}
    cut = segment(trace.signal, 100, start=int(trace.starts[10]), correct=False, **options)
    means = [trace.signal[start:stop].mean() for start, stop in cut.windows[0]]
    np.testing.assert_allclose([cut.readings, cut.reference / 2], [means, means])
    np.testing.assert_allclose(cut.readings, trace.clean[10:110], atol=6 * NOISE)
    assert len(plot_segments(trace.signal, cut).axes) == 6


@pytest.mark.parametrize("gap", [0, 0.3])
def test_a_run_that_stopped_early_is_refused(gap):
    trace = record(PAIRS[:400], gap=gap, idle=400)
    for trigger in (None, trace.trigger):
        with pytest.raises(spx.InputError, match="--first"):
            segment(trace.signal, PAIRS, trigger=trigger)


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (RNG.normal(size=30000), "no such rhythm"),
        (np.ones(30000), "no such rhythm"),
        (np.r_[np.ones(30000), np.nan, np.ones(9)], "NaN"),
        (np.ones(1024), "readings already"),
        (np.ones((30000, 2)), "one channel"),
    ],
)
def test_bad_traces_are_named(signal, message):
    with pytest.raises(spx.InputError, match=message):
        segment(signal, PAIRS)


def test_the_measured_trace(data):
    (path,) = (data / "light_sensor_trace").glob("*.csv")
    cut = segment(spx.files.read_trace(path, 0).signal, spx.hadamard((32, 32), order="walsh"))
    assert cut.readings.shape == (2048,)
    assert trace_correlation(data, cut.readings) >= 0.84


def test_light_that_lags_a_narrow_trigger():
    trace = record(gap=0.2)
    pulses = np.diff(trace.trigger, prepend=0) > 0
    assert error(segment(np.roll(trace.signal, 6), PAIRS, trigger=pulses), trace) < 2 * NOISE


@pytest.mark.parametrize("offset", [-900, 900])
@pytest.mark.parametrize("sign", [-1, 1])
def test_an_offset_does_not_decide_the_sign(sign, offset):
    trace = record(gap=0.4)
    assert error(segment(sign * trace.signal + offset, PAIRS), trace) < 2 * NOISE


@pytest.mark.parametrize("gap", [0, 0.4])
def test_a_display_that_idles_white(gap):
    trace = record(gap=gap, idle=200, samples_per_frame=20)
    trace.signal[:3900] += trace.clean[0]
    trace.signal[-4000:] += trace.clean[0]
    with warnings.catch_warnings(action="ignore", category=TraceWarning):
        assert error(segment(trace.signal, PAIRS), trace) < 2 * NOISE


@pytest.mark.parametrize("hum_period", [0.4, 0.7, 0.93])
@pytest.mark.parametrize("patterns", [PAIRS, spx.hadamard((16, 32), coding="plain")])
def test_hum_is_not_silently_taken_for_the_clock(patterns, hum_period):
    trace = record(patterns)
    hum = 8 * np.sin(2 * np.pi * np.arange(trace.signal.size) / (17.37 * hum_period))
    with pytest.warns(TraceWarning, match="--period"):
        segment(trace.signal + hum, patterns)


@given(seed=st.integers(0, 999), looped=st.booleans(), gap=st.sampled_from([0, 0.3]))
def test_loops_over_points_and_short_runs_are_right_or_doubted(seed, looped, gap):
    patterns = spx.speckle(16, 256, seed=seed) if looped else spx.hadamard(16, 32)
    bench = Bench(noise_std=0.01, gap=gap, repeats=3 if looped else 1, idle=9 if looped else 900)
    trace = bench.trace(spx.scenes.points(16, 3, seed=seed), patterns, seed=seed)
    try:
        cut = segment(trace.signal, patterns)
    except (TraceWarning, spx.InputError):
        return
    assert error(cut, trace) < 0.1


def test_a_few_photons_a_sample():
    trace = record(noise_std=0, gap=0.4, samples_per_frame=200.5)
    cut = segment(RNG.poisson(trace.signal.clip(0) / 160), PAIRS)
    assert np.std((cut.readings - trace.clean / 160)[2:] / cut.noise_std[2:]) == pytest.approx(
        1, 0.2
    )
