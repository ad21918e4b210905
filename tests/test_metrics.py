import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from singlepixel import InputError, metrics

TRUTH, IMAGE = np.random.default_rng(0).random((2, 3, 20, 17))


@given(st.floats(1e-9, 1e9), st.floats(0, 6))
def test_an_error_of_a_tenth_is_20_db_at_any_scale_and_phase(scale, phase):
    truth = scale * (TRUTH + 1j * IMAGE)
    assert metrics.snr(truth, truth * (1 + 0.1 * np.exp(1j * phase))) == pytest.approx([20] * 3)


def test_psnr_matches_scikit_image_after_clipping():
    loud = 3 * IMAGE - 1
    expected = [
        peak_signal_noise_ratio(t, i.clip(0, 1), data_range=1)
        for t, i in zip(TRUTH, loud, strict=True)
    ]
    assert metrics.psnr(TRUTH, loud) == pytest.approx(expected)
    assert metrics.psnr(255 * TRUTH, 255 * loud, peak=255) == pytest.approx(expected)


def test_exact_images():
    assert metrics.snr(TRUTH[0], TRUTH[0]) == np.inf
    assert metrics.psnr(TRUTH[0], TRUTH[0]) == pytest.approx(60)
    assert metrics.mssim(TRUTH[0], TRUTH[0]) == pytest.approx(1)


def test_mssim_matches_scikit_image_in_an_odd_window():
    expected = structural_similarity(
        TRUTH[0], IMAGE[0], win_size=7, data_range=1, use_sample_covariance=False
    )
    assert metrics.mssim(TRUTH[0], IMAGE[0], window=7) == pytest.approx(expected)


def test_mssim_averages_every_window_of_14():
    scores = []
    for top, left in np.ndindex(7, 4):
        f, g = (a[1, top : top + 14, left : left + 14].ravel() for a in (TRUTH, IMAGE))
        means = (2 * f.mean() * g.mean() + 1e-4) / (f.mean() ** 2 + g.mean() ** 2 + 1e-4)
        scores.append(means * (2 * np.cov(f, g, ddof=0)[0, 1] + 9e-4) / (f.var() + g.var() + 9e-4))
    assert metrics.mssim(TRUTH, IMAGE)[1] == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("image", [IMAGE[:, :5], IMAGE * 1j, IMAGE * np.nan])
def test_images_that_cannot_be_compared(image):
    with pytest.raises(InputError):
        metrics.psnr(TRUTH, image)
