import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageDraw
from scipy import ndimage

import singlepixel as spx
from singlepixel.cli import main

ezdxf = pytest.importorskip("ezdxf")
shapely = pytest.importorskip("shapely")

DOTS = 100  # in a millimetre
SMALL = {"margin": 2, "dowel": 1}
SLOTS = spx.Patterns.from_scan_masks([[1, 1, 0, 1, 0], [0, 1, 1, 1, 0]], 8)
ISLAND = spx.Patterns.from_array([np.pad([[0]], 1, constant_values=1)])
CHECKERS = spx.Patterns.from_array([[[1, 0, 1], [0, 1, 0], [1, 0, 1]]])


def read(path):
    """The openings, outline, holes (x, y, radius) and number, with y downwards."""
    if path.suffix == ".svg":
        root = ElementTree.parse(path).getroot()
        sides = [f"{side}mm" for side in root.get("viewBox").split()[2:]]
        assert [root.get("width"), root.get("height")] == sides
        layers = {group.get("id"): list(group) for group in root}
        openings, (outline,) = (
            [np.array([p.split(",") for p in e.get("points").split()], float) for e in layers[name]]
            for name in ("openings", "outline")
        )
        holes = [[float(e.get(name)) for name in ("cx", "cy", "r")] for e in layers["dowels"]]
        return openings, outline, np.array(holes), [e.text for e in layers["engrave"]]
    document = ezdxf.readfile(path)
    assert document.units == ezdxf.units.MM
    assert not document.audit().has_errors
    layers = document.modelspace().groupby("layer")
    openings, (outline,) = (
        [np.array(e.get_points("xy")) for e in layers.get(name, []) if e.closed]
        for name in ("openings", "outline")
    )
    top = outline[:, 1].max() + outline[:, 1].min()
    holes = [[e.dxf.center.x, top - e.dxf.center.y, e.dxf.radius] for e in layers["dowels"]]
    *openings, outline = (np.c_[path[:, 0], top - path[:, 1]] for path in (*openings, outline))
    return openings, outline, np.array(holes), [e.dxf.text for e in layers["engrave"]]


def cut(path, kerf):
    """The metal that is left once a round beam has followed every path, as dots."""
    openings, outline, _, _ = read(path)
    sheet = Image.new("1", tuple(np.rint(DOTS * (outline[2] - kerf / 2)).astype(int)), 1)
    for corners in openings:
        ImageDraw.Draw(sheet).polygon(np.rint(DOTS * corners).ravel().tolist(), fill=0)
    return ndimage.distance_transform_edt(sheet) > DOTS * kerf / 2


def check(path, cells, cell, kerf=0, web=0.1):
    metal = cut(path, kerf)
    rows, columns = (
        np.rint(dots / 2 + DOTS * side * (np.arange(count) + 0.5 - count / 2)).astype(int)
        for dots, side, count in zip(metal.shape, cell, cells.shape, strict=True)
    )
    np.testing.assert_array_equal(~metal[np.ix_(rows, columns)], cells)
    # One piece, even after wearing away all that is a little thinner than a web.
    assert ndimage.label(ndimage.distance_transform_edt(metal) > DOTS * web / 2 - 2)[1] == 1
    openings = [shapely.Polygon(corners) for corners in read(path)[0]]
    assert all(a.distance(b) > web + kerf - 1e-4 for a, b in combinations(openings, 2))
    return sum(each.buffer(kerf / 2, join_style="mitre").area for each in openings)


@pytest.mark.parametrize("suffix", ["svg", "dxf"])
def test_slots_merge_and_the_kerf_goes_into_the_waste(tmp_path, suffix):
    spx.lab.export_plates(SLOTS, tmp_path, "0.5x0.25mm", kerf="40um")
    openings, outline, holes, number = read(tmp_path / f"plate_0.{suffix}")
    bounds = sorted([*path.min(0), *path.max(0)] for path in openings)
    np.testing.assert_allclose(bounds, [[13.02, 10.02, 14.98, 10.98], [13.02, 11.52, 14.98, 11.98]])
    assert [len(path) for path in openings] == [4, 4]
    np.testing.assert_allclose(outline[[0, 2]], [[-0.02, -0.02], [28.02, 22.52]])
    np.testing.assert_allclose(holes[:, 2], 1.48)
    assert (number, read(tmp_path / f"plate_1.{suffix}")[3]) == (["0"], ["1"])


@pytest.mark.parametrize("width", [0.5, 2.5, 5.5, 30])
def test_the_dowels_fit_in_only_one_way(tmp_path, width):
    spx.lab.export_plates(SLOTS, tmp_path, 0.5, slot_width=width)
    holes = read(tmp_path / "plate_0.svg")[2]
    sides = sorted(np.hypot(*(a - b)[:2]) for a, b in combinations(holes, 2))
    assert min(np.diff(sides)) > 1


@pytest.mark.parametrize("suffix", ["svg", "dxf"])
def test_the_cyclic_plate_slides_through_every_pattern(tmp_path, suffix):
    patterns = spx.cyclic((11, 13), order="scattered")
    plates = spx.lab.export_plates(patterns, tmp_path, (0.5, 0.4), kerf=0.04, **SMALL)
    positions = np.loadtxt(tmp_path / "plate_positions.csv", delimiter=",", skiprows=1)
    cells = np.full((21, 25), np.nan)
    for frame, (_, left, up) in zip(patterns.frames(), positions, strict=True):
        window = cells[round(up / 0.5) :, round(left / 0.4) :][:11, :13]
        assert not (window == 1 - frame).any()
        window[:] = frame
    area = check(tmp_path / f"plate_0.{suffix}", cells, (0.5, 0.4), kerf=0.04)
    assert 0 < plates.bridged_share == pytest.approx(1 - area / (0.2 * cells.sum()), abs=1e-4)


@given(arrays(bool, (7, 6), fill=st.nothing()), st.sampled_from([0, 0.06]))
@settings(max_examples=20)
def test_any_mask_comes_out_in_one_piece(tmp_path_factory, closed, kerf):
    folder = tmp_path_factory.mktemp("plates")
    spx.lab.export_plates(spx.Patterns.from_array([~closed]), folder, 0.4, kerf=kerf, **SMALL)
    check(folder / "plate_0.svg", ~closed, (0.4, 0.4), kerf)


def test_an_island_costs_its_shortest_bar(tmp_path):
    plates = spx.lab.export_plates(ISLAND, tmp_path, (2, 1))
    assert (plates.bridges, plates.bridged_share) == (1, pytest.approx(0.1 * 1 / 16))


@pytest.mark.parametrize(
    ("patterns", "options", "message"),
    [
        (ISLAND, {"bridges": False}, "one piece"),
        (CHECKERS, {"bridges": False}, "one piece"),
        (ISLAND, {"min_web": 0.3}, "room for bridges"),
        (CHECKERS, {"kerf": 0.48, "min_web": 0.25}, "beside the bridges"),
        (ISLAND, {"slot_width": 1}, "scan"),
        (SLOTS, {"min_web": 0.6}, "found one of 0.5 mm"),
        (SLOTS, {"kerf": 0.5}, "wider than the kerf"),
        (SLOTS, {"margin": 4}, "at least 6 mm"),
        (spx.scan_masks(4, 2, kind="gaussian"), {}, "complex"),
        (spx.speckle(4, 2, grey=True), {}, "grey"),
        (spx.hadamard(2, coding="signed"), {}, "negative"),
        (spx.hadamard(256), {}, "2048 plates"),
    ],
)
def test_what_cannot_be_cut_is_never_written(tmp_path, patterns, options, message):
    with pytest.raises(spx.InputError, match=message):
        spx.lab.export_plates(patterns, tmp_path / "plates", 0.5, **options)
    assert not list(tmp_path.iterdir())


def test_fine_cells_and_a_blank_plate_can_be_cut(tmp_path):
    masks = spx.Patterns.from_scan_masks([[0, 1, 1, 0, 0, 1, 1], [0] * 7], 40)
    spx.lab.export_plates(masks, tmp_path, "60um", kerf="70um")
    assert [len(read(tmp_path / f"plate_{n}.dxf")[0]) for n in (0, 1)] == [2, 0]


def test_the_command_replaces_only_earlier_plates_and_only_if_asked(tmp_path, capsys):
    spx.lab.export_plates(SLOTS, tmp_path, 1)
    ISLAND.save(tmp_path / "p.h5")
    line = ["plates", str(tmp_path / "p.h5"), "--pitch", "1mm", "-o", str(tmp_path)]
    for more, status in (([], 2), (["--overwrite"], 0)):
        with pytest.raises(SystemExit) as stopped:
            main(line + more)
        assert stopped.value.code == status
    assert "1.25% of a plate's open area" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"p.h5", "plate_0.svg", "plate_0.dxf"}


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "singlepixel.lab.plate_shapes", raising=False)
    monkeypatch.setitem(sys.modules, "shapely", None)
    with pytest.raises(spx.InputError, match=r'pip install "\.\[plates\]"'):
        spx.lab.export_plates(SLOTS, tmp_path, 1)
