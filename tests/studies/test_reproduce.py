"""Whole studies, at a scale small enough for a test."""

import csv
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pytest
from scipy.io import savemat

import singlepixel as spx
from singlepixel.cli import main
from singlepixel.solvers.registry import METHODS
from singlepixel.studies import datasets, page, reproduce, reproduction
from singlepixel.studies.ghost import experiments as ghost_experiments
from singlepixel.studies.ghost import steps as ghost_steps
from singlepixel.studies.ghost import study as ghost
from singlepixel.studies.runner import seed_for
from singlepixel.studies.thz import experiments as thz_experiments
from singlepixel.studies.thz import steps
from singlepixel.studies.thz import study as thz
from singlepixel.studies.tuning import Ladder

TINY_THZ = thz_experiments.Scale(2, 1, 1, (24,), (16,), (0.5, 0.7, 0.8), small=24, large=24)


@pytest.fixture
def tiny(monkeypatch):
    """Small scenes, next to no tuning, and no time spent on drawing or on repeating for a clock."""
    monkeypatch.setattr(thz, "QUICK", TINY_THZ)
    for method in steps.LADDERS:
        monkeypatch.setitem(steps.LADDERS, method, {"max_iterations": Ladder((20,), 20)})
    monkeypatch.setitem(steps.LADDERS, "bsbl", {"noise": Ladder((0.01,), 0.01)})
    for module in (steps, ghost_steps):
        monkeypatch.setattr(module, "cpu_seconds", lambda job: (job(), 1.0)[1])
    for name in ("draw_charts", "draw_gallery"):
        monkeypatch.setattr(page, name, lambda *_: b"")
    # Our default method has its own tests, and would take most of the time here.
    monkeypatch.setitem(METHODS, "auto", "inverse.Inverse")


def numbers(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_thz_numbers_are_those_of_direct_calls_and_timings_can_follow(tiny, tmp_path):
    data = tmp_path / "R&D's data"
    data.mkdir()
    field = spx.scenes.thz_shapes((211, 401), 2)
    savemat(data / "KAC.mat", {"image": field})
    report, paths = reproduce("thz", tmp_path, data=data, jobs=1, timings=False)
    titles = " ".join(section.title for section in report.sections)
    assert re.findall(r"Figure (\d+)", titles) == [str(number) for number in range(5, 12)]
    assert not any(row["quantity"].startswith("CPU") for row in numbers(paths[1]))
    assert sum(claim.holds is None for claim in report.claims) == 7

    scene, snrs = spx.scenes.thz_shapes(24, 1), []
    for trial in range(2):
        masks = spx.scan_masks(24, 12, kind="gaussian", seed=seed_for(0, 0, trial))
        readings = masks.frames() @ scene
        image = spx.reconstruct(readings, masks, "sl0", noise_std=0, max_iterations=20).image
        snrs.append(10 * np.log10(np.sum(abs(scene) ** 2) / np.sum(abs(image - scene) ** 2)))
    (row,) = (
        row
        for row in numbers(paths[1])
        if (row["chart"], row["method"], row["x"]) == ("S1", "SL0", "0.5")
    )
    assert float(row["mean"]) == pytest.approx(np.mean(snrs))
    assert float(row["std"]) == pytest.approx(abs(snrs[0] - snrs[1]) / 2**0.5)

    with pytest.raises(spx.InputError, match="exists already"):
        reproduce("thz", tmp_path, data=data, jobs=1)
    finished = len(list((tmp_path / "thz-steps").iterdir()))
    report, paths = reproduce("thz", tmp_path, data=data, jobs=1, overwrite=True)
    assert report.run["Steps"].endswith(f" {finished} resumed")
    assert not report.left_out
    verdicts = {claim.statement: claim.holds for claim in report.claims}
    assert None not in verdicts.values()
    assert verdicts["Faster than BZAP"] is False  # the stand-in clock gives all the same time

    html = paths[0].read_text(encoding="utf-8")
    assert "R&D" not in html and str(data) in unescape(html)
    assert not re.search(r"<script|<link|href=|src=\"(?!data:)", html)
    assert paths[2].read_text(encoding="utf-8").count("\n|") == len(report.claims) + 2


def test_thz_without_data_or_the_extra_says_what_is_missing(tiny, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(thz_experiments, "find_spec", lambda name: None)
    with pytest.raises(SystemExit, match="0"):
        main(["reproduce", "thz", "-o", str(tmp_path), "--jobs", "1"])
    for text in (capsys.readouterr().out, (tmp_path / "thz.html").read_text(encoding="utf-8")):
        assert "KAC.mat" in text and ".[rivals]" in text


def test_ghost_without_data_runs_the_letters(tiny, monkeypatch, tmp_path):
    monkeypatch.setattr(ghost_steps, "_tune", lambda *_: {})
    monkeypatch.setattr(ghost_experiments, "GLYPH_RATES", (0.15,))
    report, paths = reproduce("ghost", tmp_path, jobs=1)
    assert {row["method"] for row in numbers(paths[1])} == {"UGI", "Xu-style", "ours"}
    assert all(claim.holds is None for claim in report.claims)
    assert "mnist.npz" in report.left_out[0] and "frey" in report.left_out[1]


def test_ghost_has_every_figure_and_claim(tiny, monkeypatch, tmp_path):
    """With stand-in scores in which the paper's patterns lose, so its claims must fail."""

    def evaluate(scheme, count, snr_db, training, tuning, seed, **tests):
        if "digits" in tests:
            seen = {image.tobytes() for image in (*training, *tuning)}
            assert len(seen) == len(training) + len(tuning)
            assert not seen & {image.tobytes() for image in tests["digits"]}
        outcome = {"options": "{}"}
        for name, images in tests.items():
            for quantity in ("psnr", "mssim", "snr", "noise", "rank"):
                outcome[f"{name}.{quantity}"] = np.full(len(images), 1 if "mdf" in scheme else 2)
            outcome[f"{name}.images"] = ghost_steps.shown(images)
        return outcome

    random = np.random.default_rng(0)
    digits = random.integers(0, 256, (6500, 28, 28), dtype=np.uint8)
    np.savez(tmp_path / "mnist.npz", x_train=digits[:6000], x_test=digits[6000:])
    savemat(tmp_path / "frey_rawface.mat", {"ff": random.integers(0, 256, (560, 1965), np.uint8)})
    monkeypatch.setattr(ghost_steps, "evaluate", evaluate)
    monkeypatch.setattr(ghost_experiments, "find_spec", lambda name: None)
    monkeypatch.setattr(ghost, "find_spec", lambda name: None)
    scale = replace(ghost.QUICK, tests=4, training=100, timed_rates=(0.025,))
    monkeypatch.setattr(ghost, "QUICK", scale)
    report, _ = reproduce("ghost", tmp_path, data=tmp_path, jobs=1)
    titles = {section.title.split(":")[0] for section in report.sections}
    assert titles == {"Table 2", *(f"Figure {number}" for number in range(2, 8))}
    assert all(claim.holds is not None for claim in report.claims)
    assert not any(claim.holds for claim in report.claims if "OGIMDF" in claim.statement)
    assert ["PyTorch" in note for note in report.left_out] == [True]


def test_bad_arguments_are_refused_before_any_work(tmp_path):
    np.savez(tmp_path / "mnist.npz", x_train=np.zeros((3, 5)), x_test=np.zeros((3, 5)))
    for study, options, message in [
        ("laser", {}, ", ".join(reproduction.STUDIES)),
        ("thz", {"data": tmp_path / "absent"}, "folder of data sets"),
        ("thz", {"jobs": 0}, "jobs"),
        ("ghost", {"data": tmp_path}, r"uint8 images of shape \(28, 28\)"),
    ]:
        with pytest.raises(spx.InputError, match=message):
            reproduce(study, tmp_path / "report", **options)
    assert not (tmp_path / "report").exists()


def test_the_faces_original_file_gives_the_same_faces(data, tmp_path):
    faces = datasets.frey_faces(data)
    savemat(tmp_path / "frey_rawface.mat", {"ff": faces.reshape(1965, 560).T})
    np.testing.assert_array_equal(datasets.frey_faces(tmp_path), faces)
