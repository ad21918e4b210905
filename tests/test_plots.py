import numpy as np

from singlepixel import plots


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
