import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from singlepixel.solvers import decoder


@given(seed=st.integers(0, 2**32 - 1), count=st.integers(1, 4))
def test_a_round_is_gaussian_conditioning(seed, count):
    rng = np.random.default_rng(seed)
    rows, levels = rng.standard_normal((count, 15)), rng.random((1, 15))
    values, noise = rng.standard_normal((1, count)), rng.uniform(0.1, 1, count)
    gaps = [np.abs(np.subtract.outer(np.arange(n), np.arange(n))) for n in (3, 5)]
    rounds = np.array([list(decoder.ROUND.values())])
    weights = {"rounds": rounds, "spread": np.ones(15), "bounds": (-np.inf, np.inf)}
    basis = decoder.Basis(rows, noise, *gaps)
    image = decoder.refine(weights, levels, values, np.full((1, 1), 0.1), basis, decoder.NUMPY)

    doubt = np.exp(-2 - (1.5 * (levels[0] - 0.5)) ** 2) + np.exp(-4.5)
    prior = np.outer(doubt, doubt) * np.kron(np.exp(-gaps[0]), np.exp(-gaps[1]))
    gram = rows @ prior @ rows.T + np.diag(0.1 * noise + np.exp(-14))
    expected = levels[0] + prior @ rows.T @ np.linalg.solve(gram, values[0] - rows @ levels[0])
    assert np.allclose(image[0], expected, atol=1e-5)


@given(seed=st.integers(0, 2**32 - 1))
def test_the_linear_stage_is_the_posterior_mean(seed):
    rng = np.random.default_rng(seed)
    weights = {"factor": rng.standard_normal((3, 9)), "rest": rng.uniform(0.1, 1, 9)}
    matrix, values = rng.standard_normal((4, 9)), rng.standard_normal(4)
    gram, _, image = decoder.wiener(weights, matrix, 0.2 * np.eye(4))
    prior = weights["factor"].T @ weights["factor"] + np.diag(weights["rest"])
    precision = np.linalg.inv(prior) + matrix.T @ matrix / 0.2
    expected = np.linalg.solve(precision, matrix.T @ values / 0.2)
    assert np.allclose(np.linalg.solve(gram, values) @ image, expected)
