"""`export_plates`: patterns as drawings from which to cut metal masks."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.lengths import Length, Pitch, parse_length, parse_pitch
from singlepixel.patterns.cyclic import CyclicOperator
from singlepixel.patterns.matrix import ScanOperator
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.store import FilePath, atomic_write, require_writable

MAX_PLATES, MAX_CELLS = 2048, 2**20
_OURS = re.compile(r"plate_(\d+\.(svg|dxf)|positions\.csv)")
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Plates:
    """What `export_plates` wrote. Lengths are millimetres, and sizes (height, width).

    Attributes
    ----------
    count : int
    size, cell : (height, width)
        Of a finished plate, and of one of its cells.
    kerf, min_web : float
    bridges : int
        On all the plates.
    bridged_share : float
        Of the open area, on the plate that loses most to its bridges.
    window : (height, width) or None
        Of the fixed opening behind which a cyclic plate slides.
    """

    count: int
    size: tuple[float, float]
    cell: tuple[float, float]
    kerf: float
    min_web: float
    bridges: int
    bridged_share: float
    window: tuple[float, float] | None

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        size = "{:g} mm high, {:g} mm wide".format
        share = f"{'up to ' * (self.count > 1)}{self.bridged_share:.2%} of a plate's open area"
        bridges = f"{self.bridges}, {self.min_web:g} mm wide; they take {share}"
        return {
            "plates": f"{self.count}, {size(*self.size)}",
            "cell": size(*self.cell),
            "kerf": f"{self.kerf:g} mm, allowed for" if self.kerf else "none: finished sizes",
            "bridges": bridges if self.bridges else "none needed",
        } | ({"window": size(*self.window)} if self.window else {})


def export_plates(
    patterns: Patterns,
    folder: FilePath,
    pitch: Pitch,
    *,
    slot_width: Length | None = None,
    kerf: Length = 0,
    min_web: Length = 0.1,
    bridges: bool = True,
    margin: Length = 10,
    dowel: Length = 3,
    overwrite: bool = False,
) -> Plates:
    """Write each plate as SVG and DXF, with three dowel holes and its number.

    Lengths are numbers of millimetres, or text such as "50um".

    Parameters
    ----------
    patterns : Patterns
        With frames of 0 (metal) and 1 (open). Each frame or scan mask is a plate. Cyclic patterns
        are one sliding plate, with a table of its positions.
    folder : path
    pitch : length or (height, width)
        Of a pixel.
    slot_width : length, optional
        Of a scan's slots; by default the image's whole width.
    kerf : length
        The width that the cutter removes. Paths move half of it into the waste.
    min_web : length
        The thinnest metal that may be left, and the width of a bridge.
    bridges : bool
        Whether to bridge metal that is loose or meets only at a corner, or to refuse it.
    margin, dowel : length
        The width of the frame around the cells, and the diameter of the holes in it.
    overwrite : bool
        Whether the folder's earlier plates may be replaced. They all go; other files stay.
    """
    try:
        from singlepixel.lab.plate_drawings import Drawing
        from singlepixel.lab.plate_shapes import Cutter, cut_openings
    except ImportError as error:
        raise InputError(
            'Plates need the extra `plates`. In your clone, run: pip install ".[plates]"'
        ) from error

    folder, operator, cell = Path(folder), patterns.operator, parse_pitch(pitch)
    earlier = {path for path in folder.glob("plate_*") if _OURS.fullmatch(path.name)}
    for path in sorted(earlier):
        require_writable(path, overwrite=overwrite)
    if isinstance(operator, ScanOperator):
        whole = cell[1] * patterns.shape[1]
        cell = cell[0], whole if slot_width is None else parse_length(slot_width, "the slot width")
    elif slot_width is not None:
        raise InputError("Expected a scan's masks for a slot width, found 2-D patterns. Omit it.")
    kerf, min_web = parse_length(kerf, "the kerf", zero=True), parse_length(min_web, "the web")
    margin, dowel = parse_length(margin, "the margin"), parse_length(dowel, "the dowel")
    if dowel <= kerf or margin < (least := dowel + max(dowel, 2 * min_web)):
        raise InputError(
            f"Expected dowel holes wider than the kerf, found {dowel:g} mm."
            if dowel <= kerf
            else f"Expected a margin of at least {least:g} mm around dowel holes of {dowel:g} mm, "
            f"found {margin:g} mm. Widen it, or use a smaller --dowel."
        )
    masks, cutter = _masks(patterns), Cutter(kerf, min_web, bridges)
    cuts = [cut_openings(masks[n], cell, cutter) for n in track(range(len(masks)), "Plates")]

    height, width = np.multiply(masks.shape[1:], cell).tolist()
    # The holes form a right triangle. With unequal legs, it fits its pins in only one way.
    left = margin + dowel * (abs(width - height) < dowel)
    size = width + 2 * left, height + 2 * margin
    holes = margin / 2 + np.array([[0, 0], [1, 0], [0, 1]]) * np.subtract(size, margin)
    writers: dict[Path, Callable[[Path], None]] = {}
    for n, cut in enumerate(cuts):
        number = f"{n:0{len(str(len(cuts) - 1))}}"
        paths = [np.add(path, (left, margin)) for path in cut.paths]
        drawing = Drawing(size, margin, kerf, dowel, holes, paths, number)
        writers[folder / f"plate_{number}.svg"] = drawing.write_svg
        writers[folder / f"plate_{number}.dxf"] = drawing.write_dxf
    window = None
    if isinstance(operator, CyclicOperator):
        window = patterns.shape[0] * cell[0], patterns.shape[1] * cell[1]
        writers[folder / "plate_positions.csv"] = partial(_write_positions, operator, cell)
    with ExitStack() as drafts:  # no file is replaced until all are whole
        for path in track(list(writers), "Drawings"):
            writers[path](drafts.enter_context(atomic_write(path, overwrite=overwrite)))
    for path in earlier - writers.keys():
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"Could not remove the earlier {path}. Delete it by hand.") from error
    share = max(cut.lost_area / (cut.open_area or 1) for cut in cuts)
    count = sum(cut.bridges for cut in cuts)
    return Plates(len(cuts), size[::-1], cell, kerf, min_web, count, share, window)


def _masks(patterns: Patterns) -> Array:
    """(plates, rows, columns), True where open."""
    operator, (height, width) = patterns.operator, patterns.shape
    count, cells = patterns.frame_count, height * (1 if patterns.kind == "scan" else width)
    if isinstance(operator, CyclicOperator):
        count, cells = 1, (2 * height - 1) * (2 * width - 1)
    if count > MAX_PLATES or count * cells > MAX_CELLS:
        raise InputError(
            f"Expected up to {MAX_PLATES} plates with {MAX_CELLS:,} cells in all, found {count} "
            f"with {count * cells:,}. Use fewer or smaller patterns; cyclic ones need one plate."
        )
    frames = operator.plate() if isinstance(operator, CyclicOperator) else patterns.frames()
    masks = frames.real > 0.5
    if abs(frames - masks.astype(float)).max() > _ROUNDING:
        found = "negative" if frames.real.min() < 0 else "grey"
        raise InputError(
            "Expected masks of only 0 and 1, which metal can show, found "
            f"{'complex' if np.iscomplexobj(frames) else found} values. Use binary masks, or the "
            "pairs or plain coding."
        )
    return masks.reshape(count, masks.shape[1] if patterns.kind == "scan" else masks.shape[-2], -1)


def _write_positions(operator: CyclicOperator, cell: tuple[float, float], path: Path) -> None:
    down, across = np.divmod(operator.shifts, operator.shape[1])
    table = np.c_[np.arange(len(down)), across * cell[1], down * cell[0]]
    np.savetxt(path, table, "%.9g", ",", header="reading,left_mm,up_mm", comments="")
