import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from tests.kinds import noise

SHAPES = [(3, 5), (7, 5), (11, 13), (17, 19)]


def s_matrix(shape):
    """With the pixels in the order of the sequence."""
    i = np.arange(np.prod(shape))
    return spx.cyclic(shape).frames()[:, i % shape[0], i % shape[1]].astype(float)


def test_the_sequence_of_fifteen():
    assert "".join(f"{bit:.0f}" for bit in s_matrix((3, 5))[0]) == "000100110101111"


@pytest.mark.parametrize("shape", SHAPES)
def test_it_is_a_cyclic_s_matrix(shape):
    s, i = s_matrix(shape), np.arange(np.prod(shape))
    np.testing.assert_array_equal(s, s[0][(i[:, None] + i) % len(i)])
    np.testing.assert_allclose(2 * (2 * s.T - 1) / (len(s) + 1) @ s, np.eye(len(s)), atol=1e-12)


def test_the_raster_order_slides_one_plate():
    patterns = spx.cyclic(5, order="raster")
    plate = patterns.operator.plate()
    assert plate.shape == (9, 13)
    windows = [plate[r : r + 5, c : c + 7] for r, c in np.ndindex(5, 7)]
    np.testing.assert_array_equal(patterns.frames(), windows)


@given(st.sampled_from(SHAPES), st.sampled_from(["natural", "raster", "scattered"]), st.booleans())
def test_a_whole_run_inverts_exactly(shape, order, is_complex):
    scene, patterns = noise(shape, is_complex), spx.cyclic(shape, order=order)
    readings = spx.simulate(scene, patterns)
    np.testing.assert_allclose(readings, np.tensordot(patterns.frames(), scene), atol=1e-9)
    np.testing.assert_allclose(spx.reconstruct(readings, patterns, "inverse").image, scene)


def test_the_modes_are_the_singular_values():
    patterns = spx.cyclic(11, 40)
    singular = np.linalg.svd(patterns.frames().reshape(40, -1).astype(float), compute_uv=False)
    np.testing.assert_allclose(patterns.operator.modes().strength, singular**2)


def test_one_number_is_the_smaller_prime_or_the_pixels():
    assert spx.cyclic(41).shape == spx.cyclic(41 * 43).shape == (41, 43)
    assert spx.cyclic(3).shape == spx.cyclic(15).shape == (3, 5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: spx.cyclic(64), "59x61 or 71x73"),
        (lambda: spx.cyclic((41, 41)), "41x43"),
        (lambda: spx.cyclic(1), "Use 3x5"),
        (lambda: spx.cyclic(10**9), "at most"),
        (lambda: spx.cyclic(5, 36), "1 to 35"),
        (lambda: spx.cyclic(5, order="zigzag"), "raster"),
        (lambda: spx.cyclic(5, order=[35]), "0 to 34"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(spx.InputError, match=message):
        make()
