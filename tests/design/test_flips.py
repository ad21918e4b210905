import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from singlepixel.design import flips
from singlepixel.design.flips import Goal, flip_bits


def textbook_error(goal, masks):
    total = 0
    for term, (moments, share) in enumerate(zip(goal.moments, goal.shares, strict=True)):
        noise = np.full(len(masks), goal.noise)
        if goal.mask_noise is not None:
            noise += np.diag(masks @ goal.mask_noise[term] @ masks.T)
        total += share * np.trace(np.linalg.inv(np.linalg.inv(moments) + masks.T / noise @ masks))
    return total


def random_goal(random, terms, noise, gain_error):
    factors = random.normal(size=(terms, 12, 20)) * 0.7 ** np.arange(20)
    moments = factors @ factors.mT + 1e-3 * np.eye(12)
    return Goal(
        moments, 1 + random.random(terms), noise, gain_error**2 * moments if gain_error else None
    )


@given(st.integers(0, 1000), st.integers(1, 3), st.floats(1e-4, 10), st.sampled_from([0, 0.2]))
def test_a_sweep_makes_the_flips_that_brute_force_makes(seed, terms, noise, gain_error):
    random = np.random.default_rng(seed)
    goal, start = random_goal(random, terms, noise, gain_error), random.integers(0, 2, (5, 12))
    masks = start.astype(float)
    for index in range(5):
        while True:
            trials = np.repeat(masks[None], 12, axis=0)
            trials[:, index] = np.abs(trials[:, index] - np.eye(12))
            best = min(trials, key=lambda trial: textbook_error(goal, trial))
            if textbook_error(goal, best) >= textbook_error(goal, masks):
                break
            masks = best
    np.testing.assert_array_equal(flip_bits(goal, start, 1), masks)
    np.testing.assert_allclose(goal.error(masks), textbook_error(goal, masks), 1e-6)


def test_blank_and_repeated_masks_end_where_no_flip_helps(monkeypatch):
    monkeypatch.setattr(flips, "_LEAST_GAIN", 1e-12)
    goal = random_goal(np.random.default_rng(0), 2, 0.01, 0)
    masks = flip_bits(goal, np.repeat([np.zeros(12), np.ones(12)], 2, axis=0), 50)
    for flip in np.eye(48).reshape(48, 4, 12):
        assert textbook_error(goal, np.abs(masks - flip)) > textbook_error(goal, masks) * 0.9999
