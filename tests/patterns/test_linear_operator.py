import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import lsqr

import singlepixel as spx
from tests.kinds import KINDS, SHAPE, blocks, frame_matrix, noise

EVERY = KINDS | {
    "plain": lambda: spx.hadamard(SHAPE, 50, coding="plain"),
    "steps": lambda: spx.hadamard(SHAPE, 20, coding="steps-3"),
}


@pytest.mark.parametrize("kind", EVERY)
def test_it_is_the_matrix_of_the_frames(kind):
    patterns = EVERY[kind]()
    operator, matrix = patterns.as_linear_operator(), frame_matrix(patterns)
    assert (operator.shape, operator.dtype) == (matrix.shape, matrix.dtype)
    assert np.allclose(operator @ np.eye(matrix.shape[1], dtype=int), matrix, atol=1e-6)
    assert np.allclose(operator.H @ np.eye(len(matrix)), matrix.conj().T, atol=1e-6)
    scene = blocks(patterns.shape)
    assert np.allclose((operator @ scene.ravel()).real, patterns.forward(scene).real.ravel())


@given(kind=st.sampled_from(list(EVERY)), seed=st.integers(0, 999), is_complex=st.booleans())
def test_the_adjoint(kind, seed, is_complex):
    operator = EVERY[kind]().as_linear_operator()
    y, x = (noise(side, is_complex, seed + i) for i, side in enumerate(operator.shape))
    assert np.isclose(np.vdot(y, operator.matvec(x)), np.vdot(operator.rmatvec(y), x))


def test_scipy_solves_with_patterns_too_large_for_a_matrix():
    patterns, scene = spx.hadamard(512, coding="signed"), blocks((512, 512))
    found = lsqr(patterns.as_linear_operator(), spx.simulate(scene, patterns))[0]
    assert np.allclose(found, scene.ravel())


@pytest.mark.parametrize("kind", ["tall", "tall scan"])
def test_pylops_solves_with_it(kind):
    pylops = pytest.importorskip("pylops")
    patterns, scene = KINDS[kind](), blocks()
    operator = pylops.aslinearoperator(patterns.as_linear_operator())
    assert pylops.utils.dottest(operator)
    readings = spx.simulate(scene, patterns).ravel()
    found = pylops.optimization.basic.cgls(operator, readings, niter=500, tol=1e-20)[0]
    assert np.allclose(found, scene.ravel(), atol=1e-5)
