"""Timings are taken side by side, in turns, so that a busy machine slows both alike."""

import time

import numpy as np


def side_by_side(*jobs, rounds=5):
    """The median seconds of each job, after one call that compiles and warms it."""
    repeats = []
    for job in jobs:
        job()
        start = time.perf_counter()
        job()
        repeats.append(int(np.clip(0.1 / (time.perf_counter() - start), 1, 50)))
    seconds = [[] for _ in jobs]
    for _ in range(rounds):
        for job, count, own in zip(jobs, repeats, seconds, strict=True):
            for _ in range(count):
                start = time.perf_counter()
                job()
                own.append(time.perf_counter() - start)
    return [float(np.median(own)) for own in seconds]


def show(label, *figures):
    print(f"{label:<46}", *(f"{figure:>14}" for figure in figures), flush=True)


def ms(seconds):
    return f"{seconds * 1e3:,.{2 if seconds < 0.1 else 0}f} ms"
