"""Write results and readings in the format of the path's suffix, atomically."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike
from PIL import Image

from singlepixel import plots
from singlepixel.errors import Array, InputError, finite_array
from singlepixel.files.pictures import OPTIONS, write_pictures
from singlepixel.files.results import result_fields, store_result
from singlepixel.result import Result
from singlepixel.store import FilePath, atomic_write, require_writable, write_hdf5

_HDF5 = (".h5", ".hdf5")
SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_SUFFIXES = {
    "result": (*OPTIONS, ".npy", ".mat", *_HDF5),
    "readings": (".npy", ".npz", ".mat", *_HDF5, *SEPARATORS),
    "patterns": _HDF5,
    "figure": (".png", ".pdf", ".svg"),
    "picture": tuple(OPTIONS),
}


def check_outputs(paths: Iterable[FilePath], content: str, *, overwrite: bool = False) -> None:
    """Refuse paths that could not be written, before the work of filling them starts.

    Parameters
    ----------
    paths : iterable of path
    content : {"result", "readings", "patterns", "figure", "picture"}
    overwrite : bool
        Whether existing files may be replaced.
    """
    seen = set()
    for path in map(Path, paths):
        require_writable(path, overwrite=overwrite)
        if path.suffix.lower() not in _SUFFIXES[content]:
            raise InputError(
                f"Expected a name ending in {', '.join(_SUFFIXES[content])} for the {content}, "
                f"found {path}. Change its suffix."
            )
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"Expected a folder at {folder}, found a file. Choose another name.")
        if path.resolve() in seen:
            raise InputError(f"Expected different outputs, found {path} twice. Name it once.")
        seen.add(path.resolve())


def write_result(
    path: FilePath,
    result: Result,
    *,
    wavelengths: ArrayLike | None = None,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write a result.

    Parameters
    ----------
    path : path
        ``.h5`` and ``.mat`` hold every field, and ``.npy`` the image. ``.tiff`` holds it as 32-bit
        floats, and ``.png`` as a picture to look at; both show a complex image as amplitude and
        phase. ``.pdf`` and ``.svg`` are its `plots.figure`, with the plain inverse if it holds one.
        ``.gif`` and ``.mp4`` play a batch on one grey scale.
    result : Result
    wavelengths : (bands,), optional
        Of a cube (bands, height, width). They join the `details` of ``.h5`` and ``.mat``, and the
        description of ``.tiff``.
    overwrite : bool
        Whether an existing file may be replaced.
    **options
        Of a picture, as in `write_pictures`: a movie's `fps` and `limits`, a figure's `pitch`, ...
    """
    check_outputs([path], "result", overwrite=overwrite)
    suffix = Path(path).suffix.lower()
    if wavelengths is not None:
        bands = finite_array(wavelengths, "wavelengths")
        if bands.shape != result.image.shape[:-2]:
            raise InputError(
                f"Expected a wavelength for each image of {result.image.shape}, found {bands.size}."
            )
        result = replace(result, details=result.details | {"wavelengths": bands})
    if suffix in _SUFFIXES["figure"] and "inverse" in result.details:
        options = {"inverse": True} | options
    # A PNG file is the bare picture, unless there is something to label.
    bare = suffix == ".png" and not options and "frequencies" not in result.details
    if suffix in OPTIONS and not bare:
        write_pictures([path], result, overwrite=overwrite, **options)
    elif options:
        raise InputError(f"Expected no options for {suffix}, found {', '.join(options)}.")
    elif suffix in _HDF5:
        store_result(path, result, overwrite=overwrite)
    else:
        with atomic_write(path, overwrite=overwrite) as draft:
            if suffix == ".mat":
                _write_mat(draft, result_fields(result))
            else:
                _WRITERS[suffix](draft, result.image)


def write_readings(
    path: FilePath,
    readings: ArrayLike,
    *,
    noise_std: ArrayLike | None = None,
    reference: ArrayLike | None = None,
    frequencies: ArrayLike | None = None,
    overwrite: bool = False,
) -> None:
    """Write readings without loss.

    Parameters
    ----------
    path : path
        ``.npy``, ``.npz``, ``.mat``, ``.h5``, or for at most two axes ``.csv``, ``.tsv`` or
        ``.txt``.
    readings : array
    noise_std : array, optional
        Of each reading. Only ``.npz``, ``.mat`` and ``.h5`` keep it.
    reference : array, optional
        A reference detector's value at each reading. It needs one of those three formats.
    frequencies : (bands,), optional
        In THz, one for each entry of the leading axis. Several need one of those three formats.
    overwrite : bool
        Whether an existing file may be replaced.
    """
    check_outputs([path], "readings", overwrite=overwrite)
    suffix, values = Path(path).suffix.lower(), finite_array(readings, "readings")
    if reference is not None and suffix not in _NAMED_WRITERS:
        raise InputError(f"Expected .h5, .mat or .npz, which can hold a reference, found {path}.")
    given = {"readings": values, "noise_std": noise_std, "reference": reference}
    try:
        named = {
            name: np.broadcast_to(each, values.shape)
            for name, each in given.items()
            if each is not None
        }
    except ValueError as error:
        raise InputError(
            f"Expected noise_std and reference as one number, or one for each reading of "
            f"{values.shape}. Reshape them."
        ) from error
    if frequencies is not None:
        named["frequencies"] = bands = finite_array(frequencies, "frequencies").ravel()
        if bands.size > 1 and bands.shape != values.shape[:1]:
            raise InputError(
                f"Expected a frequency for each entry of the first axis of {values.shape}, "
                f"found {bands.size}."
            )
        if bands.size > 1 and suffix not in _NAMED_WRITERS:
            raise InputError(
                f"Expected .h5, .mat or .npz, which can hold the frequencies, found {path}."
            )
    with atomic_write(path, overwrite=overwrite) as draft:
        if suffix in _NAMED_WRITERS:
            _NAMED_WRITERS[suffix](draft, named)
        else:
            _WRITERS[suffix](draft, values)


def _write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        np.savez(file, **arrays)


def _write_npy(path: Path, values: Array) -> None:
    # `np.save` does not notice when its last kilobytes find no room on the disk.
    values = np.asarray(values, order="C")
    with path.open("wb") as file:
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(values))
        file.write(values.data)


def _write_png(path: Path, image: Array) -> None:
    if np.iscomplexobj(image):
        plots.amplitude_and_phase(image).savefig(path, dpi=150)
    else:
        Image.fromarray(plots.grey_levels(image)).save(path)


def _write_mat(path: Path, variables: Mapping[str, Any]) -> None:
    from scipy.io.matlab import MatWriteError, savemat

    def legal(values: Mapping[str, Any]) -> dict[str, Any]:
        return {
            re.sub(r"\W", "_", name): legal(value) if isinstance(value, Mapping) else value
            for name, value in values.items()
        }

    try:
        with path.open("wb") as file:
            savemat(file, legal(variables), long_field_names=True)
    except MatWriteError as error:
        raise InputError(f"{error}. Write .h5 instead, which MATLAB also reads.") from error


def _write_hdf5(path: Path, arrays: Mapping[str, Any]) -> None:
    with write_hdf5(path) as file:
        file.update(arrays)


def _write_table(path: Path, values: Array) -> None:
    if values.ndim > 2:
        raise InputError(
            f"Expected at most two axes for a text table, found shape {values.shape}. "
            "Write .npy, .mat or .h5 instead."
        )
    separator = SEPARATORS[path.suffix.lower()]
    with path.open("w", encoding="ascii") as file:
        for row in np.atleast_2d(values.T).T.tolist():
            print(*(repr(value).strip("()") for value in row), sep=separator, file=file)


_WRITERS: dict[str, Callable[[Path, Array], None]] = {
    ".npy": _write_npy,
    ".png": _write_png,
    **dict.fromkeys(SEPARATORS, _write_table),
}
_NAMED_WRITERS: dict[str, Callable[[Path, Mapping[str, Any]], None]] = {
    ".npz": _write_npz,
    ".mat": _write_mat,
    **dict.fromkeys(_HDF5, _write_hdf5),
}
