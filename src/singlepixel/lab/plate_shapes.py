"""The paths that cut one plate out of a sheet, in millimetres, with y downwards."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from singlepixel.errors import Array, InputError

_TINY = 1e-9  # of a millimetre, or a square one


@dataclass(frozen=True)
class Cutter:
    """The width that a cut removes, the thinnest metal that survives, and whether to bridge."""

    kerf: float
    min_web: float
    bridges: bool


@dataclass(frozen=True)
class Openings:
    """Closed paths (corners, 2) from the first cell's corner, and what their bridges cost."""

    paths: list[Array]
    bridges: int
    open_area: float  # before bridging
    lost_area: float


def cut_openings(cells: Array, cell: tuple[float, float], cutter: Cutter) -> Openings:
    """The paths that open `cells` (rows, columns), each of size `cell`, and leave one piece."""
    _require_cuttable(cells, cell, cutter)
    size = np.array(cell[::-1])
    row, start, stop = _runs(cells)
    shape = shapely.union_all(_boxes(np.c_[start, row] * size, np.c_[stop, row + 1] * size))
    area, metal = shape.area, np.pad(~cells, 1, constant_values=True)
    bridges = np.r_[_knots(metal, size, cutter.min_web), _bars(metal, size, cutter.min_web)]
    if bridges.size:
        _require_bridgeable(len(bridges), min(cell), cutter)
        shape = shape.difference(shapely.union_all(bridges))
    parts = shapely.get_parts(shape)
    parts = shapely.simplify(parts[shapely.area(parts) > _TINY], _TINY, preserve_topology=False)
    paths = _inset(parts, cutter.kerf) if cutter.kerf else parts
    corners = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_exterior_ring(paths)]
    return Openings(corners, len(bridges), area, area - shape.area)


def _runs(cells: Array) -> tuple[Array, Array, Array]:
    """The row, first column and end of each run of True along a row."""
    row, edges = np.nonzero(np.diff(cells, prepend=False, append=False))
    return row[::2], edges[::2], edges[1::2]


def _boxes(low: Array, high: Array) -> Array:
    return shapely.box(low[:, 0], low[:, 1], high[:, 0], high[:, 1])


def _require_cuttable(cells: Array, cell: tuple[float, float], cutter: Cutter) -> None:
    opening = web = min(cell)
    if cells.shape[1] == 1:  # slots may span several fine cells
        _, start, stop = _runs(cells.T)
        opening = min(np.min((stop - start) * cell[0], initial=np.inf), cell[1])
        web = np.min((start[1:] - stop[:-1]) * cell[0], initial=np.inf)
    if opening < cutter.kerf + _TINY:
        raise InputError(
            f"Expected openings wider than the kerf of {cutter.kerf:g} mm, found one of "
            f"{opening:g} mm. Use a larger pitch or a finer cutter."
        )
    if web < cutter.min_web - _TINY:
        raise InputError(
            f"Expected webs of at least {cutter.min_web:g} mm, found one of {web:g} mm. Use a "
            "larger pitch or coarser masks, or a smaller --min-web if your cutter can hold it."
        )


def _require_bridgeable(count: int, side: float, cutter: Cutter) -> None:
    found = f"{count} places where metal is loose or meets only at a corner"
    if not cutter.bridges:
        raise InputError(f"Expected metal in one piece, found {found}. Allow bridges.")
    if cutter.min_web > side / 2 + _TINY:
        raise InputError(
            f"Expected a pitch of at least {2 * cutter.min_web:g} mm, to leave room for bridges "
            f"at {found}. Use a larger pitch, or a smaller --min-web if your cutter can hold it."
        )


def _knots(metal: Array, size: Array, web: float) -> Array:
    """A diamond wherever metal meets only at a corner, which holds nothing."""
    first, right, below, across = metal[:-1, :-1], metal[:-1, 1:], metal[1:, :-1], metal[1:, 1:]
    centres = np.argwhere((first == across) & (right == below) & (first != right))[:, ::-1] * size
    diamond = web / np.sqrt(2) * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return np.asarray(shapely.polygons(centres[:, None] + diamond))


def _bars(metal: Array, size: Array, web: float) -> Array:
    """The shortest straight bars that tie every island to the frame, by Kruskal's method.

    A bar lies along the top or left side of its cells, so that each keeps one whole opening.
    """
    pieces, count = ndimage.label(metal, np.ones((3, 3)))  # the knots join the corners
    candidates = []
    for grid, axes in ((pieces, [0, 1]), (pieces.T, [1, 0])):
        row, start, stop = _runs(grid == 0)
        ends, (along, across) = np.c_[grid[row, start - 1], grid[row, stop]], size[axes]
        low = np.c_[(start - 1) * along, (row - 1) * across]
        high = np.c_[(stop - 1) * along, low[:, 1] + web]
        table = np.c_[(stop - start) * along, ends, low[:, axes], high[:, axes]]
        candidates.append(table[ends[:, 0] != ends[:, 1]])
    table = np.concatenate(candidates)
    table = table[table[:, 0].argsort(kind="stable")]
    joined = DisjointSet(range(1, count + 1))
    table = table[[joined.merge(*ends) for ends in table[:, 1:3].astype(int).tolist()]]
    return _boxes(table[:, 3:5], table[:, 5:7])


def _inset(parts: Array, kerf: float) -> Array:
    """The paths half a kerf inside the openings, if they still cut all of each."""
    paths = shapely.buffer(parts, -kerf / 2, join_style="mitre")
    swept = shapely.buffer(paths, kerf / 2 + 1e-6, join_style="mitre")
    if (shapely.get_num_geometries(paths) != 1).any() or not shapely.covers(swept, parts).all():
        raise InputError(
            f"Expected openings wider than the kerf of {kerf:g} mm, found narrower ones beside "
            "the bridges. Use a larger pitch, a smaller --min-web or a finer cutter."
        )
    return paths
