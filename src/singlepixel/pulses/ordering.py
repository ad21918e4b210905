"""Put the pulses of many measurements in the order of the patterns."""

import re
from datetime import datetime, timedelta

import numpy as np

from singlepixel.errors import Array, InputError
from singlepixel.files.layouts import name_order, only_layout
from singlepixel.files.long_form import MASK_WORDS, POSITION_WORDS, scan_places
from singlepixel.patterns.patterns import Patterns
from singlepixel.pulses.records import PulseFormat, Pulses


def pulse_places(samples: list[Pulses], patterns: Patterns, form: PulseFormat) -> Array:
    """For each reading, the number of its pulse among all those of `samples`."""
    shape, first = patterns.readings_shape, samples[0]
    sides = tuple(side for side in first.shape if side > 1)
    total = sum(each.count for each in samples)
    if total != np.prod(shape) or any(each.count != first.count for each in samples):
        found = f"{total} in {len(samples)} measurements" if len(samples) > 1 else _sides(sides)
        raise InputError(
            f"Expected {_sides(shape)} pulses, one for each "
            f"{'mask and position' if len(shape) == 2 else 'frame'}, found {found}. Check that "
            "these are the patterns of this run."
            + " If it stopped early, pass --first."
            * bool(total < np.prod(shape))
        )
    stored = first.metadata.get("layout")
    layout = form.layout or (stored if stored in ("frames-last", "transposed") else None)
    mask, position = _labels(samples, MASK_WORDS), _labels(samples, {*POSITION_WORDS, "x"})
    if len(shape) == 1:
        position = None
    labels = [label for label in (mask, position) if label is not None]
    order = np.arange(len(samples))
    if len(samples) > 1 and len(set(zip(*labels, strict=True))) < len(samples):
        order = _measuring_order(samples, form.order)
    if len(shape) == 2 and first.count == 1 and min(shape) > 1:
        mask, position = (None if label is None else label[order] for label in (mask, position))
        return order[scan_places(total, mask, position, patterns, layout)]
    if labels:
        order = order[np.argsort(labels[0][order], kind="stable")]
        layout = "transposed" if mask is None else "frames-last"
    places = np.arange(total).reshape(len(samples), *sides)[order].squeeze()
    if places.ndim <= 1:
        if min(shape) == 1 or len(shape) == 1:
            return places.reshape(shape)
        return places[scan_places(total, None, None, patterns, layout)]
    # Full frames can be stored with a pattern's pair, or its phase steps, along one axis.
    wanted = shape if len(shape) == 2 else (len(patterns), total // len(patterns))
    fitting = {
        name: each.reshape(shape)
        for name, each in (("frames-last", places), ("transposed", places.T))
        if layout in (None, name) and (each.shape == wanted or (layout and len(shape) == 1))
    }
    if not fitting:
        raise InputError(
            f"Expected {_sides(shape)} pulses, found them as {_sides(places.shape)}. Check the "
            "patterns, and --layout: frames-last takes the pulses row by row."
        )
    return only_layout(fitting, first.name, places.shape)


def _sides(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape)) or "1"


def _labels(samples: list[Pulses], words: set[str]) -> Array | None:
    """Each measurement's number under one of `words`, from its metadata or else its name."""
    word = rf"(?<![a-z])(?:{'|'.join(sorted(words))})(?![a-z])"
    for key in samples[0].metadata:
        if re.search(word, key, re.IGNORECASE):
            try:
                values = np.array([float(each.metadata[key]) for each in samples])
            except (KeyError, TypeError, ValueError):
                continue
            if np.isfinite(values).all() and np.ptp(values):
                return values
    label = re.compile(rf"{word}[ _=#:]*(-?\d+(?:\.\d+)?)", re.IGNORECASE)
    found = [match[1] for each in samples if (match := label.search(each.name))]
    if len(found) < len(samples) or len(set(found)) == 1:
        return None
    values = np.array(found, dtype=float)
    # In "mask-3" the dash is no sign.
    return abs(values) if all(text[0] == "-" for text in found) else values


def _measuring_order(samples: list[Pulses], rule: str | None) -> Array:
    names = [each.name for each in samples]
    by_name = sorted(range(len(names)), key=lambda at: name_order(names[at]))
    numbered = len({re.sub(r"\d+", "0", name) for name in names}) == 1 or all(
        re.match(r"\d+:", name) for name in names
    )
    if rule == "name":
        return np.array(by_name)
    stamps = [stamp for each in samples if (stamp := _stamp(each)) is not None]
    if len(stamps) < len(samples) or (len(set(stamps)) < len(stamps) and not numbered):
        if numbered and rule is None:
            return np.array(by_name)
        raise InputError(
            f"Expected distinct time stamps or numbered names that give the order of the "
            f"measurements, found names like {names[0]!r} and {names[-1]!r}. Put the mask's number "
            "in each name, as in 'mask 3', or pass --order name to sort them by name."
        )
    by_time = sorted(by_name, key=stamps.__getitem__)
    if rule is None and numbered and by_time != by_name:
        late, early = next(
            pair for pair in zip(by_name, by_time, strict=True) if pair[0] != pair[1]
        )
        raise InputError(
            f"Expected the measurements' names and time stamps to give one order, found that "
            f"{names[early]!r} was measured before {names[late]!r}. Pass --order time or --order "
            "name, whichever follows the patterns."
        )
    return np.array(by_time)


def _stamp(pulses: Pulses) -> datetime | None:
    """Instruments write the date within the time, or beside it."""
    date, time = (str(pulses.metadata.get(key, "")).strip() for key in ("date", "time"))
    try:
        stamp = datetime.fromisoformat(time if time[4:5] == "-" else f"{date}T{time}")
    except ValueError:
        return None
    return stamp.replace(tzinfo=None) - (stamp.utcoffset() or timedelta())
