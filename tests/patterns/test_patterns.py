import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import singlepixel as spx
from tests.kinds import KINDS, SHAPE, frame_matrix, noise, signed_matrix

every_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)


@every_kind
@pytest.mark.parametrize("is_complex", [False, True])
def test_forward_and_adjoint_are_the_frames(make, is_complex):
    patterns = make()
    matrix = frame_matrix(patterns)
    x, y = noise((2, *patterns.shape), is_complex), noise((2, *patterns.readings_shape), is_complex)
    np.testing.assert_allclose(
        patterns.forward(x).reshape(2, -1), x.reshape(2, -1) @ matrix.T, atol=1e-9
    )
    np.testing.assert_allclose(
        patterns.adjoint(y).reshape(2, -1), y.reshape(2, -1) @ matrix.conj(), atol=1e-9
    )


@every_kind
@pytest.mark.parametrize("uneven", [False, True])
def test_data_step_solves_the_normal_equations(make, uneven):
    operator, matrix = make().operator, signed_matrix(make())
    weights = np.abs(noise(operator.values_shape)) if uneven else np.ones(operator.values_shape)
    weights.flat[3] *= not uneven
    y, v, rho = noise((1, *operator.values_shape), True), noise(operator.shape, True, 1), 0.7
    normal = matrix.conj().T * weights.ravel()
    expected = np.linalg.solve(
        normal @ matrix + rho * np.eye(v.size), normal @ y.ravel() + rho * v.ravel()
    )

    modes = operator.modes(weights if uneven else None)
    amplitudes = modes.amplitudes(y)
    planes = np.float32([[v.real, v.imag]])
    modes.pull(
        planes, np.stack([amplitudes.real, amplitudes.imag], 1).astype("f"), np.float32([rho])
    )
    np.testing.assert_allclose((planes[0, 0] + 1j * planes[0, 1]).ravel(), expected, atol=1e-4)


@given(
    st.integers(0, 5),
    st.integers(0, 5),
    st.sampled_from(["signed", "plain", "pairs"]),
    st.integers(0, 99),
)
def test_a_full_run_inverts_exactly(rows, columns, coding, seed):
    scene = np.random.default_rng(seed).random((2**rows, 2**columns))
    patterns = spx.hadamard(scene.shape, coding=coding)
    image = spx.reconstruct(spx.simulate(scene, patterns), patterns, "inverse").image
    np.testing.assert_allclose(image, scene, atol=1e-9)


@pytest.mark.parametrize("offset", [0, 25])
def test_plain_coding_leaves_no_white_corner(offset):
    scene = np.outer(np.linspace(0.2, 0.8, 64), np.ones(64))
    patterns = spx.hadamard(scene.shape, coding="plain")
    readings = spx.simulate(scene, patterns, noise_std=2, seed=3) + offset
    error = np.abs(spx.reconstruct(readings, patterns, "inverse").image - scene)
    assert error[0, 0] <= error.ravel()[1:].max() < 0.4


def test_pairs_are_each_pattern_and_its_complement():
    plain, pairs = (spx.hadamard(SHAPE, 9, coding=c).frames() for c in ("plain", "pairs"))
    np.testing.assert_array_equal(pairs[::2], plain)
    np.testing.assert_array_equal(pairs[1::2], 1 - plain)


@every_kind
def test_a_slice_keeps_all_frames_of_its_patterns(make):
    patterns = make()
    each = patterns.frame_count // len(patterns)
    np.testing.assert_array_equal(patterns[1:4].frames(), patterns.frames()[each : 4 * each])


@every_kind
def test_files_round_trip(make, tmp_path):
    make().save(tmp_path / "p.h5")
    loaded = spx.load(tmp_path / "p.h5")
    np.testing.assert_array_equal(loaded.frames(), make().frames())
    assert loaded.describe() == make().describe()


def test_binary_patterns_are_stored_packed(tmp_path):
    spx.speckle((64, 64), 256).save(tmp_path / "p.h5")
    assert (tmp_path / "p.h5").stat().st_size < 256 * 4096 / 8 * 1.2


def test_saving_overwrites_nothing_unasked(tmp_path):
    path = tmp_path / "p.h5"
    path.write_text("precious")
    with pytest.raises(spx.InputError, match="exists"):
        spx.hadamard(4).save(path)
    assert path.read_text() == "precious"
    spx.hadamard(4).save(path, overwrite=True)
    assert [p.name for p in tmp_path.iterdir()] == ["p.h5"]


def test_damaged_and_newer_files_are_named(tmp_path):
    path = tmp_path / "p.h5"
    spx.speckle(16, 40, grey=True).save(path)
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:3000])
    with pytest.raises(spx.InputError, match="cut short"):
        spx.load(tmp_path / "cut.h5")
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(spx.InputError, match="Upgrade"):
        spx.load(path)


def test_the_papers_masks_and_rigs():
    moving, line = (spx.scan_masks((128, 100), 38, rig=rig) for rig in ("moving", "line"))
    assert (moving.frames().sum(axis=0) == 5).all()
    assert moving.compression_ratio == pytest.approx((128 - 38) / 128)
    assert (moving.exposures, line.exposures) == (3800, 38)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: spx.hadamard((48, 64)), "powers of two"),
        (lambda: spx.hadamard(2**16), "at most"),
        (lambda: spx.hadamard(8, 65), "from 1 to 64"),
        (lambda: spx.hadamard(8, order="spiral"), "zigzag"),
        (lambda: spx.hadamard(8, order=range(1, 65)), "MATLAB"),
        (lambda: spx.hadamard(1024).frames(), "GB"),
        (lambda: spx.hadamard(8)[5:5], "none"),
        (lambda: spx.speckle(1024, 10**6), "GB"),
        (lambda: spx.scan_masks(8, 3), "ones"),
        (lambda: spx.Patterns.from_array(np.ones((3, 4))), "count, height, width"),
        (lambda: spx.Patterns.from_scan_masks([[1, np.nan]], 4), "NaN"),
    ],
)
def test_bad_patterns_are_named(make, message):
    with pytest.raises(spx.InputError, match=message):
        make()
