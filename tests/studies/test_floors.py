"""The papers' central claims, on their own data, with every scheme tuned as in the studies."""

import json

import numpy as np

from singlepixel.studies import datasets
from singlepixel.studies.ghost.steps import evaluate
from singlepixel.studies.thz import steps


def test_the_real_scene_is_the_standard_one(data):
    scene = datasets.resized(datasets.thz_image(data), 128)
    np.testing.assert_allclose(scene, np.load(data / "thz_image" / "scene_128.npy"), atol=1e-6)


def test_tuning_never_sees_the_reported_masks(monkeypatch):
    case, seen = steps.Case("S0", 16, 0.5, 2), []
    job = steps._job
    monkeypatch.setattr(steps, "_job", lambda *given: seen.append(given[2].frames()) or job(*given))
    steps.tune("sl0", case, np.ones((16, 16)), 2, 0)
    tuned = {masks.tobytes() for masks in seen}
    seen.clear()
    steps.trials("sl0", case, np.ones((16, 16)), {}, 5, 0)
    reported = {masks.tobytes() for masks in seen}
    assert (len(tuned), len(reported), len(tuned & reported)) == (2, 5, 0)


def test_bsbl_beats_the_five_rivals_on_the_real_scene(data):
    case, scene = steps.Case("real", 64, 0.7, 5), datasets.resized(datasets.thz_image(data), 64)

    def snr(method):
        options = json.loads(steps.tune(method, case, scene, 1, 0)["options"])
        return steps.trials(method, case, scene, options, 4, 0)["snr"].mean()

    assert snr("bsbl") > max(map(snr, steps.RIVALS))


def test_the_papers_patterns_beat_unoptimised_ones_at_a_low_rate(data):
    training, tests = datasets.mnist(data)
    designed, plain = (
        evaluate(scheme, 51, None, training[:5000], training[-8:], 0, digits=tests[:20])
        for scheme in ("mdf", "ugi")
    )
    assert designed["digits.psnr"].mean() > plain["digits.psnr"].mean() + 1.5
    assert designed["digits.mssim"].mean() > plain["digits.mssim"].mean()
