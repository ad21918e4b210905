import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import singlepixel as spx
from tests.kinds import KINDS, blocks


def error(result, scene):
    return np.sqrt(np.mean(np.abs(result.image - scene) ** 2))


def video(patterns, count, is_complex=False):
    scenes = [np.roll(blocks(patterns.shape, is_complex), step, 1) for step in range(count)]
    return spx.simulate(scenes, patterns, noise_std=0.05, seed=0)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("kind", ["pairs", "odd fourier", "speckle", "binary scan", "complex scan"])
def test_a_stream_gives_the_images_of_a_batch(kind, is_complex):
    patterns = KINDS[kind]()
    readings = video(patterns, 3, is_complex)
    stream, images = spx.Stream(patterns, "inverse"), []
    for chunk in np.array_split(readings.ravel(), 10):
        images += [result.image for result in stream.feed(chunk)]
        preview = stream.preview()
        assert preview is None or preview.image.shape == patterns.shape
    np.testing.assert_allclose(
        images, spx.reconstruct(readings, patterns, "inverse").image, 0, 1e-9
    )


@cache
def at_once(method):
    patterns = KINDS["pairs"]()
    readings = video(patterns, 4).ravel()
    return patterns, readings, [r.image for r in spx.Stream(patterns, method).feed(readings)]


@settings(max_examples=8)
@given(st.sampled_from(["auto", "tv"]), st.lists(st.integers(0, 400), max_size=12))
def test_chunks_and_previews_change_no_image(method, cuts):
    patterns, readings, expected = at_once(method)
    stream, images = spx.Stream(patterns, method), []
    for chunk in np.split(readings, sorted(cuts)):
        images += [result.image for result in stream.feed(chunk)]
        stream.preview()
    np.testing.assert_array_equal(images, expected)


def test_an_image_sharpens_while_its_readings_arrive():
    scene, patterns = spx.scenes.resolution_chart(32), spx.hadamard(32)
    stream, errors = spx.Stream(patterns, "inverse"), []
    assert stream.preview() is None
    for chunk in np.split(spx.simulate(scene, patterns, noise_std=0.01, seed=0), [40, 300, 1500]):
        errors.append(error((stream.feed(chunk) or [stream.preview()])[0], scene))
    assert np.all(np.diff(errors) < 0) and errors[-1] < 0.01


def test_previews_use_the_dark_run_the_flat_field_and_the_field_of_view():
    patterns, scene = spx.hadamard(16), 0.5 + blocks((16, 16))
    beam, inside = np.outer(np.linspace(20, 60, 16), np.ones(16)), np.ones((16, 16), bool)
    inside[:, :2] = False
    dark = np.random.default_rng(0).uniform(0, 200, patterns.frame_count)
    flat, readings = spx.simulate([beam * inside, beam * inside * scene], patterns) + dark
    stream = spx.Stream(patterns, "tv", dark=dark, flat=flat, field_of_view=inside)
    stream.feed(readings[:-1])
    assert error(stream.preview(), scene * inside) < 0.1
    assert not stream.preview().image[~inside].any()


def test_a_scan_may_come_a_column_at_a_time():
    patterns = KINDS["tall scan"]()
    readings = spx.simulate(blocks(), patterns).T
    stream = spx.Stream(patterns, "inverse", layout="transposed")
    assert stream.feed(readings[:10]) == []
    np.testing.assert_allclose(stream.preview().image[:, :10], blocks()[:, :10], atol=0.1)
    np.testing.assert_allclose(stream.feed(readings[10:])[0].image, blocks(), atol=1e-9)


def test_video_starts_from_the_previous_frame():
    patterns = spx.hadamard(32, 256)
    scenes = [spx.scenes.resolution_chart(32)] * 2
    first, second = spx.Stream(patterns, "tv").feed(spx.simulate(scenes, patterns, noise_std=0.01))
    assert second.details["iterations"] < first.details["iterations"] / 2


@pytest.mark.parametrize("method", ["auto", "gaussian"])
def test_a_kept_prior_follows_the_scene(method):
    patterns = spx.hadamard(32, 400)
    smooth = np.outer(np.hanning(32), np.hanning(32))
    chart = spx.scenes.resolution_chart(32)
    stream = spx.Stream(patterns, method)
    for scene, noise in ((smooth, 1), (chart, 1), (chart, 0.01), (100 * chart, 1), (0 * chart, 0)):
        readings = spx.simulate([scene] * 2, patterns, noise_std=noise, seed=1)
        for own, result in zip(readings, stream.feed(readings), strict=True):
            afresh = spx.reconstruct(own, patterns, method)
            assert error(result, scene) <= 1.3 * error(afresh, scene) + 1e-9


def test_a_still_scene_keeps_its_prior_for_a_while():
    patterns = spx.hadamard(32, 400)
    scenes = [spx.scenes.resolution_chart(32)] * 26
    results = spx.Stream(patterns).feed(spx.simulate(scenes, patterns, noise_std=0.3, seed=0))
    assert [at for at, result in enumerate(results) if result.r2 is not None] == [0, 24]


def test_memory_does_not_grow():
    patterns = spx.hadamard(32)
    readings, stream = video(patterns, 1)[0], spx.Stream(patterns, "inverse", correct=False)
    stream.feed(readings)
    tracemalloc.start()
    for _ in range(200):
        stream.feed(readings)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 20 * readings.nbytes


def test_restart_missing_readings_and_bad_chunks():
    patterns = KINDS["tall"]()
    readings, stream = spx.simulate(blocks(), patterns), spx.Stream(patterns, "inverse")
    stream.feed(readings[:7])
    with pytest.raises(spx.InputError, match="finite"):
        stream.feed([1, np.nan])
    assert stream.feed([]) == [] and stream.pending == 7
    stream.restart()
    missing = np.arange(len(readings)) == 9
    (result,) = stream.feed(readings + 50 * missing, missing=missing)
    np.testing.assert_allclose(result.image, blocks(), atol=1e-6)
