from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text
from PIL import Image

from singlepixel import InputError, Result, plots

IMAGE = np.arange(6.0).reshape(2, 3)


def test_an_offset_in_the_first_pixel_does_not_wash_out_the_rest():
    assert plots.grey_levels([[1000, 1], [2, 6]]).tolist() == [[255, 0], [51, 255]]


def test_flat_images_and_a_lone_point():
    assert plots.grey_levels(np.zeros((1, 2))).tolist() == [[0, 0]]
    assert plots.grey_levels([[5, 0, 0]]).tolist() == [[255, 0, 0]]


def test_a_batch_is_tiled_on_one_scale():
    sheet = plots.grey_levels(np.array([0, 1, 5]).reshape(3, 1, 1) * np.ones((1, 2)))
    assert sheet.tolist() == [[0, 0, 0, 51, 51], [0] * 5, [255, 255, 0, 0, 0]]


def test_amplitude_stands_beside_phase():
    figure = plots.amplitude_and_phase([[2j, -3]])
    amplitude, phase = (axes.images[0].get_array() for axes in figure.axes if axes.images)
    np.testing.assert_allclose(amplitude, [[2, 3]])
    np.testing.assert_allclose(phase, [[np.pi / 2, np.pi]])


def pictures(figure):
    return [axes.images[0] for axes in figure.axes if axes.images]


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


def result(image, std=None, **details):
    return Result(np.asarray(image), std, 0.0, "tv", True, details)


@pytest.mark.parametrize(
    ("options", "values", "size"),
    [
        ({}, [[0, 1, 2], [3, 4, 5]], (6, 2)),
        ({"flip": "left-right"}, [[2, 1, 0], [5, 4, 3]], (6, 2)),
        ({"rotate": 90}, [[2, 5], [1, 4], [0, 3]], (2, 6)),
        ({"flip": "up-down", "rotate": -90}, [[0, 3], [1, 4], [2, 5]], (2, 6)),
    ],
)
def test_the_pitch_turns_with_the_image(options, values, size):
    figure = plots.figure(IMAGE, pitch="1x2mm", **options)
    (shown,) = pictures(figure)
    assert shown.get_array().tolist() == values
    assert shown.get_extent() == [0, size[0], size[1], 0]
    box = shown.axes.get_window_extent()
    assert box.width / box.height == pytest.approx(size[0] / size[1])


def test_the_scale_bar_is_as_long_as_it_says():
    figure = plots.figure(np.eye(50), pitch="13.7um")
    figure.draw_without_rendering()
    axes = figure.axes[0]
    bar = axes.artists[0].size_bar.get_children()[0].get_window_extent()
    assert "200 µm" in texts(figure)
    assert bar.width / axes.get_window_extent().width == pytest.approx(200 / 685)


def test_the_inverse_shares_fixed_limits_and_the_deviation_has_its_own():
    stored = result(IMAGE, IMAGE / 10, inverse=IMAGE + 7)
    shown = pictures(plots.figure(stored, limits=(-1, 3), inverse=True, deviation=True))
    assert [each.get_clim() for each in shown] == [(-1, 3), (-1, 3), (0, 0.5)]
    np.testing.assert_equal([each.get_array() for each in shown], [IMAGE, IMAGE + 7, IMAGE / 10])


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-3, 3))
@settings(max_examples=5)
def test_a_ramp_is_unwrapped_around_a_masked_hole(down, across, start):
    y, x = np.mgrid[:16, :20]
    truth, hole = start + down * y + across * x, np.hypot(y - 8, x - 9) < 3
    noise = 0.01 * np.exp(9j * np.random.default_rng(0).random(hole.shape))
    field = np.where(hole, noise, np.exp(1j * truth))
    phase = pictures(plots.figure(field, unwrap=True))[1].get_array()
    np.testing.assert_array_equal(phase.mask, hole)
    turns = (phase - truth).compressed() / (2 * np.pi)
    np.testing.assert_allclose(turns, round(turns[0]), atol=1e-9)
    assert abs(phase.mean()) <= np.pi + 1e-9


def test_slices_of_a_cube_are_chosen_and_labelled():
    cube = result(np.arange(11)[:, None, None] + IMAGE, frequencies=np.linspace(0.5, 1.5, 11))

    def shown(source=cube, **options):
        found = pictures(plots.figure(source, **options))
        return {each.axes.get_title(): each.get_array()[0, 0] for each in found}

    assert shown(at=[1.21, 0.5]) == {"1.2 THz": 7, "0.5 THz": 0}
    assert shown(slices=-1) == {"1.5 THz": 10}
    assert list(shown().values()) == [0, 2, 4, 6, 8, 10]
    assert shown(result(cube.image[:1], wavelengths=[532])) == {"532 nm": 0}
    assert shown(cube.image[:4].reshape(2, 2, 2, 3), slices=[2]) == {"image 1, 0": 2}
    with pytest.raises(InputError, match=r"0\.5 to 1\.5 THz"):
        plots.figure(cube, at=500)


def test_text_stays_text_and_nothing_leaves_the_page(tmp_path):
    words = "a <b> & $c_$"
    stored = result(-1e-3 * (IMAGE + 1j), IMAGE, inverse=IMAGE * 1j)
    figure = plots.figure(stored, inverse=True, deviation=True, title=words, width="170mm")
    drawn = figure.get_tightbbox()
    assert figure.get_figwidth() == pytest.approx(170 / 25.4)
    assert all(figure.bbox_inches.contains(*corner) for corner in drawn.corners())
    for suffix in ("svg", "pdf"):
        plots.save(figure, tmp_path / f"f.{suffix}")
    assert words in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()
    assert b"/FontFile2" in (tmp_path / "f.pdf").read_bytes()  # TrueType


def test_a_notebook_gets_a_png_even_of_an_empty_field():
    with Image.open(BytesIO(plots.png_bytes(result(0j * IMAGE)))) as picture:
        assert picture.format == "PNG"
        assert picture.width < 1000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pitch": "0.5"}, "with its unit"),
        ({"pitch": "0,5mm"}, "decimal point"),
        ({"pitch": "0mm"}, "above zero"),
        ({"pitch": (1, 2, 3)}, "height by width"),
        ({"limits": (1, 1)}, "higher"),
        ({"rotate": 45}, "90"),
        ({"slices": [1]}, "0 to 0"),
        ({"at": 1}, "neither"),
        ({"unwrap": True}, "complex"),
        ({"deviation": True}, "deviation map"),
        ({"inverse": True}, "reconstruct --inverse"),
        ({"inverse": IMAGE.T}, "shape"),
        ({"colours": "pink-ish"}, "viridis"),
        ({"width": "5mm"}, "width from"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        plots.figure(result(IMAGE), **options)
