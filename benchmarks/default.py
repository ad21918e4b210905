"""`auto`, the default: its quality on the standard cases, and its speed beside the peers."""

import numpy as np

import singlepixel as spx
from benchmarks import cases, peers
from benchmarks.core import against_pyproximal, tuned_tv
from benchmarks.timing import ms, show, side_by_side


def thz_quality(data):
    show("THz", "bsbl", "gaussian", "auto", "noise / true", "90% intervals")
    for size in (64, 128):
        for snr_db in (None, 30, 20):
            draws = cases.thz(data, size, snr_db)
            scene, results = draws[0].scene, [case.solve() for case in draws]
            ours = np.mean([spx.metrics.snr(scene, result.image) for result in results])
            quality = cases.mean_snr(draws, "bsbl"), cases.mean_snr(draws, "gaussian"), ours
            true = np.mean([np.std(c.readings - c.patterns.forward(scene)) for c in draws])
            noise = f"{np.mean([r.noise_std for r in results]) / true:.2f}" if snr_db else ""
            held = np.mean([np.abs(r.image - scene) < np.sqrt(np.log(10)) * r.std for r in results])
            label = f"THZ-{size}, " + (f"readings at {snr_db} dB" if snr_db else "noise-free")
            show(label, *(f"{q:.2f} dB" for q in quality), noise, f"{held:.0%}")


def photo_quality():
    show("Photographs", "tuned TV", "patch", "auto", "gain")
    named = {f"PHOTO {n}², {share:.0%}": cases.photo(n, share) for n, share in cases.PHOTO_CELLS}
    for name, case in {**named, "SPECKLE": cases.speckle()}.items():
        quality = tuned_tv(case), cases.mean_psnr(case, "patch"), cases.mean_psnr(case)
        show(name, *(f"{q:.2f} dB" for q in quality), f"{quality[2] - quality[0]:+.2f} dB")


def measured_quality(data):
    methods = "tv", "patch", "auto"
    show("MEASURED, over the inverse", *methods)
    for name in cases.MEASURED_FILES:
        case = cases.measured(data, name)
        show(name, *(f"{cases.measured_gain(case, case.solve(m).image):+.2f} dB" for m in methods))


def speed(data):
    show("Speed", "ours", "peer", "peer / ours")

    def row(label, ours, theirs):
        show(label, ms(ours), ms(theirs), f"{theirs / ours:,.2f}")

    row("auto, PHOTO 256², 25%; PyProximal", *against_pyproximal("auto", 256)[1])
    if not data:
        return
    draws = cases.thz(data, 128, draws=range(4))
    case = draws[0]
    kept = [spx.prepare(case.patterns, method, keep_prior=True) for method in ("gaussian", "auto")]
    fresh, linear, blended, theirs = side_by_side(
        lambda: [own.solve() for own in draws],
        lambda: kept[0](case.readings),
        lambda: kept[1](case.readings),
        lambda: peers.spgl1_columns(case),
        rounds=2,
    )
    row("auto, THZ-128; spgl1", fresh / len(draws), theirs)
    row("gaussian with its prior kept; spgl1", linear, theirs)
    row("auto with its prior kept; spgl1", blended, theirs)


def run(data):
    if data:
        thz_quality(data)
        measured_quality(data)
    photo_quality()
    speed(data)
