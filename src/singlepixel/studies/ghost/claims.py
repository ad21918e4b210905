"""Each claim in the ghost-imaging paper's text, and its test."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from singlepixel.errors import Array
from singlepixel.studies.ghost.experiments import (
    FACE_COUNTS,
    GLYPH_RATES,
    LOW_RATE,
    NAMES,
    NOISY_RATE,
    Key,
    Results,
)
from singlepixel.studies.ghost.steps import CUT_STEPS
from singlepixel.studies.report import Claim, Finding, mean, spread, tested_claim

GOOD = 0.85  # the MSSIM that the paper calls well reconstructed, in figure 7
_SCHEMES = ("mdf", "ugi", "xu")


def _shown(values: Array, quantity: str) -> str:
    return spread(values, "", 3) if quantity == "mssim" else spread(values, "dB")


def _curve(results: Results, scheme: str, rates: Sequence[float], quantity: str) -> Array:
    """(rates, images)."""
    return np.array([results.digits(scheme, rate, quantity) for rate in rates])


def _overall(results: Results, quantity: str) -> Finding:
    curves = {s: _curve(results, s, results.scale.rates, quantity) for s in _SCHEMES}
    leads = {s: (curves["mdf"] - curves[s]).mean(axis=0) for s in _SCHEMES[1:]}
    text = "; ".join(f"{_shown(lead, quantity)} over {NAMES[s]}" for s, lead in leads.items())
    return f"lead, averaged over the rates: {text}", min(map(mean, leads.values())) > 0


def _ahead(
    results: Results, first: str, second: str, rates: Sequence[float], quantity: str
) -> Finding:
    leads = _curve(results, first, rates, quantity) - _curve(results, second, rates, quantity)
    means = leads.mean(axis=1)
    least, most = (f"{_shown(leads[i], quantity)} at {rates[i]}" for i in means.argsort()[[0, -1]])
    text = f"ahead at {np.sum(means > 0)} of {len(rates)} rates; lead from {least} to {most}"
    if ties := np.sum(means == 0):
        text += f"; {ties} tied at the cap"
    if ties and second == "ugi":
        cut = _curve(results, "mdf-cut", rates, quantity) - _curve(
            results, "ugi-cut", rates, quantity
        )
        text += f" (mean lead at {CUT_STEPS} steps: {_shown(cut, quantity)})"
    return text, means.min() > 0


def _comparable(results: Results) -> Finding:
    rates = results.scale.rates
    gaps = _curve(results, "xu", rates, "mssim") - _curve(results, "ugi", rates, "mssim")
    widest = np.abs(gaps.mean(axis=1)).argmax()
    text = f"widest gap {_shown(gaps[widest], 'mssim')}, at {rates[widest]}"
    return text, abs(mean(gaps[widest])) <= 0.05


def _rising(results: Results, keys: Sequence[Key]) -> Finding:
    values = [results.scores[key]["psnr"] for key in keys]
    text = f"from {spread(values[0], 'dB')} to {spread(values[-1], 'dB')}"
    return text, all(mean(after) > mean(before) for before, after in pairwise(values))


def _lowest_good(results: Results) -> Finding:
    rates = results.scale.rates
    good = [rate for rate in rates if mean(results.digits("mdf", rate, "mssim")) >= GOOD]
    there = _shown(results.digits("mdf", 0.065, "mssim"), "mssim")
    return f"MSSIM {there} at 0.065; first good at {min(good, default='no rate')}", (
        min(good, default=1) == 0.065
    )


def _change(results: Results, quantity: str, start: float, end: float, sign: int) -> Finding:
    changes = [
        results.digits(scheme, end, quantity) - results.digits(scheme, start, quantity)
        for scheme in ("mdf", "mdf-cut")
    ]
    own, cut = (spread(change, "dB") for change in changes)
    return f"change of {own} (at {CUT_STEPS} steps: {cut})", sign * mean(changes[0]) > 0.1


def _noisy(results: Results, quantity: str, snr_db: int) -> tuple[dict[str, float], str]:
    values = {scheme: results.digits(scheme, NOISY_RATE, quantity, snr_db) for scheme in _SCHEMES}
    text = ", ".join(f"{NAMES[s]} {_shown(own, quantity)}" for s, own in values.items())
    return {s: mean(own) for s, own in values.items()}, f"at {snr_db} dB: {text}"


def _all_low(results: Results) -> Finding:
    means, text = _noisy(results, "psnr", 20)
    return text, max(means.values()) < 20


def _best_in_noise(results: Results, scheme: str, quantity: str, snrs: Sequence[int]) -> Finding:
    levels = [_noisy(results, quantity, snr) for snr in snrs]
    best = all(means[scheme] == max(means.values()) for means, _ in levels)
    return "; ".join(text for _, text in levels), best


def _at_40(results: Results, scheme: str, low: float, high: float) -> Finding:
    psnr = results.digits(scheme, NOISY_RATE, "psnr", 40)
    text = spread(psnr, "dB")
    if (cut := f"{scheme}-cut") in NAMES:
        text += (
            f" (at {CUT_STEPS} steps: {spread(results.digits(cut, NOISY_RATE, 'psnr', 40), 'dB')})"
        )
    return text, low <= mean(psnr) <= high


def _over_xu(results: Results) -> Finding:
    own, other = (results.digits(scheme, NOISY_RATE, "mssim", 40) for scheme in ("mdf", "xu"))
    gain = 100 * (own - other) / mean(other)
    return spread(gain, "%", 1), mean(gain) >= 7.3


def _faces_improve(results: Results) -> Finding:
    findings = {
        NAMES[scheme]: _rising(results, [Key("faces", scheme, count) for count in FACE_COUNTS])
        for scheme in _SCHEMES[:2]
    }
    text = "; ".join(f"{name} {text}" for name, (text, _) in findings.items())
    return text, all(holds for _, holds in findings.values())


def _reach(results: Results, keys: Sequence[Key], quantity: str, least: float) -> Finding:
    values = {NAMES[key.scheme]: results.scores[key][quantity] for key in keys}
    text = ", ".join(f"{name} {_shown(own, quantity)}" for name, own in values.items())
    return text, min(map(mean, values.values())) >= least


def claims(results: Results) -> Iterator[Claim]:
    rates, snrs = results.scale.rates, results.scale.snrs
    low = [rate for rate in rates if rate <= LOW_RATE]
    high = [rate for rate in rates if rate > 0.775]
    dip = [rate for rate in rates if 0.8 <= rate <= 0.9]

    def claim(
        where: str, statement: str, printed: str, test: Callable[..., Finding], *arguments: object
    ) -> Claim:
        possible = ("faces" if where == "Fig. 6" else "digits") in results.scenes
        return tested_claim(results, where, statement, printed, possible, test, *arguments)

    for quantity in ("psnr", "mssim"):
        name = quantity.upper()
        yield claim("Fig. 2", f"OGIMDF has the best {name} overall", "best", _overall, quantity)
        statement = f"Its {name} beats UGI's at low rates (each up to {LOW_RATE})"
        yield claim("Fig. 2", statement, "higher", _ahead, "mdf", "ugi", low, quantity)
    yield claim("Fig. 2", "Xu's MSSIM is like UGI's (within 0.05)", "comparable", _comparable)
    statement = "UGI's PSNR beats Xu's above 0.775"
    yield claim("Fig. 2", statement, "higher", _ahead, "ugi", "xu", high, "psnr")

    keys = [Key("digits", "mdf", rate) for rate in low]
    yield claim("Fig. 3", f"Quality rises from {low[0]} to {LOW_RATE}", "rises", _rising, keys)
    statement = f"The lowest rate with good quality (MSSIM {GOOD}, as in figure 7)"
    yield claim("Fig. 3", statement, "0.065", _lowest_good)

    for where, quantity in (("Fig. 2", "psnr"), ("Fig. 4", "snr")):
        statement = f"OGIMDF's {quantity.upper()} dips from 0.8 to 0.9 (by over 0.1 dB)"
        yield claim(where, statement, "falls", _change, quantity, 0.8, 0.9, -1)
    yield claim("Fig. 4", "Its SNR rises again past 0.9", "rises", _change, "snr", 0.9, 1.0, 1)
    for quantity in ("psnr", "snr"):
        statement = f"Its {quantity.upper()} stays above UGI's from 0.8 to 0.9"
        yield claim("Fig. 4", statement, "higher", _ahead, "mdf", "ugi", dip, quantity)

    yield claim("Fig. 5", "Noise at 20 dB leaves every PSNR low (under 20 dB)", "low", _all_low)
    statement, levels = "UGI has the best MSSIM up to 20 dB", [snr for snr in snrs if snr <= 20]
    yield claim("Fig. 5", statement, "best", _best_in_noise, "ugi", "mssim", levels)
    statement, levels = "OGIMDF has the best PSNR above 30 dB", [snr for snr in snrs if snr > 30]
    yield claim("Fig. 5", statement, "best", _best_in_noise, "mdf", "psnr", levels)
    statement = "OGIMDF's PSNR at 40 dB (or more)"
    yield claim("Fig. 5", statement, "30.50 dB", _at_40, "mdf", 30.5, np.inf)
    for scheme, printed in (("ugi", 18.83), ("xu", 20.04)):
        statement = f"{NAMES[scheme]} PSNR at 40 dB (within 2 dB)"
        yield claim("Fig. 5", statement, f"{printed} dB", _at_40, scheme, printed - 2, printed + 2)
    yield claim("Fig. 5", "OGIMDF's MSSIM over Xu's at 40 dB (or more)", "7.30%", _over_xu)

    yield claim(
        "Fig. 6", "Faces improve from 476 to 504 to 560 patterns", "improve", _faces_improve
    )
    keys = [Key("faces", scheme, FACE_COUNTS[-1]) for scheme in _SCHEMES[:2]]
    statement = f"Both schemes are clear at 560 (MSSIM {GOOD})"
    yield claim("Fig. 6", statement, "clear", _reach, keys, "mssim", GOOD)

    keys = [Key("glyphs", "mdf", rate) for rate in GLYPH_RATES]
    statement = "PSNR of letters and slits at 0.15"
    yield claim("Fig. 7", statement, "17.47 dB", _reach, keys[:1], "psnr", 17.47)
    yield claim("Fig. 7", "Their MSSIM at 0.15", "0.85", _reach, keys[:1], "mssim", 0.85)
    yield claim("Fig. 7", "They are clearer at 0.65", "clearer", _rising, keys)
