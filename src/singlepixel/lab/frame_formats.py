"""The files that mirror devices take. Each writer streams one batch of binary tiles."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from singlepixel.errors import Array, InputError, require_choice
from singlepixel.lab.devices import Placement

FORMATS = ("bmp", "png", "planes-bmp", "planes-png", "vialux", "vialux-packed")
PLANES = 24
# By the device's width: the bytes in a packed row, and how many of the first are ignored (alp.h).
_VIALUX_ROWS = {1024: (128, 0), 1400: (176, 1), 1920: (256, 0)}


@dataclass(frozen=True)
class FrameWriter:
    """Writes frames in one format. `channels` are the colours of planes 0–7, 8–15 and 16–23."""

    format: str
    placement: Placement
    channels: str

    def __post_init__(self) -> None:
        require_choice(self.format, "format", FORMATS)
        if sorted(self.channels) != ["b", "g", "r"]:
            raise InputError(f"Expected channels such as bgr or grb, found {self.channels!r}.")
        if self.format == "vialux-packed" and self.placement.device.width not in _VIALUX_ROWS:
            raise InputError(
                f"Expected a width of 1024, 1400 or 1920 for packed rows, found "
                f"{self.placement.device.width}, whose padding is not known. Use the format vialux."
            )

    @property
    def bytes_per_frame(self) -> int:
        """About; PNG files are taken to shrink to nothing."""
        mirrors = self.placement.device.width * self.placement.device.height
        return (
            0 if self.format.endswith("png") else mirrors // (1 if self.format == "vialux" else 8)
        )

    def write(self, stem: Path, tiles: Iterable[Array], numbers: range, digits: int) -> Path:
        """Write the frames with these `numbers` as one array, or as a folder of images."""
        if self.format.startswith("vialux"):
            self._write_array(stem.with_suffix(".npy"), tiles, len(numbers))
            return stem.with_suffix(".npy")
        stem.mkdir()
        if self.format.startswith("planes"):
            for number, group in zip(numbers[::PLANES], _groups(iter(tiles)), strict=True):
                self.write_one(stem / f"frames_{number:0{digits}}", group)
        else:
            for number, tile in zip(numbers, tiles, strict=True):
                self.write_one(stem / f"frame_{number:0{digits}}", [tile])
        return stem

    def write_one(self, stem: Path, tiles: Iterable[Array]) -> None:
        """Write one file: a frame, or up to 24 as planes."""
        from PIL import Image

        device, place = self.placement.device, self.placement
        path = stem.with_suffix("." + self.format[-3:])
        if self.format.startswith("planes"):
            screen = place.screen(*place.rows(self._planes(tiles)))
            Image.fromarray(screen).save(path, compress_level=1)
        elif self.format.startswith("vialux"):
            self._write_array(stem.with_suffix(".npy"), tiles, 1)
        elif self.format == "png":
            (tile,) = tiles
            bits = self._packed(tile, -(-device.width // 8)).tobytes()
            Image.frombytes("1", (device.width, device.height), bits).save(path, compress_level=1)
        else:
            # Pillow would unpack the bits and pack them again, which takes longer than the writing.
            (tile,) = tiles
            rows = self._packed(tile, -(-device.width // 32) * 4)
            path.write_bytes(_bmp_header(device.width, *rows.shape) + rows[::-1].tobytes())

    def _packed(self, tile: Array, row_bytes: int, ignored: int = 0) -> Array:
        rows, repeat = self.placement.rows(tile, 8 * row_bytes, 8 * ignored)
        return self.placement.screen(np.packbits(rows, axis=1), repeat)

    def _planes(self, tiles: Iterable[Array]) -> Array:
        colours: list[Array] = []
        for plane, tile in enumerate(tiles):
            colours = colours or [np.zeros(tile.shape, np.uint8) for _ in "rgb"]
            colours["rgb".index(self.channels[plane // 8])] |= tile.astype(np.uint8) << plane % 8
        return np.stack(colours, axis=-1)

    def _write_array(self, path: Path, tiles: Iterable[Array], count: int) -> None:
        place = self.placement
        packing = _VIALUX_ROWS[place.device.width] if self.format == "vialux-packed" else None
        shape = count, place.device.height, packing[0] if packing else place.device.width
        with path.open("wb") as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            npy.write_array_header_1_0(file, header)
            for tile in tiles:
                if packing:
                    file.write(self._packed(tile, *packing).data)
                else:  # the device shows the highest bit, so on is 255
                    file.write(place.screen(*place.rows(tile * np.uint8(255))).data)


def _groups(tiles: Iterator[Array]) -> Iterator[list[Array]]:
    while group := list(islice(tiles, PLANES)):
        yield group


def _bmp_header(width: int, height: int, row_bytes: int) -> bytes:
    """Of an uncompressed 1-bit Windows bitmap, in which 0 is black and 1 is white."""
    size, start = height * row_bytes, 62
    file = struct.pack("<2sI4xI", b"BM", start + size, start)
    image = struct.pack("<IiiHHIIiiII", 40, width, height, 1, 1, 0, size, 3780, 3780, 2, 2)
    return file + image + bytes([0, 0, 0, 0, 255, 255, 255, 0])
