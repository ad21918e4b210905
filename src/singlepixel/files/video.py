"""A batch as a TIFF stack, a GIF or an MP4, read and written one image after another."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from PIL import GifImagePlugin, Image

from singlepixel.errors import Array, InputError, positive_number
from singlepixel.plots import levels
from singlepixel.plots.views import View
from singlepixel.progress import track

FPS = 10
_SIDE = 512  # players smooth a smaller picture as they enlarge it
_LARGEST = 16384  # of a side in H.264
_FASTEST = {".gif": 50, ".mp4": 1000}  # browsers slow down a faster GIF
_GAP = 8
_SHADES = 128  # of a complex image's 256 colours, half are greys and half are phases


def write_tiff(path: Path, view: View) -> None:
    """Write 32-bit floats, with the bands and the pitch. A complex image takes two pages."""

    import tifffile

    def pages() -> Iterator[bytes]:
        for image in map(view.turn, _counted(view, "Writing images")):
            # Amplitude and phase, since few viewers open a complex TIFF.
            for page in (abs(image), np.angle(image)) if view.is_complex else (image,):
                # An array would go through NumPy's `tofile`, which can miss a full disk.
                yield page.astype(np.float32).tobytes()

    batch = view.image.shape[:-2] if view.is_whole else view.chosen.shape
    shape = (*batch, *[2] * view.is_complex, *view.shape)
    scale: dict[str, Any] = {}
    if view.pitch:
        scale = {"resolution": (10 / view.pitch[1], 10 / view.pitch[0]), "resolutionunit": 3}  # cm
    tifffile.imwrite(
        path,
        pages(),
        shape=shape,
        dtype=np.float32,
        bigtiff=bool(np.prod(shape[:-2]) * (4.0 * np.prod(view.shape) + 256) > 2**32 - 2**25),
        rowsperstrip=view.shape[0],
        photometric="minisblack",
        metadata={name: values.tolist() for name, values in view.bands().items()},
        **scale,
    )


def write_movie(
    path: Path,
    view: View,
    *,
    fps: float = FPS,
    limits: Sequence[float] | None = None,
    mask_below: float = levels.WEAK,
) -> None:
    """Write a GIF or an MP4, as the suffix says, on one grey scale."""
    suffix = path.suffix.lower()
    if not 0.01 <= positive_number(fps, "the frame rate") <= _FASTEST[suffix]:
        raise InputError(
            f"Expected 0.01 to {_FASTEST[suffix]} frames a second for {suffix}, found {fps:g}. "
            "To play faster, leave out frames with --slices ::10."
        )
    height, width = _enlarged(view)
    size = (2 * width + _GAP if view.is_complex else width, height)
    if max(size) > _LARGEST:
        raise InputError(
            f"Expected a movie of up to {_LARGEST} pixels a side, found {size[1]}×{size[0]}. "
            "Check the pitch, or write .tiff."
        )
    given = None if limits is None else levels.checked_limits(limits, "the limits")

    def frames() -> Iterator[Image.Image]:
        found = given if given and not view.is_complex else None
        found = found or levels.value_range(_counted(view, "Finding the grey scale"))
        palette = _palette(view.is_complex)
        for image in map(view.turn, _counted(view, "Writing frames")):
            frame = Image.new("P", size)
            for n, panel in enumerate(_panels(image, given or found, found[1], mask_below)):
                large = Image.fromarray(panel).resize((width, height), Image.Resampling.NEAREST)
                frame.paste(large, (n * (width + _GAP), 0))
            frame.putpalette(palette)
            yield frame

    (_write_gif if suffix == ".gif" else _write_mp4)(path, frames(), size, fps)


def _counted(view: View, label: str) -> Iterator[Array]:
    return (
        image for _, image in zip(track(range(len(view.chosen)), label), view.read(), strict=True)
    )


def _enlarged(view: View) -> tuple[int, int]:
    """Height and width, both even as H.264 needs. Square pixels become whole blocks."""
    sides = np.multiply(view.shape, np.divide(view.pitch, min(view.pitch)) if view.pitch else 1)
    factor = int(np.ceil(_SIDE / sides.max()))
    if factor % 2 and (factor > 1 or (np.rint(sides) % 2).any()):
        factor += 1
    height, width = 2 * np.rint(factor * sides / 2)
    return int(height), int(width)


def _panels(image: Array, limits: levels.Limits, peak: float, mask_below: float) -> list[Array]:
    """Indices into `_palette`."""
    if not np.iscomplexobj(image):
        return [levels.stretched(image, limits)]
    top = _SHADES - 1
    phase = levels.masked_phase(image, peak, mask_below)
    coloured = _SHADES + levels.stretched(np.nan_to_num(phase), (-np.pi, np.pi), top)
    coloured[np.isnan(phase)] = round(top * levels.MASK_GREY)
    return [levels.stretched(abs(image), limits, top), coloured]


def _palette(is_complex: bool) -> bytes:
    ramp = np.linspace(0, 1, _SHADES if is_complex else 256)
    colours = np.c_[ramp, ramp, ramp]
    if is_complex:
        from matplotlib import colormaps

        colours = np.r_[colours, colormaps[levels.PHASE_COLOURS](ramp)[:, :3]]
    return levels.stretched(colours, (0, 1)).tobytes()


def _write_gif(path: Path, frames: Iterator[Image.Image], _: tuple[int, int], fps: float) -> None:
    # Pillow's `save` would hold every frame in memory, and merge those that are alike.
    with path.open("wb") as file:
        for n, frame in enumerate(frames):
            if n == 0:
                file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0})[0])
            hundredths = round(100 * (n + 1) / fps) - round(100 * n / fps)
            file.writelines(GifImagePlugin.getdata(frame, duration=10 * hundredths))
        file.write(b";")


def _write_mp4(
    path: Path, frames: Iterator[Image.Image], size: tuple[int, int], fps: float
) -> None:
    try:
        import imageio_ffmpeg
    except ImportError as error:
        raise InputError(
            'MP4 needs the video extra, and GIF does not. In a clone, run: pip install ".[video]".'
        ) from error

    command = [
        imageio_ffmpeg.get_ffmpeg_exe(),
        *f"-v error -xerror -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]}".split(),
        *f"-r {fps} -i - -c:v libx264 -crf 12 -preset veryfast -pix_fmt yuv420p".split(),
        str(path.absolute()),
    ]
    # The package's own writer ignores the exit status, and would pass off a cut file as whole.
    with TemporaryFile() as log:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as encoder,
        ):
            assert encoder.stdin is not None
            encoder.stdin.writelines(frame.convert("RGB").tobytes() for frame in frames)
        if encoder.wait():
            log.seek(0)
            said = log.read(300).decode(errors="replace").strip()
            raise OSError(f"ffmpeg failed ({said or f'status {encoder.returncode}'})")
