import numpy as np
import pytest
from scipy.fft import dctn, idctn

from benchmarks import cases
from singlepixel.solvers.patch import denoise
from singlepixel.solvers.patch_kernel import shrink
from tests.kinds import noise


@pytest.mark.parametrize("shear", [-1, 0, 1])
@pytest.mark.parametrize("parts", [1, 2])
def test_the_kernel_is_patch_by_patch_shrinkage(shear, parts):
    planes = noise((parts, 9, 56)).astype("f")
    out, expected = np.zeros((2, parts + 1, 9, 56), "f")
    shrink(planes, 1.3, np.array([[1, shear]]), out)
    for left in 8 - 4 * shear + np.arange(32):
        rows, columns = np.ogrid[:8, :8]
        at = (slice(None), 1 + rows, left + columns + shear * rows)
        codes = dctn(planes[at], axes=(1, 2), norm="ortho")
        energy = (codes**2).sum(axis=0) / 1.3**2
        energy[0, 0] = 0
        e = np.pad(energy, 1, "reflect")
        ratio = energy + 0.07 * (e[2:, 1:-1] + e[:-2, 1:-1] + e[1:-1, 2:] + e[1:-1, :-2])
        gain = ratio**4 / (1 + ratio**4)
        gain[0, 0] = 1
        patch = idctn(codes * gain, axes=(1, 2), norm="ortho")
        expected[at] += np.concatenate([patch, np.ones((1, 8, 8))]) / (gain**2).sum() ** 2
    np.testing.assert_allclose(out, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(5, 7), (28, 20), (130, 150)])
@pytest.mark.parametrize("turn", range(4))
def test_no_threshold_changes_nothing(shape, turn):
    planes = noise((1, *shape)).astype("f")
    kept = planes.copy()
    denoise(planes, 1e-4, turn)
    np.testing.assert_allclose(planes, kept, atol=1e-3)


def test_beats_tv_on_photographs():
    case = cases.photo(128, 0.25)
    assert cases.mean_psnr(case, "patch") > cases.mean_psnr(case, "tv") + 0.7
