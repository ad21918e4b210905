"""Pictures and stacks of them, as grey levels: (height, width) or (pages, height, width)."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from singlepixel.errors import Array, InputError
from singlepixel.files.entry import Entry
from singlepixel.files.layouts import name_order
from singlepixel.progress import track

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", ".bmp", ".jpg", ".jpeg", ".gif", ".pgm", ".pbm", *TIFF_SUFFIXES)

_GREY_MODES = {"1": "bool", "I;16": "uint16", "I;16B": "uint16", "I": "uint16", "F": "float32"}
_LUMA = np.array([0.299, 0.587, 0.114])  # the weights of Pillow's own conversion


def image_entries(path: Path) -> dict[str, Entry]:
    """The picture, or the stack of pages, in one file."""
    return {"image": _tiff(path) if path.suffix.lower() in TIFF_SUFFIXES else _picture(path)}


def folder_entries(folder: Path) -> dict[str, Entry]:
    """A folder's pictures as one stack, in the order of their names, with 2 before 10."""
    paths = sorted(
        (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES and p.name[0] != "."),
        key=lambda p: name_order(p.name),
    )
    if not paths:
        raise InputError(f"Expected pictures in the folder {folder}, found none. Name a file.")
    pages = [image_entries(path)["image"] for path in paths]
    shape, dtype = pages[0].shape, pages[0].dtype
    for path, page in zip(paths, pages, strict=True):
        if (page.shape, page.dtype) != (shape, dtype):
            raise InputError(
                f"Expected every picture to be {shape} {dtype} like {paths[0].name}, found "
                f"{page.shape} {page.dtype} in {path}. Move it out of the folder."
            )

    def load() -> Array:
        return np.stack([page.load() for page in track(pages, "Reading pictures")])

    return {"images": Entry((len(pages), *shape), dtype, load, is_picture=True)}


def unit_scale(values: Array) -> Array:
    """Map a picture's unsigned grey levels to [0, 1]. Levels of only 0 and 1 stay as they are."""
    if values.dtype.kind != "u" or values.max() <= 1:
        return values
    return values / np.iinfo(values.dtype).max


def _picture(path: Path) -> Entry:
    with Image.open(path) as image:
        pages, mode = getattr(image, "n_frames", 1), image.mode
        shape = (pages, image.height, image.width)[pages == 1 :]
        if image.format == "GIF" and not path.read_bytes().rstrip(b"\0\r\n").endswith(b";"):
            raise EOFError("its end mark is missing")  # Pillow would give the frames before the cut
    dtype = np.dtype(_GREY_MODES.get(mode, "uint8"))

    def load() -> Array:
        with Image.open(path) as image:
            stack = [
                np.array(page if mode in _GREY_MODES else page.convert("L"))
                for page in ImageSequence.Iterator(image)
            ]
        return np.array(stack, dtype).reshape(shape)

    return Entry(shape, dtype, load, is_picture=True)


def _tiff(path: Path) -> Entry:
    import tifffile

    with tifffile.TiffFile(path) as file:
        # Each page points to the next. tifffile would drop those past a cut, or follow a loop.
        if (pointer := file.pages.next_page_offset) is not None:
            file.filehandle.seek(pointer)
            if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
                raise EOFError(f"no page follows page {len(file.pages)}")
        # A stack that was written page by page is one series a page.
        count, series = len(file.series), file.series[0]
        if any(other.shape != series.shape for other in file.series):
            raise InputError(f"Expected pages of one size in {path}, found several. Split it.")
        axes, shape, dtype = "Q" + series.axes, (count, *series.shape), series.dtype
        photometric, palette = series.keyframe.photometric, series.keyframe.colormap
    colour = axes.find("S") if photometric == tifffile.PHOTOMETRIC.RGB else -1
    grey_shape = tuple(side for axis, side in enumerate(shape) if axis != colour)[count == 1 :]

    def load() -> Array:
        with tifffile.TiffFile(path) as file:
            values = np.stack([series.asarray() for series in file.series]).reshape(shape)
        if colour >= 0:
            grey = np.moveaxis(values, colour, -1)[..., :3] @ _LUMA
            values = (grey if dtype.kind == "f" else np.rint(grey)).astype(dtype)
        elif photometric == tifffile.PHOTOMETRIC.PALETTE and palette is not None:
            values = np.rint(_LUMA @ palette).astype(np.uint16)[values.astype(int)]
        elif photometric == tifffile.PHOTOMETRIC.MINISWHITE and dtype.kind == "u":
            values = ~values
        return values.reshape(grey_shape)

    return Entry(grey_shape, dtype, load, is_picture=True)
