import numpy as np
import pytest
from scipy.fft import dctn
from scipy.linalg import subspace_angles
from scipy.ndimage import gaussian_filter

import singlepixel as spx
from benchmarks import cases
from benchmarks import design as standard
from singlepixel.cli import main
from singlepixel.design.coherence import incoherent_matrix
from singlepixel.design.mdf import OMEGA
from singlepixel.design.priors import fit_prior
from singlepixel.solvers.base import Data
from singlepixel.solvers.system import System
from singlepixel.solvers.trained_prior import TrainedPrior


def blobs(count, shape=(6, 8), seed=0):
    noise = np.random.default_rng(seed).normal(size=(count, *shape))
    return 0.5 + gaussian_filter(noise, (0, 1, 1))


@pytest.mark.parametrize("omega", [0.1, OMEGA, 0.9])
def test_the_alternation_ends_after_one_pass_whatever_omega_is(omega):
    images = blobs(200)
    design = spx.design_mdf((6, 8), 10, images, atoms=12, sparsity=3)
    x, z = images.reshape(200, -1).T, design.codes.toarray().T
    assert (np.count_nonzero(z, axis=0) == 3).all()
    frame = np.linalg.qr(np.random.default_rng(1).normal(size=(48, 10)))[0].T
    for _ in range(2):
        damp = np.eye(48) - omega * frame.T @ frame
        flat = np.linalg.lstsq(np.kron(damp, z.T), (damp @ x).ravel())[0]  # equation 9
        dictionary = flat.reshape(48, 12)
        frame = np.linalg.svd(x - dictionary @ z)[0][:, :10].T  # equation 10
        np.testing.assert_allclose(design.dictionary, dictionary, atol=1e-7)
        assert subspace_angles(frame.T, design.frame.T).max() < 1e-5
    error = x - dictionary @ z
    assert design.cost == pytest.approx(np.sum((error - OMEGA * frame.T @ frame @ error) ** 2))


def test_mdf_clips_and_thresholds_a_tight_frame():
    images = blobs(200)
    images[:, 0, :2] = 0
    design = spx.design_mdf((6, 8), 48, images)
    np.testing.assert_allclose(design.frame @ design.frame.T, np.eye(48), atol=1e-9)
    np.testing.assert_array_equal(design.grey.reshape(48, -1), design.frame.clip(0))
    level = design.grey[design.grey != 0].mean()
    np.testing.assert_array_equal(design.patterns.frames(), design.grey >= level)
    never_lit = [np.flatnonzero(frame).tolist() for frame in design.patterns.frames()[-2:]]
    assert never_lit == [[1], [0]]


@pytest.mark.parametrize("count", [12, 50])
def test_the_coherence_falls_below_that_of_a_random_matrix(count):
    def coherence(matrix):
        atoms = dctn(matrix.reshape(-1, 10, 10), axes=(1, 2), norm="ortho").reshape(-1, 100)
        atoms /= np.linalg.norm(atoms, axis=0)
        return np.abs(atoms.T @ atoms - np.eye(100)).max()

    random = np.random.default_rng(0).normal(size=(count, 100))
    assert coherence(incoherent_matrix((10, 10), count, 0)) < 0.8 * coherence(random)


@pytest.mark.parametrize("method", ["error", "mdf", "coherence", "ugi"])
@pytest.mark.parametrize("count", [1, 9, 48])
def test_designs_are_binary_repeatable_and_free_of_units(method, count):
    frames = [
        spx.design_patterns(
            (6, 8), count, training=unit * blobs(80), method=method, noise_std=unit * 0.1
        ).frames()
        for unit in (1, 2.0**-30, 2.0**30)
    ]
    assert frames[0].shape == (count, 6, 8)
    assert np.isin(frames, (0, 1)).all()
    assert (frames == frames[0]).all()


@pytest.mark.parametrize("count", [20, 4000])
def test_the_prior_has_the_moments_of_a_large_set_and_room_beyond_a_small_one(count):
    images = blobs(count)
    prior = fit_prior(images, count)
    covariance = prior.spread(np.eye(48))
    np.testing.assert_allclose(prior.variances(), covariance.diagonal())
    truth, sample = (np.cov(own.reshape(-1, 48).T) for own in (blobs(20000, seed=1), images))
    assert np.linalg.norm(covariance - truth) < 1.02 * np.linalg.norm(sample - truth)
    assert np.linalg.eigvalsh(covariance)[0] > 0.1 * np.linalg.eigvalsh(truth)[0]


@pytest.mark.parametrize(
    "design",
    [
        lambda: spx.design_patterns((6, 8), 9, training=blobs(30)),
        lambda: spx.design_patterns((6, 8), 9, training=blobs(30), method="mdf"),
        lambda: spx.design_scan_masks((6, 8), 5, training=blobs(30), rig="line"),
        lambda: spx.design_scan_masks((6, 8), 5, training=blobs(30) * (1 + 2j)),
    ],
)
def test_the_prior_survives_slicing_and_storage(design, tmp_path):
    patterns = design()
    patterns[:4].save(tmp_path / "p.h5")
    loaded = spx.load(tmp_path / "p.h5")
    assert loaded.describe()["prior"] == "from 30 training images"
    for name, value in vars(patterns.prior).items():
        np.testing.assert_array_equal(getattr(loaded.prior, name), value)


@pytest.mark.parametrize(("shape", "count"), [((1, 1), 1), ((7, 1), 7), ((20, 3), 6)])
@pytest.mark.parametrize("noise", [0, None, 1e9])
def test_designs_without_images_carry_no_prior(shape, count, noise, tmp_path):
    for design in spx.design_patterns, spx.design_scan_masks:
        design(shape, count, noise_std=noise).save(tmp_path / "p.h5", overwrite=True)
        patterns = spx.load(tmp_path / "p.h5")
        assert patterns.prior is None
        assert patterns.frames().reshape(count, -1).any(axis=1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"training": blobs(3)}, "too few"),
        ({"training": [*blobs(20), np.ones((5, 5))]}, "one size"),
        ({"training": blobs(20, (8, 6))}, "of size"),
        ({"training": blobs(1).repeat(20, axis=0)}, "constant"),
        ({"training": blobs(20, (1, 1)) * np.ones((6, 8))}, "constant"),
        ({"training": blobs(20) * np.nan}, "finite"),
        ({"training": blobs(20) * 1j}, "real"),
        ({"method": "mdf"}, "training images"),
        ({"method": "best"}, "Choose from"),
        ({"noise_std": -1}, "noise_std"),
        ({"count": 49}, "from 1 to 48"),
        ({"shape": (512, 512)}, "at most 9216"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(spx.InputError, match=message):
        spx.design_patterns(**{"shape": (6, 8), "count": 5, **options})


@pytest.mark.parametrize(
    ("line", "status", "printed"),
    [
        ("--train set.npy --count 7", 0, "from 30 training images"),
        ("--train set.npy --count 7 --method mdf", 0, "measurement-driven"),
        ("--size 16x4 --count 5 --scan --rig line --noise-std 0.1", 0, "5×4"),
        ("--count 7", 2, "--train or --size"),
        ("--size 8 --count 7 --scan --method mdf", 2, "--scan"),
        ("--train set.npy --size 9 --count 7", 2, "of size"),
    ],
)
def test_the_command(line, status, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("set.npy", blobs(30))
    with pytest.raises(SystemExit) as stopped:
        main(["design", *line.split(), "-o", "p.h5"])
    assert stopped.value.code == status
    assert printed in "".join(capsys.readouterr())
    assert (tmp_path / "p.h5").exists() == (status == 0)


def test_mdf_reaches_the_papers_figure(data):
    assert cases.mean_psnr(standard.digit_case(data, "mdf", 392, snr_db=40), "fista") > 30.5


@pytest.mark.parametrize(("count", "floor"), [(51, 1.5), (118, 4)])
def test_mdf_beats_unoptimised_patterns(data, count, floor):
    ours, plain = (
        cases.mean_psnr(standard.digit_case(data, method, count, images=100), "fista")
        for method in ("mdf", "ugi")
    )
    assert ours - plain > floor


def test_faces_from_56_patterns(data):
    scenes, patterns, readings = case = standard.face_case(data)
    images = TrainedPrior()(Data(System(patterns), readings, readings)).image
    assert spx.metrics.psnr(scenes, images).mean() > 30
    assert cases.mean_psnr(case) > 30


@pytest.mark.parametrize("snr_db", [None, 30])
def test_designed_scan_masks_beat_the_simple_ones(data, snr_db):
    designed, *rivals = standard.scan_scores(data, snr_db, draws=1)
    assert designed > max(*rivals, 0 if snr_db else 33)
