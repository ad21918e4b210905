import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from singlepixel.live.assembly import Assembler
from singlepixel.live.channels import Channels
from singlepixel.live.decoding import Rows
from singlepixel.live.wiring import Wiring

PATTERNS = spx.hadamard(16, 100)
FRAMES = PATTERNS.frame_count
SCENE = spx.scenes.resolution_chart(16)


def trace(**faults):
    return spx.lab.Bench(**{"repeats": 4, "noise_std": 0.02} | faults).trace(
        SCENE, PATTERNS, seed=1
    )


def table(raw, *, lost=(), trigger_noise=0.02):
    """Signal, trigger and sync, as a digitiser sees them."""
    trigger, sync = raw.trigger.copy(), np.zeros(len(raw.signal))
    for frame in lost:
        trigger[int(raw.starts[frame]) - 1 : int(raw.starts[frame]) + 14] = 0
    for start in raw.starts[::FRAMES]:
        sync[round(start) : round(start) + 5] = 1
    noise = np.random.default_rng(0).normal(0, trigger_noise, (2, len(sync)))
    return np.column_stack([raw.signal, 5 * (trigger + noise[0]), 3 * (sync + noise[1]) + 7])


def cut(rows, size=700, **wiring):
    notes = []
    channels = Channels(Wiring(columns=[0], **wiring), PATTERNS, notes.append)
    assembler, pieces = Assembler(PATTERNS), []
    for block in np.split(rows, range(size, len(rows), size)):
        pieces += assembler.add(*channels(Rows(block)))
    pieces += assembler.add(*channels(None, last=True))
    return np.array([piece.readings for piece in pieces if piece.is_image]), notes


def assert_right(images, raw, count=4, tolerance=0.5):
    np.testing.assert_allclose(images, np.tile(raw.clean, (count, 1)), atol=tolerance, rtol=0.01)


@pytest.mark.parametrize(
    "faults",
    [
        {},
        {"idle": 0},
        {"idle": 400},
        {"gap": 0.3, "offset": 30},
        {"samples_per_frame": 7.3},
        {"time_constant": 0.08},
        {"jitter": 0.03, "clock_drift": 0.03},
    ],
    ids=str,
)
def test_a_trigger_cuts_raw_samples(faults):
    raw = trace(**faults)
    images, notes = cut(table(raw), trigger=1)
    assert_right(images, raw)
    assert not notes


def test_falling_edges_and_a_signal_that_goes_down():
    raw = trace(gap=0.3)
    assert_right(cut(-table(raw), trigger=1, edge="falling")[0], raw)


@given(st.integers(40, 5000), st.sets(st.integers(1, 4 * FRAMES - 2), max_size=12))
def test_lost_pulses_and_the_size_of_blocks_shift_nothing(size, lost):
    raw = trace(gap=0.3)
    assert_right(cut(table(raw, lost=lost), size, trigger=1)[0], raw)


def test_pulses_lost_between_images_are_restored():
    raw = trace()
    images, notes = cut(table(raw, lost=[FRAMES - 1, FRAMES, 3 * FRAMES]), trigger=1)
    assert_right(images, raw)
    assert "taken as lost" in notes[0] and "restored" in notes[1]


def test_a_stray_pulse_is_ignored():
    raw = trace()
    rows = table(raw)
    rows[int(raw.starts[300]) + 13, 1] = 5
    assert_right(cut(rows, trigger=1)[0], raw)


def test_damaged_samples_cost_no_image():
    raw = trace()
    rows = table(raw)
    rows[[700, 701, 5000], 0], rows[9000, :2] = np.nan, np.inf
    images, notes = cut(rows, trigger=1)
    assert_right(images, raw)
    assert not notes


def test_runs_with_pauses_and_a_lost_first_pulse():
    raw = trace(repeats=1)
    rows = np.concatenate([table(raw), table(raw), table(raw, lost=[0]), table(raw)])
    images, notes = cut(rows, trigger=1)
    assert_right(images, raw, 3)
    assert "set aside" in notes[0]


def test_a_long_loss_is_told_and_the_sync_marker_ends_it():
    raw = trace()
    rows = table(raw, lost=range(250, 300))
    assert "shifted" in cut(rows, trigger=1)[1][0]
    assert_right(cut(rows, trigger=1, sync=2)[0], raw, 3)


def test_the_sync_marker_finds_the_start_of_a_running_loop():
    raw = trace()
    rows = table(raw)[int(raw.starts[70]) + 3 :]
    assert_right(cut(rows, trigger=1, sync=2)[0], raw, 3)
    assert_right(cut(rows, period=20, sync=2)[0], raw, 3)


@pytest.mark.parametrize("period", [1, 2, 12.5])
def test_a_known_period(period):
    raw = trace(samples_per_frame=period, idle=0)
    assert_right(cut(table(raw), period=period)[0], raw)


def test_the_sync_marker_holds_a_period_that_is_slightly_wrong():
    raw = trace(idle=0, repeats=12)
    assert_right(cut(table(raw), period=20.01, sync=2)[0], raw, 12)


def test_uneven_pulses_are_told():
    lengths = np.random.default_rng(0).integers(20, 45, FRAMES)
    levels = spx.simulate(SCENE, PATTERNS)
    trigger = np.concatenate([np.arange(length) < 5 for length in lengths])
    rows = np.pad(np.column_stack([np.repeat(levels, lengths), trigger]), ((50, 50), (0, 0)))
    images, notes = cut(rows, trigger=1)
    np.testing.assert_allclose(images, [levels])
    assert "uneven" in notes[0]


@pytest.mark.parametrize("kind", ["white", "coarse", "hum"])
def test_noise_is_no_trigger(kind):
    rows = np.random.default_rng(0).normal(size=(20_000, 2))
    hum = 0.01 * rows + np.sin(np.arange(len(rows)) / 9)[:, None]
    images, notes = cut({"white": rows, "coarse": 1.0 * (rows > 0), "hum": hum}[kind], trigger=1)
    assert not len(images) and "no trigger pulses" in notes[0]
