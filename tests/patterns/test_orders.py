import numpy as np
import pytest
import scipy.linalg
from scipy.ndimage import label

import singlepixel as spx
from singlepixel.patterns.orders import ORDERS
from singlepixel.patterns.walsh import transform

SHAPES = [(8, 8), (4, 16), (16, 2), (1, 8)]


def signed(shape, order):
    return spx.hadamard(shape, order=order, coding="signed").frames()


def changes(frames):
    down = (np.diff(frames[:, :, 0]) != 0).sum(axis=1)
    return list(zip(down.tolist(), (np.diff(frames[:, 0]) != 0).sum(axis=1).tolist(), strict=True))


@pytest.mark.parametrize("size", [1, 2, 8, 128, 256, 512, 2048])
def test_fast_transform_is_sylvesters_matrix(size):
    x = np.random.default_rng(0).normal(size=(3, size))
    np.testing.assert_allclose(transform(x), x @ scipy.linalg.hadamard(size), atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("order", ORDERS)
def test_every_order_is_complete_and_starts_all_on(shape, order):
    rows = signed(shape, order).reshape(-1, np.prod(shape))
    np.testing.assert_array_equal(rows @ rows.T, len(rows) * np.eye(len(rows)))
    assert (rows[0] == 1).all()


@pytest.mark.parametrize("shape", SHAPES)
def test_each_order_by_its_definition(shape):
    size = np.prod(shape)
    natural = signed(shape, "natural").reshape(size, size)
    np.testing.assert_array_equal(natural, scipy.linalg.hadamard(size))
    assert changes(signed(shape, "walsh")) == list(np.ndindex(shape))
    flat = signed(shape, "sequency").reshape(size, size)
    np.testing.assert_array_equal((np.diff(flat) != 0).sum(axis=1), np.arange(size))
    regions = [label(f > 0)[1] + label(f < 0)[1] for f in signed(shape, "cake-cutting")]
    assert regions == sorted(regions)


def test_zigzag_is_jpegs_walk():
    walk = changes(signed((8, 8), "zigzag"))
    assert walk[:7] == [(0, 0), (0, 1), (1, 0), (2, 0), (1, 1), (0, 2), (0, 3)]
    assert np.abs(np.diff(walk, axis=0)).max() == 1


def test_russian_doll_completes_each_resolution():
    walk = changes(signed((16, 16), "russian-doll"))
    for side in (2, 4, 8):
        assert set(walk[: side**2]) == set(np.ndindex(side, side))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("order", [*ORDERS, [5, 0, 3, 6]])
def test_column_major_is_matlabs_reshape(shape, order):
    rows = signed(shape[::-1], order).reshape(-1, np.prod(shape))
    frames = spx.hadamard(shape, order=order, coding="signed", column_major=True).frames()
    np.testing.assert_array_equal(frames, [row.reshape(shape, order="F") for row in rows])
