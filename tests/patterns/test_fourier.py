import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter

import singlepixel as spx
from singlepixel.patterns.dithering import floyd_steinberg
from tests.kinds import blocks, noise

shapes = st.tuples(st.integers(1, 12), st.integers(1, 12))


@given(shapes, st.sampled_from([3, 4]), st.sampled_from([1, -1]), st.integers(-20, 20))
def test_frames_are_stepped_sinusoids(shape, steps, sign, fy):
    y, x = np.indices(shape)
    phases = sign * 2 * np.pi * np.arange(steps)[:, None, None] / steps
    expected = 0.5 + 0.5 * np.cos(2 * np.pi * (fy * y / shape[0] - 3 * x / shape[1]) + phases)
    patterns, scene = (
        spx.fourier(shape, steps=steps, sign=sign, frequencies=[(fy, -3)]),
        noise(shape),
    )
    np.testing.assert_allclose(patterns.frames(), expected, atol=1e-12)
    np.testing.assert_allclose(patterns.forward(scene), np.tensordot(expected, scene), atol=1e-9)


def test_the_steps_give_numpys_transform():
    scene, frequencies = noise((6, 9)), np.array([(0, 0), (1, 2), (-2, 1), (3, -4)])
    expected = np.fft.fft2(scene)[*frequencies.T]
    d = spx.simulate(scene, spx.fourier((6, 9), frequencies=frequencies)).reshape(-1, 4).T
    np.testing.assert_allclose(d[0] - d[2] + 1j * (d[1] - d[3]), expected)
    d = spx.simulate(scene, spx.fourier((6, 9), steps=3, frequencies=frequencies)).reshape(-1, 3).T
    np.testing.assert_allclose(
        2 / 3 * (2 * d[0] - d[1] - d[2] + 1j * 3**0.5 * (d[1] - d[2])), expected
    )


@given(shapes, st.sampled_from([3, 4]), st.sampled_from([1, -1]), st.booleans())
def test_half_the_plane_inverts_exactly(shape, steps, sign, is_complex):
    scene, patterns = noise(shape, is_complex), spx.fourier(shape, steps=steps, sign=sign)
    assert len(patterns) <= scene.size / 2 + 2 and patterns.compression_ratio == 0
    image = spx.reconstruct(spx.simulate(scene, patterns), patterns, "inverse").image
    np.testing.assert_allclose(image, scene, atol=1e-9)


def test_low_frequencies_come_first():
    spectra = np.abs(np.fft.fft2(spx.fourier((10, 15)).frames()[::4] - 0.5))
    radius = np.hypot(np.fft.fftfreq(10)[:, None], np.fft.fftfreq(15)).ravel()
    radii = radius[spectra.reshape(len(spectra), -1).argmax(axis=1)]
    assert radii[0] == 0 and (np.diff(radii) > -1e-12).all()


def test_a_lost_step_costs_only_the_part_that_needs_it():
    patterns, scene = spx.fourier((9, 7)), noise((9, 7))
    readings, deviation = spx.simulate(scene, patterns), np.ones(patterns.frame_count)
    readings[4 * 5 + 1], deviation[4 * 5 + 1] = 99, np.inf
    image = spx.reconstruct(readings, patterns, "inverse", noise_std=deviation).image
    sine = patterns.frames()[4 * 5 + 1] - 0.5
    np.testing.assert_allclose(image, scene - sine * np.vdot(sine, scene) / np.vdot(sine, sine))


def test_dithered_frames_are_binary_and_simulated_as_shown(tmp_path):
    grey, scene = spx.fourier((40, 48), 150), blocks((40, 48))
    spx.fourier((40, 48), 150, dither=True).save(tmp_path / "p.h5")
    patterns = spx.load(tmp_path / "p.h5")
    frames, readings = patterns.frames(), spx.simulate(scene, patterns)
    assert set(np.unique(frames)) == {0, 1}
    assert np.abs(uniform_filter(frames - grey.frames(), (1, 8, 8))).mean() < 0.03
    np.testing.assert_allclose(readings, np.tensordot(frames, scene))
    assert spx.metrics.psnr(scene, spx.reconstruct(readings, patterns).image) > 20


def test_dithering_after_enlargement_is_far_closer():
    frames, scene = spx.fourier(16, 30).frames(), blocks((16, 16))

    def error(scale):
        shown = [floyd_steinberg(np.kron(frame, np.ones((scale, scale)))) for frame in frames]
        seen = np.reshape(shown, (-1, 16, scale, 16, scale)).mean(axis=(2, 4))
        return np.std(np.tensordot(seen - frames, scene))

    assert error(8) < error(1) / 5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: spx.fourier(8, steps=5), "3 to 4"),
        (lambda: spx.fourier(8, sign=0), "1 or -1"),
        (lambda: spx.fourier(8, 35), "1 to 34"),
        (lambda: spx.fourier(10**5), "at most"),
        (lambda: spx.fourier(8, frequencies=[(0.25, 0)]), "whole cycles"),
        (lambda: spx.fourier(8, frequencies=[1, 2, 3]), r"\(fy, fx\)"),
        (lambda: spx.fourier(512).frames(), "GB"),
        (lambda: spx.simulate(np.ones((512, 512)), spx.fourier(512, dither=True)), "grey"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(spx.InputError, match=message):
        make()
