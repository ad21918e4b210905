"""`auto` against the best of our other methods, over scenes, families, sampling and noise."""

from itertools import product

import numpy as np
import skimage.data
from skimage.color import rgb2gray
from skimage.transform import resize

import singlepixel as spx
from benchmarks.cases import Case
from benchmarks.timing import show

METHODS = "inverse", "tv", "bsbl", "gaussian", "patch", "fista", "omp"
SCENES = {
    "THz field": lambda n: spx.scenes.thz_shapes(n, 1),
    "chart": spx.scenes.resolution_chart,
    "letters": lambda n: spx.scenes.letters(n, "SP"),
    "photograph": lambda n: resize(rgb2gray(skimage.data.coffee()), (n, n), anti_aliasing=True),
    "points": lambda n: spx.scenes.points(n, 6, seed=1),
}
FAMILIES = {
    "Hadamard": (
        64,
        (0.01, 0.1, 0.3, 1),
        lambda n, s: spx.hadamard(n, round(s * n * n), coding="signed"),
    ),
    "speckle": (32, (0.1, 0.3, 1.3), lambda n, s: spx.speckle(n, round(s * n * n), seed=1)),
    "scan": (64, (0.15, 0.4, 1), lambda n, s: spx.scan_masks(n, round(s * n), seed=1)),
}
# Noise, as a share of the deviation of the readings other than the first.
NOISE = 0, 0.05, 0.3


def cases():
    for family, (size, shares, make) in FAMILIES.items():
        for share in shares:
            patterns = make(size, share)
            for (name, draw), noise in product(SCENES.items(), NOISE):
                scene = draw(size)
                level = noise * spx.simulate(scene, patterns)[1:].std()
                readings = spx.simulate(scene, patterns, noise_std=level, seed=0)
                yield (
                    f"{name}, {family} {share:.0%}, noise {noise:.0%}",
                    Case(scene, patterns, readings),
                )


def quality(case, result):
    """PSNR with peak 1, capped at 60 dB. Nothing is clipped, since some scenes are complex."""
    return -10 * np.log10(max(np.mean(np.abs(result.image - case.scene) ** 2), 1e-6))


def run(data):
    rows = []
    for name, case in cases():
        # On a thousand full frames or more, bsbl takes minutes a case.
        methods = [m for m in METHODS if m != "bsbl" or len(case.patterns) < 1000]
        scores = {method: quality(case, case.solve(method)) for method in methods}
        best = max(scores, key=scores.get)
        rows.append((quality(case, case.solve()) - scores[best], name, best, scores[best]))
    rows.sort()
    margins = np.array([row[0] for row in rows])
    show(f"auto over the best other, {len(rows)} cases", "mean", "median", "below −1 dB")
    show("", f"{margins.mean():+.2f} dB", f"{np.median(margins):+.2f} dB", str(sum(margins < -1)))
    for margin, name, best, score in rows[: max(sum(margins < -1), 3)]:
        show(name, f"{margin:+.2f} dB", best, f"{score:.2f} dB")
