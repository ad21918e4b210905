import errno
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import singlepixel as spx
from singlepixel.cli import main
from singlepixel.patterns.prior import Prior
from singlepixel.stacks import draft, source, survey
from tests.kinds import KINDS, noise


def interrupt(job, label="Chunks", after=3, **options):
    def listener(name, done, total):
        if (name, done) == (label, after):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), spx.report_progress(listener):
        job.run(**options)
    assert not job.output.exists()


@pytest.fixture(autouse=True)
def blocks_that_straddle_chunks(monkeypatch):
    monkeypatch.setattr(survey, "BLOCK", 2 * 192)


def test_the_output_is_an_ordinary_result(job):
    np.save(job.source, readings := job.readings[:6].reshape(2, 3, -1))
    stack = job.run("auto", chunk=1)
    stored, whole = spx.load(job.output), spx.reconstruct(readings, job.patterns)
    assert stack.shape == stored.image.shape == (2, 3, 16, 16)
    assert np.allclose(stored.image, whole.image, atol=1e-3)
    assert np.allclose(stored.r2, whole.r2, atol=1e-3)
    assert np.allclose(stored.noise_std, whole.noise_std, rtol=1e-3)
    assert (stored.method, stored.converged) == (whole.method, whole.converged)
    assert stored.fits is whole.fits is None or np.array_equal(stored.fits, whole.fits)
    assert np.allclose(sum(stored.details["blend"].values()), 1)
    assert np.argwhere(stored.details["corrections"]["dropped"]).tolist() == [[1, 2, 40]]
    assert stored.provenance == whole.provenance | {"chunk": 1}
    assert stack.summary["dropped"] == "1 readings left out"
    assert sorted(path.name for path in job.output.parent.iterdir()) == ["cube.h5", "readings.npy"]


@pytest.mark.parametrize(("method", "option"), [("tv", "warm_start"), ("gaussian", "keep_prior")])
def test_memory_of_earlier_images_ends_with_the_chunk(job, method, option):
    job.run(method, chunk=8, **{option: True})
    stored = spx.load(job.output)
    for part in (slice(0, 8), slice(8, 16)):
        own = spx.reconstruct(job.readings[part], job.patterns, method, **{option: True})
        assert np.array_equal(stored.image[part], own.image)
        assert own.std is None or np.array_equal(stored.std[part], own.std)


def test_images_do_not_depend_on_the_machines_cores(job, monkeypatch):
    np.save(job.source, job.readings[:4])
    made = []
    for cores in (1, 3):
        monkeypatch.setattr("singlepixel.compute.THREADS", cores)
        job.run("auto", chunk=4, overwrite=True)
        made.append(job.output.read_bytes())
    assert made[0] == made[1]


@pytest.mark.parametrize(("label", "resumed"), [("Chunks", 9), ("Gathering", 24)])
def test_it_resumes(job, label, resumed):
    clean = job.run(output=job.output.with_name("clean.h5"), warm_start=True).path
    interrupt(job, label, warm_start=True)
    if label == "Gathering":  # a kill can leave anything in HDF5's own parts of the file
        with draft.Draft(job.output).file.open("rb+") as file:
            file.write(b"torn" * 200)
            file.seek(0, 2)
            file.write(b"torn" * 200)
    assert job.run(warm_start=True, correct=True).resumed == resumed
    assert job.output.read_bytes() == clean.read_bytes()


@pytest.mark.parametrize("change", ["readings", "patterns", "prior", "option", "chunk"])
def test_it_never_resumes_onto_another_job(job, change):
    interrupt(job)
    prior = Prior(np.ones((16, 16)), np.ones((1, 16, 16)), np.ones((16, 16)), 9)
    other = {
        "readings": {},
        "patterns": {"shown": job.patterns[::-1]},
        "prior": {"shown": replace(job.patterns, prior=prior)},
        "option": {"weight": 0.5},
        "chunk": {"chunk": 4},
    }[change]
    if change == "readings":
        np.save(job.source, 2 * job.readings)
    with pytest.raises(spx.InputError, match="unfinished work"):
        job.run(**other)
    assert job.run(overwrite=True, **other).resumed == 0
    clean = job.run(output=job.output.with_name("clean.h5"), **other).path
    assert job.output.read_bytes() == clean.read_bytes()


def test_a_bad_image_is_named_and_mending_it_loses_no_work(job, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_LOADED", 0)
    counts = np.abs(job.readings)
    for value, cause in ((np.nan, "finite"), (-1, "photon counts")):
        counts[13, 7] = value
        np.save(job.source, counts)
        with pytest.raises(spx.InputError, match=f"Image 13 of the stack.*{cause}"):
            job.run("inverse", noise="poisson")
    np.save(job.source, np.abs(job.readings))
    assert job.run("inverse", noise="poisson").resumed == 12


def test_readings_that_change_on_the_way_are_refused(job):
    def listener(name, done, total):
        if (name, done) == ("Chunks", 2):
            np.save(job.source, job.readings[:20])

    with pytest.raises(spx.InputError, match="changed while"), spx.report_progress(listener):
        job.run()


def test_a_second_run_on_the_same_output_is_refused(job):
    refused = []

    def listener(name, done, total):
        if (name, done) == ("Chunks", 2):
            with pytest.raises(spx.InputError, match="being written") as error:
                job.run()
            refused.append(error)

    with spx.report_progress(listener):
        job.run()
    assert refused
    assert spx.load(job.output).image.any(axis=(1, 2)).all()


def test_a_full_disk_keeps_the_earlier_file_and_the_work(job, monkeypatch):
    job.output.write_bytes(b"earlier")
    with pytest.raises(spx.InputError, match="exists already"):
        job.run()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def listener(name, done, total):
        if (name, done) == ("Chunks", 2):
            monkeypatch.setattr("os.fsync", full)

    with pytest.raises(spx.InputError, match="No space"), spx.report_progress(listener):
        job.run(overwrite=True)
    assert job.output.read_bytes() == b"earlier"
    monkeypatch.undo()
    assert job.run(overwrite=True).resumed == 6


def test_memory_does_not_grow_with_the_stack(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGEST_LOADED", 0)
    monkeypatch.setattr(survey, "BLOCK", 2**16)
    patterns, peaks = spx.hadamard(32, coding="signed"), []
    for count in (64, 128, 1280):
        np.save(tmp_path / "y.npy", noise((1024, count)))
        tracemalloc.start()
        output = tmp_path / f"{count}.h5"
        spx.reconstruct_stack(tmp_path / "y.npy", patterns, output, "gi", workers=1, chunk=64)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "cube.png"}, r"\.h5, \.hdf5 or \.npy"),
        ({"workers": 0}, "workers"),
        ({"chunk": 0}, "chunk"),
        ({"wieght": 1}, "no option 'wieght'"),
        ({"noise_std": np.ones(3)}, "noise_std"),
        ({"dark": np.ones(3)}, "one dark for the whole"),
        ({"noise": "stored"}, "each reading's noise"),
        ({"shown": KINDS["speckle"]()}, "Expected 50 readings"),
        ({"workers": 2, "scheduler": "unused"}, "its own workers"),
    ],
)
def test_bad_input_leaves_nothing_behind(job, options, message):
    with pytest.raises(spx.InputError, match=message):
        job.run(**options)
    assert list(job.source.parent.iterdir()) == [job.source]


def test_the_readings_are_never_replaced(job):
    with pytest.raises(spx.InputError, match="apart from the readings"):
        job.run(output=job.source, overwrite=True)


def test_the_command(job, monkeypatch, capsys):
    monkeypatch.chdir(job.source.parent)
    job.patterns.save("p.h5")
    line = "stack readings.npy -p p.h5 -o cube.npy --workers 1 --method tv"
    with pytest.raises(SystemExit, match="0"):
        main([*line.split(), "--noise-std", "0.2", "--no-correct", "--nonnegative"])
    assert "24 images" in capsys.readouterr().out
    options = {"noise_std": 0.2, "correct": False, "nonnegative": True}
    whole = spx.reconstruct(job.readings, job.patterns, "tv", **options)
    assert np.allclose(np.load("cube.npy"), whole.image, atol=1e-5)


def test_a_scans_gains_and_shifts_are_kept_and_told(tmp_path):
    masks = spx.scan_masks((32, 32), 16)
    scene = np.pad(np.exp(1j * np.ones((12, 12))), 10, constant_values=1)
    faults = spx.ScanFaults(gain=0.05, phase=5, seed=0)
    readings = np.array([spx.simulate(scene, masks), spx.simulate(scene, masks, faults=faults)])
    np.save(tmp_path / "scans.npy", readings)
    settings = {"margins": 5, "backlash": 0.5}
    made = spx.reconstruct_stack(
        tmp_path / "scans.npy", masks, tmp_path / "cube.h5", "inverse", chunk=1, **settings
    )
    whole = spx.reconstruct(readings, masks, "inverse", **settings)
    told = spx.files.describe_result(whole)
    assert (made.summary["masks"], made.summary["shifts"]) == (told["masks"], told["shifts"])
    gains = spx.load(made.path).details["corrections"]["mask_gains"]
    np.testing.assert_allclose(gains, whole.details["corrections"]["mask_gains"])
