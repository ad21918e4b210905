from io import BytesIO

import numpy as np
from PIL import Image

from singlepixel.studies.figures import draw_charts, draw_gallery
from singlepixel.studies.report import Chart, Gallery


def colours(png):
    return {tuple(pixel) for pixel in np.asarray(Image.open(BytesIO(png))).reshape(-1, 4)[:, :3]}


def test_a_method_keeps_its_colour_when_others_are_absent():
    lines = Chart("", "x", "y", {"second": {1: np.array([1.0, 2]), 2: np.array([3.0])}})
    bars = Chart("", "x", "y", {"second": {"word": np.array([1.0, 2])}}, log=True)
    seen = colours(draw_charts([lines, bars], ["first", "second"]))
    assert (0x00, 0x72, 0xB2) in seen and (0xD5, 0x5E, 0x00) not in seen


def test_a_gallery_with_a_gap_keeps_one_grey_scale():
    rows = {"a": {"x": np.full((4, 4), 0.6j)}, "b": {"y": np.full((4, 4), 0.6)}}
    picture = np.asarray(Image.open(BytesIO(draw_gallery(Gallery("", rows)))).convert("L"))
    assert np.mean(picture == 153) > 0.2
