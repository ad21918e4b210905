"""Mirror devices, and where patterns go on them."""

import re
from dataclasses import dataclass

import numpy as np

from singlepixel.errors import Array, InputError, require_choice, whole_number

MAX_SIDE = 16384
FLIPS = {"none": (), "left-right": (-1,), "up-down": (-2,), "both": (-2, -1)}


@dataclass(frozen=True)
class Device:
    """A binary modulator.

    Attributes
    ----------
    width, height : int
        In mirrors.
    capacity : int, optional
        How many binary frames its board holds.
    format : str
        What `export` writes for it by default.
    """

    width: int
    height: int
    capacity: int | None = None
    format: str = "bmp"

    def __post_init__(self) -> None:
        whole_number(self.width, "the device's width", high=MAX_SIDE)
        whole_number(self.height, "the device's height", high=MAX_SIDE)


DEVICES = {
    "dlp6500": Device(1920, 1080, 400),
    "dlp9000": Device(2560, 1600, 480),
    "vialux-xga": Device(1024, 768, format="vialux"),
    "vialux-sxga+": Device(1400, 1050, format="vialux"),
    "vialux-1080p": Device(1920, 1080, format="vialux"),
    "vialux-wuxga": Device(1920, 1200, format="vialux"),
    "xga": Device(1024, 768),
    "wxga": Device(1280, 800),
    "1080p": Device(1920, 1080),
}


def find_device(device: str | Device) -> Device:
    """A preset by its name, or any size written as makers do: WIDTHxHEIGHT."""
    if isinstance(device, Device):
        return device
    name = str(device).strip().lower()
    if size := re.fullmatch(r"(\d+) *[x×] *(\d+)", name):
        return Device(int(size[1]), int(size[2]))
    require_choice(name, "device", [*DEVICES, "a size such as 1920x1080"])
    return DEVICES[name]


@dataclass(frozen=True)
class Placement:
    """Frames of `shape`, flipped, enlarged by `scale`, with their corner at `top` and `left`."""

    device: Device
    shape: tuple[int, int]
    scale: int
    top: int
    left: int
    flip: str

    def enlarge(self, frame: Array) -> Array:
        """A frame at the mirrors' resolution."""
        return frame.repeat(self.scale, 1).repeat(self.scale, 0)

    def turn(self, frames: Array) -> Array:
        return np.flip(frames, FLIPS[self.flip])

    def rows(self, tile: Array, width: int | None = None, shift: int = 0) -> tuple[Array, int]:
        """A tile's distinct rows, as wide as the device or `width`, and how often each repeats.

        A tile is a frame before or after enlargement. Further axes, such as colour, are kept.
        """
        repeat = self.scale * self.shape[0] // len(tile)
        rows = np.zeros((len(tile), width or self.device.width, *tile.shape[2:]), np.uint8)
        left = self.left + shift
        rows[:, left : left + repeat * tile.shape[1]] = tile.repeat(repeat, 1)
        return rows, repeat

    def screen(self, rows: Array, repeat: int) -> Array:
        """All the device's rows, with the mirrors around the pattern off."""
        screen = np.zeros((self.device.height, *rows.shape[1:]), np.uint8)
        used = screen[self.top : self.top + repeat * len(rows)]
        used.reshape(len(rows), repeat, *rows.shape[1:])[:] = rows[:, None]
        return screen


def place(
    shape: tuple[int, int],
    device: Device,
    scale: int | None,
    corner: tuple[int | None, int | None],
    flip: str,
) -> Placement:
    """By default as large as fits, and centred. `corner` is (top, left)."""
    require_choice(flip, "flip", FLIPS)
    sides = np.array([device.height, device.width])
    least = [0 if at is None else whole_number(at, "the corner's place", 0) for at in corner]
    most = int(((sides - least) // shape).min())
    scale = max(most, 1) if scale is None else whole_number(scale, "scale")
    if scale > most:
        raise InputError(
            f"Expected frames that fit {device.width}×{device.height} mirrors (width × height), "
            f"found {shape[1] * scale}×{shape[0] * scale} from column {least[1]}, row {least[0]}. "
            + (f"Use a scale of at most {most}." if most > 0 else "Use smaller patterns.")
        )
    centred = (sides - scale * np.array(shape)) // 2
    top, left = (int(own if at is None else at) for at, own in zip(corner, centred, strict=True))
    return Placement(device, shape, scale, top, left, flip)


def alignment_frames(placement: Placement) -> dict[str, Array]:
    """Frames for setting up the optics, at the mirrors' resolution and over the patterns' area."""
    height, width = placement.shape
    down, across = np.ogrid[: height * placement.scale, : width * placement.scale]
    y, x = (down + 0.5) / down.size, (across + 0.5) / across.size
    square = placement.scale * max(min(height, width) // 8, 1)
    line = max(min(down.size, across.size) // 200, 1)
    stem = (x > 0.2) & (x < 0.35) & (y > 0.1) & (y < 0.9)
    arms = ((y > 0.1) & (y < 0.25) & (x < 0.8)) | ((y > 0.42) & (y < 0.57) & (x < 0.65))
    return {
        "all_on": np.ones(stem.shape, bool),
        "all_off": np.zeros(stem.shape, bool),
        "checkerboard": (down // square + across // square) % 2 == 0,
        "crosshair": (abs(y - 0.5) * down.size < line) | (abs(x - 0.5) * across.size < line),
        "letter_f": stem | (arms & (x > 0.2)),
    }
