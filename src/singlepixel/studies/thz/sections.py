"""The THz paper's figures, drawn from our results."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from singlepixel.errors import Array
from singlepixel.studies.report import Chart, Gallery, Section
from singlepixel.studies.runner import Outcome
from singlepixel.studies.thz.experiments import LAYOUTS, NAMES, Results
from singlepixel.studies.thz.steps import Case

_SNR, _SECONDS, _RATIO = "SNR (dB)", "CPU time (s)", "compression ratio"
Series = dict[str, dict[Any, Array]]


def _series(
    outcomes: Mapping[tuple[str, Case], Outcome], quantity: str, cases: Mapping[Any, Case]
) -> Series:
    """The methods that ran on all these cases."""
    return {
        name: {x: outcomes[method, case][quantity] for x, case in cases.items()}
        for method, name in NAMES.items()
        if all((method, case) in outcomes for case in cases.values())
    }


def _against_bsbl(series: Series, compare: Callable[[Array, Array], Array]) -> Series:
    own = series[NAMES["bsbl"]]
    return {
        name: {x: compare(values, own[x]) for x, values in points.items()}
        for name, points in series.items()
        if points is not own
    }


def _gallery(results: Results, case: Case) -> Gallery:
    images = {
        name: results.trials[method, case]["image"]
        for method, name in NAMES.items()
        if (method, case) in results.trials
    }
    return _amplitude_and_phase(f"{case}, first trial", {"scene": results.scenes[case], **images})


def _amplitude_and_phase(title: str, images: dict[str, Array]) -> Gallery:
    phases = {name: np.angle(image) / (2 * np.pi) + 0.5 for name, image in images.items()}
    return Gallery(title, {"amplitude": images, "phase, −π to π": phases})


def sections(results: Results) -> Iterator[Section]:
    yield from _synthetic(results)
    if results.has_real:
        yield from _real(results)
    if results.memory:
        yield _layouts(results)


def _synthetic(results: Results) -> Iterator[Section]:
    scale = results.scale
    cases = scale.at_speed_ratio
    scenes = {shape: results.scenes[case] for shape, case in cases.items()}
    yield Section(
        "Figure 5: the synthetic scenes",
        f"Low-pass filtered complex shapes of {scale.small}×{scale.small} pixels.",
        galleries=[_amplitude_and_phase("The scenes", scenes)],
    )
    yield Section(
        "Figure 6: compression ratios",
        "Complex Gaussian masks. The compression ratio (CR) is the share of readings left out.",
        [
            Chart(shape, _RATIO, _SNR, _series(results.trials, "snr", own))
            for shape, own in scale.by_shape.items()
        ],
        [_gallery(results, cases["S2"])],
    )
    gains = _against_bsbl(_series(results.trials, "snr", cases), lambda other, own: own - other)
    charts = [Chart("SNR gain of BSBL-FM-MMV", "scene", "gain (dB)", gains)]
    if results.timings:
        seconds = _series(results.timings, "seconds", cases)
        ratios = _against_bsbl(seconds, np.divide)
        charts.append(Chart("Speed-up of BSBL-FM-MMV", "scene", "time ratio", ratios, log=True))
        charts.append(Chart("Time", "scene", _SECONDS, seconds, log=True))
    yield Section(
        "Figure 7: speed-up and SNR gain",
        "At CR 0.8, against each other method. A gain below zero, or a ratio below one, means "
        "that the other method wins.",
        charts,
    )
    yield Section(
        "Figure 8: kinds of mask",
        "At CR 0.7. In 0/1 masks, each column of the mask matrix has k ones.",
        [
            Chart(shape, "masks", _SNR, _series(results.trials, "snr", own))
            for shape, own in scale.by_masks.items()
        ],
    )


def _real(results: Results) -> Iterator[Section]:
    scale = results.scale

    def charts(x_label: str, cases: Mapping[Any, Case]) -> list[Chart]:
        quality = Chart("Quality", x_label, _SNR, _series(results.trials, "snr", cases))
        seconds = _series(results.timings, "seconds", cases)
        return [quality, *([Chart("Time", x_label, _SECONDS, seconds, True)] if seconds else [])]

    yield Section(
        "Figure 9: the real scene",
        f"A measured THz image at {scale.small}×{scale.small}, CR 0.5, with 0/1 masks of k = 5.",
        charts("scene", {"real": scale.example}),
        [_gallery(results, scale.example)],
    )
    yield Section(
        "Figure 10: image sizes",
        "The real scene at CR 0.7, with 0/1 masks of k = 5.",
        charts("image size N", scale.by_size),
    )
    yield Section(
        "Figure 11: compression ratios of the real scene",
        f"At {scale.large}×{scale.large}, with 0/1 masks of k = 5.",
        charts(_RATIO, scale.by_ratio),
        [_gallery(results, scale.by_ratio[0.7])],
    )


def _layouts(results: Results) -> Section:
    def chart(
        title: str, label: str, outcomes: Mapping[tuple[str, int], Outcome], quantity: str
    ) -> Chart:
        series: Series = {
            layout: {size: outcomes[layout, size][quantity] for size in results.scale.dense_sizes}
            for layout in LAYOUTS
        }
        return Chart(title, "image size N", label, series, log=quantity != "snr")

    charts = [
        chart("Sensing matrix", "entries", results.memory, "entries"),
        chart("Peak memory", "megabytes", results.memory, "megabytes"),
        chart("Quality", _SNR, results.memory, "snr"),
    ]
    if results.layout_timings:
        charts.append(chart("Time", _SECONDS, results.layout_timings, "seconds"))
    return Section(
        "Equation 5: a scan against one dense matrix",
        "S1 through Gaussian masks at CR 0.7. The same readings, "
        "and the same SPG-L1 problem: once with the mask matrix "
        "Φ, and once with its Kronecker product with the identity, held as a dense full-frame "
        "matrix. Equal quality shows that the job is the same. Times include preparation.",
        charts,
    )
