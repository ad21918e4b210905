"""The standard cases, as docs/benchmarks.md defines them. The tests' floors use them too."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import skimage.data
from scipy.ndimage import median_filter
from skimage.color import rgb2gray
from skimage.transform import resize

import singlepixel as spx

PHOTO_CELLS = [(128, 0.10), (128, 0.25), (256, 0.10), (256, 0.25)]
MEASURED_FILES = {"chart": "usaf1_271125.txt", "wing": "ala1_181125.txt"}


class Case(NamedTuple):
    scene: np.ndarray
    patterns: spx.Patterns
    readings: np.ndarray

    def solve(self, method="auto", **options):
        return spx.reconstruct(self.readings, self.patterns, method, **options)


@cache
def photos(size):
    names = "camera", "astronaut", "coins", "chelsea", "text"
    images = [getattr(skimage.data, name)() / 255 for name in names]
    grey = [rgb2gray(image) if image.ndim == 3 else image for image in images]
    return np.array([resize(image, (size, size), anti_aliasing=True) for image in grey])


def photo(size, share):
    patterns = spx.hadamard((size, size), round(share * size**2), coding="signed")
    readings = spx.simulate(photos(size), patterns, noise_std=0.01 * size, seed=0)
    return Case(photos(size), patterns, readings)


def speckle():
    patterns = spx.speckle((64, 64), 1024, seed=0)
    noise = 0.01 * spx.simulate(photos(64), patterns).std(axis=1, keepdims=True)
    return Case(photos(64), patterns, spx.simulate(photos(64), patterns, noise_std=noise, seed=0))


def thz(data, size, snr_db=None, draws=range(20)):
    scene = np.load(Path(data) / "thz_image" / f"scene_{size}.npy")
    masks = [spx.scan_masks(scene.shape, {64: 32, 128: 38}[size], seed=seed) for seed in draws]
    return [
        Case(scene, patterns, spx.simulate(scene, patterns, snr_db=snr_db, seed=100 + seed))
        for seed, patterns in zip(draws, masks, strict=True)
    ]


def measured(data, name):
    """The first quarter of a measured run. Its `scene` is the inverse of the whole run."""
    patterns = spx.hadamard((64, 64))
    text = (Path(data) / "hadamard_dmd" / MEASURED_FILES[name]).read_text()
    readings = np.array(text.replace(",", ".").split(), float)
    source = median_filter(readings[::2] + readings[1::2], 201, mode="nearest")
    reference = spx.reconstruct(readings / source.repeat(2), patterns, "inverse").image
    return Case(reference, patterns[:1024], readings[:2048])


def measured_gain(case, image):
    """How many dB the error lies below the zero-filled inverse's, after fitting one gain."""

    def error(image):
        return np.sum((image * np.sum(image * case.scene) / np.sum(image**2) - case.scene) ** 2)

    return 10 * np.log10(error(case.solve("inverse").image) / error(image))


def mean_psnr(case, method="auto", **options):
    return float(np.mean(spx.metrics.psnr(case.scene, case.solve(method, **options).image)))


def mean_snr(cases, method="auto", **options):
    return float(
        np.mean([spx.metrics.snr(c.scene, c.solve(method, **options).image) for c in cases])
    )
