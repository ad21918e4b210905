"""From a stored result or an array to figures, movies and stacks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from singlepixel import plots
from singlepixel.errors import Array, InputError, require_choice
from singlepixel.files.arrays import choose_entry, is_2d, list_entries, load_entry
from singlepixel.files.results import require_images
from singlepixel.files.video import write_movie, write_tiff
from singlepixel.plots.views import BAND_UNITS, View
from singlepixel.result import Result
from singlepixel.store import FilePath, atomic_write, open_container, stored_array, stored_content


def _keywords(function: Any) -> set[str]:
    return {name for name, p in signature(function).parameters.items() if p.kind is p.KEYWORD_ONLY}


# The options that each format has a use for.
OPTIONS = {
    **dict.fromkeys((".png", ".pdf", ".svg"), _keywords(plots.figure) | {"dpi"}),
    **dict.fromkeys((".gif", ".mp4"), _keywords(View) | _keywords(write_movie)),
    **dict.fromkeys((".tif", ".tiff"), _keywords(View)),
}


@contextmanager
def open_images(path: FilePath, *, key: str | None = None) -> Iterator[Result | Array]:
    """Yield what a file has to show, for `write_pictures` or `plots.figure`.

    Parameters
    ----------
    path : path
        A stored result, whose arrays stay on disk, so that it may be larger than memory. Or any
        file that `read_array` takes, holding (..., height, width).
    key : str, optional
        The array's name, where the file holds several.
    """
    content = stored_content(path)
    if key is not None or content is None:
        key = key or ("image" if "image" in list_entries(path) else None)
        entry = choose_entry(path, "images", key, None, is_2d)
        yield load_entry(path, entry)
        return
    with open_container(path, "result") as file:
        require_images(file)
        stored = file.get("details", {})
        details = {name: stored_array(stored[name]) for name in BAND_UNITS if name in stored}
        details |= {"inverse": stored["inverse"]} if "inverse" in stored else {}
        method = file["method"].asstr()[()]
        yield Result(file["image"], file.get("std"), None, method, True, details)


def write_pictures(
    paths: Sequence[FilePath],
    source: Result | ArrayLike,
    *,
    overwrite: bool = False,
    **options: Any,
) -> None:
    """Write a result or an array as each path's suffix says.

    Parameters
    ----------
    paths : list of path
        ``.png``, ``.pdf`` and ``.svg`` are figures, ``.gif`` and ``.mp4`` movies on one grey
        scale, and ``.tiff`` a stack of 32-bit floats.
    source : Result or (..., height, width)
    overwrite : bool
        Whether existing files may be replaced.
    **options
        A figure takes those of `plots.figure`, and `dpi`. A stack takes `pitch`, `flip`, `rotate`,
        `slices` and `at`; a movie also `limits`, `mask_below` and `fps`, its frames a second.
    """
    suffixes = [Path(path).suffix.lower() for path in paths]
    for suffix in suffixes:
        require_choice(suffix, "suffix of a picture", OPTIONS)
    for name in options:
        if not any(name in OPTIONS[suffix] for suffix in suffixes):
            takers = [suffix for suffix, names in OPTIONS.items() if name in names]
            raise InputError(
                f"Expected options that suit {', '.join(suffixes)}, found {name}. Leave it out"
                f"{', or write ' * bool(takers)}{', '.join(takers)}."
            )
    for path, suffix in zip(paths, suffixes, strict=True):
        own = _only(options, OPTIONS[suffix])
        if "dpi" in OPTIONS[suffix]:
            dpi = own.pop("dpi", None)
            plots.save(plots.figure(source, **own), path, dpi=dpi, overwrite=overwrite)
            continue
        view = View(source, **_only(own, _keywords(View)))
        with atomic_write(path, overwrite=overwrite) as draft:
            if "fps" in OPTIONS[suffix]:
                write_movie(draft, view, **_only(own, _keywords(write_movie)))
            else:
                write_tiff(draft, view)


def _only(options: Mapping[str, Any], names: set[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}
