"""The ghost-imaging paper's figures, drawn from our results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from singlepixel.errors import Array
from singlepixel.studies.ghost.experiments import (
    FACE_COUNTS,
    FACE_TRAINING,
    GLYPH_RATES,
    LOW_RATE,
    NAMES,
    NOISY_RATE,
    Key,
    Results,
)
from singlepixel.studies.ghost.steps import OURS_TIMED, SHOWN, shown, unit_range
from singlepixel.studies.report import Chart, Gallery, Section

_QUANTITIES = {  # a chart's title, and its axis
    "psnr": ("PSNR", "PSNR (dB)"),
    "mssim": ("MSSIM", "MSSIM"),
    "snr": ("SNR", "SNR (dB)"),
    "rank": ("Rank", "rank of the 0/1 patterns"),
    "noise": ("Detector noise", "deviation of one reading"),
}
_RATE = "sampling rate"
Place = Callable[[str], Key]  # from a scheme to its key at one x


def _at(images: str, x: float, snr_db: int | None = None) -> Place:
    return partial(Key, images, x=x, snr_db=snr_db)


def _charts(
    results: Results,
    x_label: str,
    places: Mapping[Any, Place],
    quantities: Sequence[str] = ("psnr", "mssim"),
) -> list[Chart]:
    def series(quantity: str) -> Iterator[tuple[str, dict[Any, Array]]]:
        for scheme, name in NAMES.items():
            keys = {
                x: place(scheme) for x, place in places.items() if place(scheme) in results.scores
            }
            if keys:
                yield name, {x: results.scores[key][quantity] for x, key in keys.items()}

    return [
        Chart(title, x_label, label, dict(series(quantity)), log=quantity == "noise")
        for quantity, (title, label) in _QUANTITIES.items()
        if quantity in quantities
    ]


def _gallery(results: Results, title: str, columns: Mapping[str, tuple[Place, int]]) -> Gallery:
    """Each column is a place and the index of a shown image. The last row is the truth."""
    rows = {
        name: {
            label: results.scores[place(scheme)]["images"][index]
            for label, (place, index) in columns.items()
            if place(scheme) in results.scores
        }
        for scheme, name in NAMES.items()
        if not scheme.endswith("cut")
    }
    rows["truth"] = {
        label: shown(unit_range(results.scenes[place("").images]))[index]
        for label, (place, index) in columns.items()
    }
    return Gallery(title, {name: row for name, row in rows.items() if row})


def _sweep(results: Results, title: str, places: Mapping[Any, Place]) -> Gallery:
    columns = {str(x): (place, i % SHOWN) for i, (x, place) in enumerate(places.items())}
    return _gallery(results, title, columns)


def sections(results: Results) -> Iterator[Section]:
    if "digits" in results.scenes:
        yield from _digits(results)
    if "faces" in results.scenes:
        places = {count: _at("faces", count) for count in FACE_COUNTS}
        yield Section(
            "Figure 6: grey faces",
            f"The Frey faces, of 560 pixels: {FACE_TRAINING} to train, and "
            f"{len(results.scenes['faces'])} others to test.",
            _charts(results, "patterns", places),
            [_sweep(results, "Faces by the number of patterns", places)],
        )
    columns = {
        rate: {str(index + 1): (_at("glyphs", rate), index) for index in range(SHOWN)}
        for rate in GLYPH_RATES
    }
    trained = "designed and tuned on digits" if "digits" in results.scenes else "not trained"
    yield Section(
        "Figure 7: letters and double slits",
        f"The capitals A to Z and seven double slits, through patterns that were {trained}.",
        _charts(results, _RATE, {str(rate): _at("glyphs", rate) for rate in GLYPH_RATES}),
        [_gallery(results, f"At a sampling rate of {rate}", own) for rate, own in columns.items()],
    )


def _digits(results: Results) -> Iterator[Section]:
    scale = results.scale
    rates = {rate: _at("digits", rate) for rate in scale.rates}
    pictured = {rate: rates[rate] for rate in scale.our_rates}
    yield Section(
        "Figure 2: sampling rates",
        "The sampling rate is the number of patterns over the number of pixels. No noise.",
        _charts(results, _RATE, rates),
        [_sweep(results, "Digits by sampling rate", pictured)],
    )
    if results.timings:
        yield Section(
            "Table 2: times",
            "Reconstruction is per image, preparation included, from all test images as one batch "
            f"(for ours, the first {OURS_TIMED}).",
            [_times(results, "Design", "design"), _times(results, "Reconstruction", "image")],
        )
    low = {rate: place for rate, place in rates.items() if rate <= LOW_RATE}
    yield Section(
        "Figure 3: low sampling rates",
        "The left end of figure 2.",
        _charts(results, _RATE, low),
        [_sweep(results, "Digits by sampling rate", low)],
    )
    yield Section(
        "Figure 4: the SNR curve and its dip",
        "The paper explains a dip between 0.8 and 0.9 by a fall in the images' SNR. The training "
        f"digits have rank {results.training_rank}, since some pixels are never lit. Past that "
        "many patterns the paper's design is undefined; ours then opens those pixels one by one.",
        _charts(results, _RATE, rates, ("snr", "rank")),
    )
    noisy = {snr: _at("digits", NOISY_RATE, snr) for snr in scale.snrs}
    yield Section(
        "Figure 5: noise",
        f"At a sampling rate of {NOISY_RATE}. As in the paper, all schemes get the same SNR, so "
        "brighter patterns get more detector noise, as the third chart shows.",
        _charts(results, "SNR of the readings (dB)", noisy, ("psnr", "mssim", "noise")),
        [_sweep(results, "Digits by the SNR of the readings, in dB", noisy)],
    )


def _times(results: Results, title: str, quantity: str) -> Chart:
    series: dict[str, dict[Any, Array]] = {}
    for (scheme, rate), outcome in results.timings.items():
        series.setdefault(NAMES[scheme], {})[rate] = outcome[quantity]
    return Chart(title, _RATE, "CPU time (s)", series, log=True)
