import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import singlepixel as spx
from benchmarks.scan import mask_sets, score
from singlepixel.lab.scan.faults import shifted
from singlepixel.lab.scan.rig import Rig
from singlepixel.metrics import snr

MASKS = spx.design_scan_masks((48, 64), 20)


def field(seed=0, shape=(48, 64)):
    """A smooth complex field, made apart from the library's priors."""
    from scipy.ndimage import gaussian_filter

    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    real, imaginary = gaussian_filter(parts, (0, 2.5, 2.5))
    return 0.8 + 3 * (real + 1j * imaginary)


def by_hand(scene, masks, gains, shifts, turn=False):
    """What a rig records, with a scene that goes on past the scanned columns."""
    rows = [
        gain * (mask @ scene)[8 - shift : scene.shape[1] - 8 - shift]
        for mask, gain, shift in zip(masks.frames(), gains, shifts, strict=True)
    ]
    return np.array([row[::-1] if turn and m % 2 else row for m, row in enumerate(rows)])


def test_the_simulator_follows_the_equation():
    faults = spx.ScanFaults(gain=0.02, phase=3, backlash=2, back_and_forth=True, seed=3)
    wide = np.pad(field(), ((0, 0), (8, 8)), "symmetric")
    expected = by_hand(wide, MASKS, faults.gains(20), 2 * (np.arange(20) % 2), turn=True)
    assert np.allclose(spx.simulate(field(), MASKS, faults=faults), expected)
    gains = faults.gains(4000)
    assert np.std(np.abs(gains)) == pytest.approx(0.02, rel=0.05)
    assert np.std(np.angle(gains, deg=True)) == pytest.approx(3, rel=0.05)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(-5, 5), st.booleans(), st.integers(0, 99))
def test_undoing_a_known_rig_restores_the_readings(backlash, turn, seed):
    faults = spx.ScanFaults(gain=0.05, phase=9, backlash=backlash, back_and_forth=turn, seed=seed)
    rig = Rig(faults.gains(20), backlash * (np.arange(20) % 2), turn)
    seen = ~rig.outside(64)
    undone = rig.undo(spx.simulate(field(seed), MASKS, faults=faults))
    assert np.allclose(undone[seen], spx.simulate(field(seed), MASKS)[seen])
    assert np.count_nonzero(~seen) == 10 * abs(backlash)


@pytest.mark.parametrize(
    ("backlash", "turn", "unit"), [(1, False, 1), (-3, True, 1e-9), (0, True, 1e9)]
)
def test_faults_are_found_unasked(backlash, turn, unit):
    wide, gains = unit * field(1, (48, 80)), spx.ScanFaults(gain=0.03, phase=4).gains(20)
    shifts = backlash * (np.arange(20) % 2)
    result = spx.reconstruct(by_hand(wide, MASKS, gains, shifts, turn), MASKS)
    found = result.details["corrections"]
    assert found["back_and_forth"] == turn
    assert np.allclose(found["mask_shifts"], shifts, atol=0.02)
    assert np.std(found["mask_gains"] / gains) < 0.01
    assert snr(wide[:, 8:-8], result.image) > 27


def test_a_shift_of_part_of_a_column_and_one_for_each_mask_are_found():
    scene = field(2)
    readings = spx.simulate(
        scene, MASKS, faults=spx.ScanFaults(backlash=0.4), noise_std=0.01, seed=0
    )
    assert spx.reconstruct(readings, MASKS).details["corrections"]["mask_shifts"][
        1
    ] == pytest.approx(0.4, abs=0.03)
    shifts = np.random.default_rng(0).uniform(-0.7, 0.7, 20)
    readings = shifted(spx.simulate(scene, MASKS, noise_std=0.01, seed=0), -shifts)
    found = spx.reconstruct(readings, MASKS).details["corrections"]["mask_shifts"]
    assert np.std(found - shifts) < 0.25 * np.std(shifts)


@pytest.mark.parametrize("name", ["chart", "letters", "slits", "points", "s0", "s1", "s2", "empty"])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_faultless_scan_is_left_alone(name, noise):
    scene = spx.scenes.named(name, (48, 64))
    rows = spx.Patterns.from_scan_masks(np.eye(48)[::2], 64)
    for masks in (
        MASKS,
        rows,
        *(spx.scan_masks((48, 64), 20, kind=k) for k in ("binary", "gaussian")),
    ):
        readings = spx.simulate(scene, masks, noise_std=noise, seed=0)
        found = spx.reconstruct(readings, masks, "inverse", fit_rig=True).details["corrections"]
        assert np.all(found["mask_gains"] == 1)
        assert not found["mask_shifts"].any()
        assert not found["back_and_forth"]


@pytest.mark.parametrize("name", ["slits", "chart", "letters"])
def test_the_shape_of_an_object_on_black_is_not_taken_for_gains(name):
    faults, masks = spx.ScanFaults(gain=0.02, phase=3), spx.design_scan_masks((50, 70), 20)
    readings = spx.simulate(
        spx.scenes.named(name, (50, 70)), masks, faults=faults, snr_db=45, seed=0
    )
    found = spx.reconstruct(readings, masks, "inverse", fit_rig=True).details["corrections"]
    assert np.std(found["mask_gains"] / faults.gains(20)) < 1.2 * np.std(faults.gains(20))


@pytest.mark.parametrize("name", ["points", "slits"])
def test_the_default_masks_resolve_single_rows(name):
    scene = spx.scenes.named(name, (48, 64))
    readings = spx.simulate(scene, MASKS, noise_std=0.01, seed=0)
    assert snr(scene, spx.reconstruct(readings, MASKS).image) > 35


def test_the_gain_of_a_pair_of_flips_is_the_fall_in_expected_error():
    from singlepixel.design.flips import Goal
    from singlepixel.design.priors import smooth_bands
    from singlepixel.design.self_checking import _Gains

    goal, masks = Goal(*smooth_bands((48, 64)), 0.01), MASKS.frames()
    steps = 1 - 2 * masks[:, 7]
    saved = _Gains(goal, 0.0, masks, np.array([7]))(np.arange(20), steps[None])[0]
    for pair in ([3, 3], [2, 11], [19, 0]):
        changed = masks.copy()
        changed[pair, 7] += steps[pair]
        assert saved[*pair] == pytest.approx(goal.error(masks) - goal.error(changed), rel=1e-4)
    assert np.linalg.matrix_rank(masks) == 19


def test_given_faults_serve_any_method_and_move_the_missing_readings():
    scene, masks = (
        field(3, (12, 40)),
        spx.Patterns.from_scan_masks(np.tile(np.eye(12), (2, 1))[:-1], 40),
    )
    faults = spx.ScanFaults(backlash=2, back_and_forth=True)
    readings = spx.simulate(scene, masks, faults=faults)
    missing = np.zeros(readings.shape, bool)
    readings[3, 7], missing[3, 7] = 1e3, True
    image = spx.reconstruct(
        readings, masks, "inverse", backlash=2, back_and_forth=True, missing=missing
    ).image
    assert np.allclose(image[:-1, :-2], scene[:-1, :-2])


def test_empty_margins_give_the_gains():
    scene, masks = field(4), spx.scan_masks((48, 64), 20, seed=0)
    scene[:, :4] = 1
    faults = spx.ScanFaults(gain=0.02, phase=3)
    result = spx.reconstruct(
        spx.simulate(scene, masks, faults=faults), masks, "gaussian", margins=(4, 0)
    )
    assert np.std(result.details["corrections"]["mask_gains"] / faults.gains(20)) < 1e-3


def test_a_flat_scan_removes_the_gains_and_the_beam():
    down, across = np.ogrid[-1:1:48j, -1:1:64j]
    beam, scene = 5j * np.exp(-0.5 * (down**2 + across**2) + 0.4j * across), field(5)
    faults = spx.ScanFaults(gain=0.02, phase=3, backlash=1, back_and_forth=True)
    readings, flat = spx.simulate([scene * beam, beam], MASKS, faults=faults)
    assert snr(scene, spx.reconstruct(readings, MASKS, flat=flat).image) > 30
    readings, flat = spx.simulate([scene * beam, beam], MASKS, faults=spx.ScanFaults(backlash=1))
    assert snr(scene, spx.reconstruct(readings, MASKS, flat=flat).image) > 42


def test_leakage_and_blur_enter_the_forward_model():
    masks, scene = spx.Patterns.from_scan_masks(np.eye(9), 5), field(6, (9, 5))
    leaky = spx.simulate(scene, masks, faults=spx.ScanFaults(leakage=0.1))
    assert np.allclose(leaky, 0.9 * scene + 0.1 * scene.sum(axis=0))
    both = spx.simulate(scene, masks, faults=spx.ScanFaults(leakage=0.1, blur=0.6))
    assert np.allclose(spx.reconstruct(both, masks, "inverse", leakage=0.1, blur=0.6).image, scene)
    point = spx.simulate(
        np.outer(np.arange(9) == 4, np.ones(5)), masks, faults=spx.ScanFaults(blur=1)
    )
    assert point[:, 0] @ (np.arange(9) - 4) ** 2 == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("ideal", [False, True])
@pytest.mark.parametrize(
    ("height", "count", "feature"), [(64, 16, 3), (32, 10, 5), (9, 9, 1), (5, 1, 5)]
)
def test_no_slot_or_web_is_narrower_than_asked(height, count, feature, ideal):
    masks = spx.design_scan_masks((height, 20), count, smallest_feature=feature, ideal_rig=ideal)
    assert len(masks) == count
    for mask in masks.frames():
        assert mask.any()
        assert np.diff(np.flatnonzero(np.diff(np.r_[2, mask, 2]))).min() >= feature


@pytest.mark.parametrize(
    ("patterns", "keywords", "word"),
    [
        (spx.hadamard(4), {"backlash": 1}, "scan masks"),
        (spx.hadamard(4), {"leakage": 0.1}, "scan masks"),
        (MASKS, {"leakage": 2}, "share"),
        (MASKS, {"backlash": 99}, "columns"),
        (MASKS, {"margins": 32}, "margins"),
        (MASKS, {"back_and_forth": "yes"}, "true or false"),
        (MASKS, {"flat": np.zeros((20, 64))}, "light"),
        (MASKS, {"flat": np.ones((20, 63))}, "flat of shape"),
    ],
)
def test_bad_settings_are_named(patterns, keywords, word):
    with pytest.raises(spx.InputError, match=word):
        spx.reconstruct(np.ones(patterns.readings_shape), patterns, "inverse", **keywords)


def test_the_floors_on_the_measured_scene(data):
    sets = mask_sets()
    ours = score(data, sets["default masks"], draws=2)
    assert ours > 27
    assert ours > max(
        score(data, sets[name], draws=2) for name in ("single rows", "the paper's masks")
    )
    assert score(data, sets["default masks"], flat=True, draws=1) > 30
    for masks in sets.values():
        untouched = score(data, masks, faulty=False, correct=False)
        assert score(data, masks, faulty=False) > untouched - 0.3
