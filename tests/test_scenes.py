from string import ascii_uppercase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from singlepixel import InputError, scenes


@given(st.sampled_from(scenes.NAMES), st.integers(12, 90), st.integers(14, 90))
def test_every_scene_has_the_shape_and_a_peak_of_one(name, height, width):
    scene = scenes.named(name, (height, width))
    assert scene.shape == (height, width)
    assert abs(scene).max() == pytest.approx(1)


@pytest.mark.parametrize("index", range(3))
def test_thz_shapes_are_complex_and_low_pass(index):
    scene = scenes.thz_shapes(64, index)
    power = abs(np.fft.fftshift(np.fft.fft2(scene))) ** 2
    assert power[22:43, 22:43].sum() > 0.999 * power.sum()
    assert abs(scene.imag).max() > 0.5


def test_capitals_are_20_pixels_high_and_centred():
    for letter in ascii_uppercase.replace("W", ""):  # W is too wide, and shrinks
        rows, columns = scenes.letters(28, letter).nonzero()
        assert (rows.min(), rows.max()) == (4, 23)
        assert columns.min() + columns.max() in (26, 27)


@pytest.mark.parametrize("gap", range(2, 9))
def test_slits_are_3_by_18(gap):
    scene = scenes.slits(28, gap)
    assert np.trim_zeros(scene.sum(axis=0)).tolist() == [18] * 3 + [0] * gap + [18] * 3


def test_points_are_as_many_as_asked():
    assert np.count_nonzero(scenes.points((5, 4), 11)) == 11


def test_bad_requests():
    for make in (lambda: scenes.named("cat", 8), lambda: scenes.letters(28, " ")):
        with pytest.raises(InputError):
            make()
