"""A plate as SVG and DXF, in millimetres. Layers come in the order in which to work."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from ezdxf import units
from ezdxf.enums import TextEntityAlignment
from ezdxf.filemanagement import new

from singlepixel.errors import Array

# Each layer's colour, by name and in AutoCAD's index. Many cutters tell jobs apart by colour.
_LAYERS = {
    "engrave": ("blue", 5),
    "openings": ("red", 1),
    "dowels": ("red", 1),
    "outline": ("magenta", 6),
}
_BORDER = 1  # of paper around the outline


@dataclass(frozen=True)
class Drawing:
    """A plate seen from its engraved side, with y downwards from its top left corner.

    Attributes
    ----------
    size : (width, height)
        Once finished.
    kerf, dowel : float
        The cut's width, and the finished diameter of the `holes` (3, 2).
    openings : list of (corners, 2)
        The cutter's paths.
    number : str
        It stands at the right end of the bottom `margin`, where there is no hole.
    """

    size: tuple[float, float]
    margin: float
    kerf: float
    dowel: float
    holes: Array
    openings: list[Array]
    number: str

    def write_svg(self, path: Path) -> None:
        pad = _BORDER + self.kerf
        width, height = (side + 2 * pad for side in self.size)
        root = ElementTree.Element(
            "svg",
            xmlns="http://www.w3.org/2000/svg",
            width=f"{width:.5f}mm",
            height=f"{height:.5f}mm",
            viewBox=f"{-pad:.5f} {-pad:.5f} {width:.5f} {height:.5f}",
        )
        add, hairline = ElementTree.SubElement, {"fill": "none", "stroke-width": "0.01"}
        layers = {
            name: add(root, "g", hairline, id=name, stroke=colour)
            for name, (colour, _) in _LAYERS.items()
        }
        for layer, corners in self._paths():
            add(layers[layer], "polygon", points=" ".join(f"{x:.5f},{y:.5f}" for x, y in corners))
        for x, y in self.holes:
            add(layers["dowels"], "circle", cx=f"{x:.5f}", cy=f"{y:.5f}", r=f"{self._radius:.5f}")
        x, y, tall = self._label
        font = {"font-family": "sans-serif", "font-size": f"{1.4 * tall:g}", "text-anchor": "end"}
        text = add(layers["engrave"], "text", font, x=f"{x:g}", y=f"{y:g}", fill="blue")
        text.text = self.number
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)

    def write_dxf(self, path: Path) -> None:
        document = new("R2000", units=units.MM)
        for name, (_, colour) in _LAYERS.items():
            document.layers.add(name, color=colour)
        space, top = document.modelspace(), self.size[1]  # in DXF, y runs upwards
        x, y, tall = self._label
        text = space.add_text(self.number, height=tall, dxfattribs={"layer": "engrave"})
        text.set_placement((x, top - y), align=TextEntityAlignment.RIGHT)
        for x, y in self.holes.tolist():
            space.add_circle((x, top - y), self._radius, dxfattribs={"layer": "dowels"})
        for layer, corners in self._paths():
            points = [(x, top - y) for x, y in corners]
            space.add_lwpolyline(points, close=True, dxfattribs={"layer": layer})
        document.saveas(path)

    @property
    def _radius(self) -> float:
        return (self.dowel - self.kerf) / 2

    @property
    def _label(self) -> tuple[float, float, float]:
        """Where the number's baseline ends, and the height of its digits."""
        return self.size[0] - 0.25 * self.margin, self.size[1] - 0.35 * self.margin, self.margin / 4

    def _paths(self) -> list[tuple[str, list[list[float]]]]:
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        outline = square * np.add(self.size, self.kerf) - self.kerf / 2
        inner = [("openings", corners.tolist()) for corners in self.openings]
        return [*inner, ("outline", outline.tolist())]
