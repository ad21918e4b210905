import numpy as np
import pytest

import singlepixel as spx
from singlepixel.live.channels import Channels
from singlepixel.live.decoding import Rows
from singlepixel.live.wiring import Wiring

SCENE = spx.scenes.letters(32)
KINDS = {
    "hadamard": spx.hadamard(32, 300),
    "fourier": spx.fourier((32, 32), 150),
}
RANDOM = spx.Patterns.from_array(np.random.default_rng(0).integers(0, 2, (500, 32, 32)))


def cut(rows, patterns, size=997, **wiring):
    """The images that came before the end, those that came at it, and the notes."""
    notes, rows = [], rows.reshape(len(rows), -1)
    channels = Channels(Wiring(trace=True, **wiring), patterns, notes.append)
    early = [channels(Rows(block))[0] for block in np.split(rows, range(size, len(rows), size))]
    parts = np.concatenate(early), channels(None, last=True)[0]
    return *(part.reshape(-1, patterns.frame_count) for part in parts), notes


def trace(patterns, **faults):
    rig = spx.lab.Bench(**{"repeats": 6, "noise_std": 0.3, "samples_per_frame": 17.3} | faults)
    return rig.trace(SCENE, patterns, seed=1)


def assert_right(early, late, raw, count):
    np.testing.assert_allclose(np.r_[early, late], np.tile(raw.clean, (count, 1)), atol=2.5)


@pytest.mark.parametrize("faults", [{}, {"gap": 0.3, "offset": 30}, {"idle": 3000}], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_images_come_as_the_samples_do(kind, faults):
    raw = trace(KINDS[kind], **faults)
    early, late, _ = cut(raw.signal, KINDS[kind])
    assert len(early) >= 5
    assert_right(early, late, raw, 6)


@pytest.mark.parametrize("kind", KINDS)
def test_a_loop_that_is_joined_and_left_midway(kind):
    raw = trace(KINDS[kind], idle=0, clock_drift=0.01)
    early, late, notes = cut(raw.signal[3000:-2000], KINDS[kind])
    assert_right(early, late, raw, 4)
    assert not notes


def test_long_pauses_give_no_image():
    patterns = spx.hadamard((16, 32), coding="plain")
    scene = SCENE[8:24]
    raw = spx.lab.Bench(
        repeats=3, noise_std=0.02, gap=0.3, idle=900, samples_per_frame=27.49
    ).trace(scene, patterns, seed=0)
    early, late, _ = cut(raw.signal, patterns)
    np.testing.assert_allclose(np.r_[early, late], np.tile(raw.clean, (3, 1)), atol=0.3)


@pytest.mark.parametrize("count", [1, 4])
def test_single_runs_with_pauses(count):
    raw = trace(KINDS["hadamard"], repeats=1, idle=130)
    assert_right(*cut(np.tile(raw.signal, count), KINDS["hadamard"])[:2], raw, count)


@pytest.mark.parametrize("size", [997, 10**6])
def test_a_sync_marker_gives_the_starts(size):
    patterns = RANDOM
    with pytest.raises(spx.InputError, match="--sync"):
        cut(np.zeros(9), patterns)
    raw = trace(patterns, idle=0)
    sync = np.zeros(len(raw.signal))
    sync[np.rint(raw.starts[:: patterns.frame_count]).astype(int)] = 1
    assert_right(*cut(np.c_[raw.signal, sync][500:], patterns, size, sync=1)[:2], raw, 5)


@pytest.mark.parametrize("hum", [0, 5])
def test_noise_and_hum_before_the_run_are_no_image(hum):
    raw = trace(KINDS["hadamard"], gap=0.3, repeats=3)
    idle = np.random.default_rng(0).normal(size=60_000)
    signal = np.r_[idle, raw.signal]
    signal += hum * np.sin(np.arange(len(signal)) / 3.7)
    early, late, notes = cut(signal[: len(idle)], KINDS["hadamard"])
    assert not len(early) and not len(late) and notes
    early, late, _ = cut(signal, KINDS["hadamard"])
    np.testing.assert_allclose(np.r_[early, late], np.tile(raw.clean, (3, 1)), atol=2.5 + hum)
