"""The default result under drift, an offset and dropped readings, beside the faultless one."""

import numpy as np

import singlepixel as spx
from benchmarks import cases
from benchmarks.timing import show


def run(data):
    show("30% drift, 10% offset, 0.5% dropped", "faultless", "uncorrected", "corrected", "as dim")
    for label, patterns, noise in (
        ("pairs, 64², 25%", spx.hadamard(64, 1024), 0.45),
        ("pairs, 64², 100%", spx.hadamard(64), 0.45),
        ("plain, 64², 25%", spx.hadamard(64, 1024, coding="plain"), 0.32),
        ("speckle, 32², 40%", spx.speckle(32, 410), 0.05),
    ):
        scores = []
        for seed, scene in enumerate(cases.photos(patterns.shape[0])):
            faults = {"source_drift": 0.3, "offset": 0.1 * scene.sum(), "dropped": 0.005}
            good, bad = (
                spx.lab.Bench(noise_std=noise, **own).readings(scene, patterns, seed=seed)
                for own in ({}, faults)
            )
            # A dimmer source costs signal, which no correction can give back.
            dim = good.clean + (good.readings - good.clean) / bad.gain
            runs = (good.readings, True), (bad.readings, False), (bad.readings, True), (dim, False)
            images = [spx.reconstruct(y, patterns, correct=on).image for y, on in runs]
            scores.append([spx.metrics.psnr(scene, image) for image in images])
        show(label, *(f"{score:.2f} dB" for score in np.mean(scores, axis=0)))
