"""`export`: patterns as the files that a mirror device shows."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from singlepixel.errors import Array, InputError, whole_number
from singlepixel.lab.devices import Device, Placement, alignment_frames, find_device, place
from singlepixel.lab.frame_formats import PLANES, FrameWriter
from singlepixel.patterns.dithering import floyd_steinberg
from singlepixel.patterns.patterns import Patterns
from singlepixel.progress import track
from singlepixel.store import FilePath

MANIFEST = "manifest.json"
_PIXELS_AT_ONCE = 2**19
_LARGEST_ARRAY = 2**30  # bytes; a board without a stated capacity gets arrays that load with ease
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Batch:
    """Frames that the board holds at once: a folder or an array, named from the manifest."""

    path: str
    first_frame: int
    frames: int


@dataclass(frozen=True)
class Manifest:
    """What `export` wrote, as in the folder's manifest.json.

    Attributes
    ----------
    patterns : dict
        Their description.
    placement
        The `device`, and the `shape`, `scale`, `top`, `left` and `flip` of the frames on it.
    format, channels, dither
        As given to `export`.
    batches : tuple
        Each with its `path`, `first_frame` and count of `frames`, in the order to show.
    """

    patterns: dict[str, str]
    placement: Placement
    format: str
    channels: str
    dither: bool
    batches: tuple[Batch, ...]

    def describe(self) -> dict[str, str]:
        """Facts for a person, by name."""
        at, (height, width) = self.placement, self.placement.shape
        return {
            "frames": f"{sum(batch.frames for batch in self.batches)}, as {self.format}",
            "batches": f"{len(self.batches)} of up to {self.batches[0].frames} frames",
            "device": f"{at.device.width} wide, {at.device.height} high",
            "area": f"{width * at.scale} wide, {height * at.scale} high, from column {at.left} "
            f"and row {at.top}",
            "pixel": f"{at.scale}×{at.scale} mirrors",
        }


def export(
    patterns: Patterns,
    folder: FilePath,
    device: str | Device,
    *,
    format: str | None = None,
    scale: int | None = None,
    top: int | None = None,
    left: int | None = None,
    flip: str = "none",
    dither: bool = False,
    batch: int | None = None,
    channels: str = "bgr",
    overwrite: bool = False,
) -> Manifest:
    """Write the frames of `patterns` for a mirror device, with alignment frames and a manifest.

    Parameters
    ----------
    patterns : Patterns
        A scan's masks become horizontal stripes.
    folder : path
        It appears only once it is whole.
    device : str or Device
        A name in `DEVICES`, or a size such as "1920x1080" (width by height).
    format : {"bmp", "png", "planes-bmp", "planes-png", "vialux", "vialux-packed"}, optional
        By default the device's own.
    scale : int, optional
        Mirrors along a pixel's side; by default as many as fit.
    top, left : int, optional
        The row and column of the patterns' corner; by default they are centred.
    flip : {"none", "left-right", "up-down", "both"}
        Applied to every frame, to make up for the optics.
    dither : bool
        Whether to show grey frames by Floyd–Steinberg dithering, after enlargement.
    batch : int, optional
        The most frames in a batch; by default what the board holds. No pattern is split.
    channels : str
        The colours that hold planes 0–7, 8–15 and 16–23 of a 24-plane image.
    overwrite : bool
        Whether an earlier export may be replaced. No other folder ever is.
    """
    board = find_device(device)
    placement = place(patterns.shape, board, scale, (top, left), flip)
    writer = FrameWriter(format or board.format, placement, channels.lower())
    steps, total = patterns.coding.frames_per_pattern, patterns.frame_count
    if batch is None:
        is_array = writer.format.startswith("vialux")
        roomy = max(_LARGEST_ARRAY // max(writer.bytes_per_frame, 1), steps) if is_array else total
        batch = board.capacity or roomy
    count = whole_number(batch, "the frames in a batch", steps, board.capacity) // steps
    digits, batches = len(str(total - 1)), []
    starts = range(0, len(patterns), count)
    with _new_folder(Path(folder), total * writer.bytes_per_frame, overwrite) as draft:
        for number, start in enumerate(track(starts, "Batches")):
            chosen = range(start, min(start + count, len(patterns)))
            numbers = range(steps * chosen.start, steps * chosen.stop)
            stem = draft / f"batch_{number:0{len(str(len(starts) - 1))}}"
            path = writer.write(stem, _tiles(patterns, chosen, placement, dither), numbers, digits)
            batches.append(Batch(path.name, numbers.start, len(numbers)))
        (draft / "alignment").mkdir()
        # In every plane, so that a 24-plane image looks the same whichever is shown.
        copies = PLANES if writer.format.startswith("planes") else 1
        for name, frame in alignment_frames(placement).items():
            writer.write_one(draft / "alignment" / name, [placement.turn(frame)] * copies)
        manifest = Manifest(
            patterns.describe(), placement, writer.format, writer.channels, dither, tuple(batches)
        )
        content = {"singlepixel": "export", "format_version": 1} | asdict(manifest)
        (draft / MANIFEST).write_text(json.dumps(content, indent=1), encoding="utf-8")
    return manifest


def _tiles(
    patterns: Patterns, chosen: range, placement: Placement, dither: bool
) -> Iterator[Array]:
    """The binary frames of some patterns; enlarged already if they are dithered."""
    size = max(_PIXELS_AT_ONCE // (patterns.shape[0] * patterns.shape[1]), 1)
    for start in track(chosen[::size], "Frames"):
        frames = patterns[start : min(start + size, chosen.stop)].frames()
        if frames.ndim == 2:
            frames = np.broadcast_to(frames[:, :, None], (len(frames), *patterns.shape))
        if np.iscomplexobj(frames) or frames.min() < -_ROUNDING or frames.max() > 1 + _ROUNDING:
            found = "complex ones" if np.iscomplexobj(frames) else ""
            raise InputError(
                "Expected frames from 0 to 1, which mirrors can show, found "
                f"{found or f'{frames.min():g} to {frames.max():g}'}. Use the pairs or plain "
                "coding for signed patterns, and scale your own frames."
            )
        frames = placement.turn(frames)
        if dither:
            yield from (floyd_steinberg(placement.enlarge(frame)) for frame in frames)
            continue
        on = frames > 0.5
        if np.abs(frames - on).max() > _ROUNDING:
            raise InputError(
                "Expected frames of only 0 and 1, found grey levels, which mirrors cannot show. "
                "Pass --dither (dither=True in Python), or use binary patterns."
            )
        yield from on


@contextmanager
def _new_folder(folder: Path, size: int, overwrite: bool) -> Iterator[Path]:
    """Yield an empty folder, which takes the place of `folder` once it is whole."""
    folder = folder.resolve()
    draft, old = (folder.parent / f".{secrets.token_hex(6)}.{end}" for end in ("partial", "old"))
    try:
        _require_replaceable(folder, overwrite)
        draft.mkdir(parents=True)
        try:
            if size > (free := shutil.disk_usage(draft).free):
                raise InputError(
                    f"These frames need {size / 1e9:,.1f} GB, and {free / 1e9:.1f} GB is free at "
                    f"{folder}. Use the format png, fewer patterns or another disk."
                )
            yield draft
            _require_replaceable(folder, overwrite)
            if folder.exists():
                folder.rename(old)
            draft.rename(folder)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            if old.exists() and not folder.exists():  # the new export could not take its place
                old.rename(folder)
    except OSError as error:
        raise InputError(
            f"Could not write {folder}: {error.strerror or error}. Check its permissions and free "
            "space, and close it in other programs."
        ) from error


def _require_replaceable(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    if not folder.is_dir() or folder == Path.cwd():
        raise InputError(f"Expected the name of a new folder, found {folder}. Choose another.")
    inside = [path for path in folder.rglob("*") if path.is_file()]
    foreign = [path for path in inside if not _is_exported(path.relative_to(folder))]
    if foreign or (inside and not (folder / MANIFEST).exists()):
        raise InputError(
            f"Expected a new folder or an earlier export, found {(foreign or inside)[0]}. Choose "
            "another folder."
        )
    if inside and not overwrite:
        raise InputError(
            f"{folder} holds an export already. Choose another folder, or pass --overwrite "
            "(overwrite=True in Python)."
        )


def _is_exported(path: Path) -> bool:
    batch = r"batch_\d+(\.npy|/frames?_\d+\.(bmp|png))"
    aid = r"alignment/(all_on|all_off|checkerboard|crosshair|letter_f)\.(bmp|png|npy)"
    return bool(re.fullmatch(f"{MANIFEST}|{batch}|{aid}", path.as_posix()))
