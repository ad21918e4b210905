"""Each claim in the THz paper's text, and its test."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from singlepixel.errors import Array
from singlepixel.studies.report import Claim, Finding, mean, spread, tested_claim
from singlepixel.studies.thz.experiments import NAMES, SHAPES, Results
from singlepixel.studies.thz.steps import Case

FAITHFUL = 20  # dB, the SNR that the paper's section 4.3.3 calls a recovery with fidelity


def _best(results: Results, cases: Iterable[Case]) -> Finding:
    leads = {case: results.lead(case) for case in cases}
    wins = sum(mean(lead) > 0 for lead in leads.values())
    worst = min(leads, key=lambda case: mean(leads[case]))
    return (
        f"best in {wins} of {len(leads)} cases; least lead {spread(leads[worst], 'dB')}, over "
        f"{NAMES[results.best_rival(worst)]} ({worst.scene}, N = {worst.size}, CR {worst.ratio})",
        wins == len(leads),
    )


def _only_faithful(results: Results) -> Finding:
    case = results.scale.synthetic("S0", max(results.scale.ratios))
    rival = results.best_rival(case)
    own, other = results.snr("bsbl", case), results.snr(rival, case)
    text = f"{spread(own, 'dB')}; the best rival, {NAMES[rival]}, {spread(other, 'dB')}"
    return text, mean(own) >= FAITHFUL > mean(other)


def _gain(results: Results, rival: str, least: float) -> Finding:
    cases = results.scale.at_speed_ratio.values()
    gains = [results.snr("bsbl", case) - results.snr(rival, case) for case in cases]
    return spread(gains, "dB"), mean(gains) >= least


def _speed_ups(results: Results, rival: str) -> Array:
    cases = results.scale.at_speed_ratio.values()
    return np.array([results.seconds(rival, c) / results.seconds("bsbl", c) for c in cases])


def _speed(results: Results, rival: str, low: float, high: float = np.inf) -> Finding:
    ratios = _speed_ups(results, rival)
    return spread(ratios, "times as fast", 1), low <= mean(ratios) < high


def _any_masks(results: Results) -> Finding:
    texts, gaps = [], []
    for shape, cases in results.scale.by_masks.items():
        snrs = [results.snr("bsbl", case) for case in cases.values()]
        texts.append(f"{shape}: {', '.join(spread(snr, '', 1) for snr in snrs)} dB")
        gaps.append(np.ptp([mean(snr) for snr in snrs]))
    return f"Gaussian, k = 2, k = 5. {'; '.join(texts)}", max(gaps) <= 1


def _reaches(results: Results, case: Case, printed: float) -> Finding:
    snr = results.snr("bsbl", case)
    reached = f"{np.sum(snr >= printed)} of {len(snr)} trials reach it"
    ours = spread(results.snr("auto", case), "dB")
    return f"{spread(snr, 'dB')}; {reached} (our default: {ours})", mean(snr) >= printed


def _within(results: Results, case: Case, printed: float) -> Finding:
    seconds = results.seconds("bsbl", case)
    return spread(1e3 * seconds, "ms", 1), mean(seconds) <= printed


def _scaling(results: Results) -> Finding:
    cases = results.scale.by_size
    small, large = min(cases), max(cases)
    growth = results.seconds("bsbl", cases[large]) / results.seconds("bsbl", cases[small])
    pixels = (large / small) ** 2
    return f"{spread(growth, 'times', 1)} the time for {pixels:.0f} times the pixels", (
        mean(growth) <= pixels
    )


def _similar(results: Results) -> Finding:
    case = results.scale.by_ratio[0.5]
    ranked = sorted(("bsbl", *results.rivals), key=lambda method: mean(results.snr(method, case)))
    low, high = (results.snr(ranked[end], case) for end in (0, -1))
    text = f"from {spread(low, 'dB')} ({NAMES[ranked[0]]}) to {spread(high, 'dB')}"
    return f"{text} ({NAMES[ranked[-1]]})", mean(high - low) <= 3


def _growing_lead(results: Results) -> Finding:
    leads = {ratio: results.lead(case) for ratio, case in results.scale.by_ratio.items()}
    first, *later = map(mean, leads.values())
    text = ", ".join(f"{spread(lead, '', 1)} at {ratio}" for ratio, lead in leads.items())
    return f"lead in dB: {text}", mean(later) > max(first, 0)


def _printed_noise(results: Results) -> Finding:
    case = results.scale.synthetic(SHAPES[1], 0.5)
    snr, tuned = results.snr("printed", case), results.snr("bsbl", case)
    return f"{spread(snr, 'dB')}; tuned, {spread(tuned, 'dB')}", mean(snr) >= FAITHFUL


def _entries(results: Results) -> Finding:
    size = max(results.scale.dense_sizes)
    factor = mean(
        results.memory["dense", size]["entries"] / results.memory["scan", size]["entries"]
    )
    return f"{factor:.0f} times fewer at N = {size}", factor >= size**2


def _lighter(results: Results) -> Finding:
    size = max(results.scale.dense_sizes)
    memory, time = (
        mean(outcomes["dense", size][quantity] / outcomes["scan", size][quantity])
        for outcomes, quantity in (
            (results.memory, "megabytes"),
            (results.layout_timings, "seconds"),
        )
    )
    text = f"{memory:.0f} times less memory and {time:.0f} times less time at N = {size}"
    return text, min(memory, time) > 1


def claims(results: Results) -> Iterator[Claim]:
    scale, real, timed = results.scale, results.has_real, bool(results.timings)
    spg = "spg-group" in results.rivals
    synthetic = [case for cases in scale.by_shape.values() for case in cases.values()]
    large = scale.by_ratio[0.7]
    claim = partial(tested_claim, results)

    yield claim("2.2", "A scan shrinks the sensing matrix", "N² times", spg, _entries)
    yield claim("1.1, 2.2", "A scan saves memory and time", "less of both", spg and timed, _lighter)
    yield claim(
        "Fig. 4",
        f"The printed noise level recovers the image (S1, CR 0.5, to {FAITHFUL} dB)",
        "0.01‖Y‖²",
        True,
        _printed_noise,
    )
    yield claim("Fig. 6", "Best SNR on the synthetic scenes", "best", spg, _best, synthetic)
    yield claim(
        "Fig. 6", f"Alone recovers S0 at CR 0.9 (to {FAITHFUL} dB)", "alone", spg, _only_faithful
    )
    yield claim("Fig. 7", "Slower than SL0", "slower", timed, _speed, "sl0", 0, 1)
    yield claim("Fig. 7", "Higher SNR than SL0", "3 dB", True, _gain, "sl0", 3)
    yield claim(
        "Fig. 7", "Faster than SPG-Group", "15 times", spg and timed, _speed, "spg-group", 15
    )
    yield claim("Fig. 7", "Higher SNR than SPG-Group", "higher", spg, _gain, "spg-group", 0)
    yield claim("Fig. 7", "Faster than BZAP", "20 times", timed, _speed, "bzap", 20)
    yield claim("Fig. 7", "Higher SNR than BZAP", "higher", True, _gain, "bzap", 0)
    yield claim(
        "Fig. 8", "The kind of mask does not affect SNR (by over 1 dB)", "none", True, _any_masks
    )
    example = scale.example
    yield claim(
        "Fig. 9", "SNR at N = 64, CR 0.5, in one trial", "21.08 dB", real, _reaches, example, 21.08
    )
    yield claim(
        "Fig. 9", "Time there, on a 2013 computer", "1.06 s", real and timed, _within, example, 1.06
    )
    yield claim(
        "4.3.1", "Beats the SNR quoted from reference 22", "11 dB", real, _reaches, example, 11
    )
    yield claim(
        "Fig. 10", "Best SNR at every size", "best", real and spg, _best, scale.by_size.values()
    )
    yield claim(
        "Fig. 10", "Time scales well (no faster than the pixels)", "well", real and timed, _scaling
    )
    yield claim(
        "Fig. 11", "All are alike at CR 0.5 (within 3 dB)", "similar", real and spg, _similar
    )
    yield claim(
        "Fig. 11",
        "The lead is larger at higher CR (on average)",
        "larger",
        real and spg,
        _growing_lead,
    )
    yield claim("Fig. 11", "Best SNR at N = 128, CR 0.7", "best", real and spg, _best, [large])
    yield claim("Fig. 11", "Mean SNR there", "20 dB", real, _reaches, large, 20)
    yield claim(
        "Fig. 11", "Time there, on a 2013 computer", "2.08 s", real and timed, _within, large, 2.08
    )
